"""The rarer filters, which are Jinja's own. Only they make a package need `jinja2`."""

from typing import Any

from jinja2 import Environment

_ENVIRONMENT = Environment()


def jinja_filter(name: str, value: object, /, *args: object, **kwargs: object) -> Any:
    return _ENVIRONMENT.call_filter(name, value, args, kwargs)


def jinja_text(name: str, value: object, /, *args: object, **kwargs: object) -> str:
    text: str = jinja_filter(name, value, *args, **kwargs)
    return text
