"""How templates spell the spec's names."""

from promptc.base.names import underscored

# Jinja reads these as its own words, never as variables.
_JINJA_WORDS = {"true", "false", "none", "True", "False", "None", "not", "self"}


def variable_name(name: str) -> str:
    """How a template reads an argument."""
    spelled = underscored(name)
    return f"{spelled}_" if spelled in _JINJA_WORDS else spelled
