async def squares(count: int) -> str:
    return " ".join(str(n * n) for n in range(count))
