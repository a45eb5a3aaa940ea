"""Values for the arguments that no author gave one."""

import math
from collections.abc import Iterable

from promptc.ir.server import Argument


def samples(arguments: Iterable[Argument]) -> dict[str, object]:
    """Each example, and an invented value for what is required and has none."""
    return {
        argument.name: _sample(argument, argument.name)
        for argument in arguments
        if argument.example is not None or argument.required
    }


def _sample(argument: Argument, name: str) -> object:
    if argument.example is not None:
        return argument.example
    if offers := argument.choices or argument.suggest:
        return offers[0]
    match argument.type:
        case "string":
            text = f"<{name}>".ljust(argument.min_length or 0, ".")
            return text[: argument.max_length]
        case "integer" | "number":
            low = -math.inf if argument.min is None else argument.min
            high = math.inf if argument.max is None else argument.max
            nearest = min(max(1, low), high)
            if argument.type == "number":
                return nearest
            return math.ceil(nearest) if nearest == low else math.floor(nearest)
        case "boolean":
            return True
        case "date":
            return "2026-01-31"
        case "array":
            item = _sample(argument.items, name) if argument.items else f"<{name}>"
            return [item] * (argument.min_length or 1)
        case "object":
            return samples(argument.fields)
