"""A sample is plain data whose templates are trees, so that it can be shrunk."""

from dataclasses import dataclass

# Stands for the sample's name, which sets it apart from the others of its build.
OWN = "§"


@dataclass(frozen=True)
class Text:
    # One text may take the place of another of its kind.
    kind: str
    parts: tuple
    # Whether it still makes sense with any of its parts left out.
    is_series: bool = False

    def __str__(self):
        return "".join(map(str, self.parts))


def text(kind, *parts):
    return Text(kind, parts)


def series(kind, parts):
    return Text(kind, tuple(parts), is_series=True)


def flattened(value, name):
    """The data as it is written to files, for a sample of this name."""
    if isinstance(value, dict):
        return {flattened(k, name): flattened(v, name) for k, v in value.items()}
    if isinstance(value, list):
        return [flattened(item, name) for item in value]
    return str(value).replace(OWN, name) if isinstance(value, Text | str) else value
