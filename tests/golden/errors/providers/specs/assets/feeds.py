raise SystemExit("the build must not run this file")


def recent(hours: int) -> str:
    return str(hours)


def many(ids: list[int]) -> str:
    return str(ids)


def rows() -> list[str]:
    return []
