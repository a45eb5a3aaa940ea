"""Which names are safe as parameters and functions."""

import keyword

# Fixed, so that a function's signature does not depend on the Python that built it.
_BUILTINS = """
    abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr
    classmethod compile complex delattr dict dir divmod enumerate eval exec filter float
    format frozenset getattr globals hasattr hash hex id input int isinstance issubclass
    iter len list locals map max memoryview min next object oct open ord pow print
    property range repr reversed round set setattr slice sorted staticmethod str sum
    super tuple type vars zip
"""
_RESERVED = frozenset(["__debug__", *keyword.kwlist, *_BUILTINS.split()])


def safe_identifier(name: str) -> str:
    return f"{name}_" if name in _RESERVED else name
