"""A package's public names. Each is imported on first use, so start-up stays short."""

import importlib
import re
import sys
from functools import cache
from pathlib import Path


@cache
def exported(file: str) -> dict[str, str]:
    """Each name in the stub beside `file`, with the module that defines it."""
    stub = Path(file).with_suffix(".pyi").read_text(encoding="utf-8")
    imports = re.findall(r"^from (\S+) import \(?\s*(\w+)", stub, re.MULTILINE)
    return {name: module for module, name in imports}


def load(package: str, file: str, name: str) -> object:
    if name == "__all__":
        return list(exported(file))
    if name not in exported(file):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    value = getattr(importlib.import_module(exported(file)[name], package), name)
    setattr(sys.modules[package], name, value)
    return value
