"""Libraries that only some commands need."""

import importlib
from types import ModuleType

from promptc.base.failure import Failure


def import_extra(module: str, extra: str) -> ModuleType:
    """The module, or a `Failure` that says how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise Failure(
            f"{error.name} is not installed; install promptc with its [{extra}] extra,"
            f" or run: pip install {module}"
        ) from None
