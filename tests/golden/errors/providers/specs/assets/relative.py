from .feeds import rows


def read() -> str:
    return str(rows())
