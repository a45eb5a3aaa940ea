import feeds


def read() -> str:
    return str(feeds.rows())
