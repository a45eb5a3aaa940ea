def good(reply):
    return bool(reply)


async def later(answer):
    return bool(answer)
