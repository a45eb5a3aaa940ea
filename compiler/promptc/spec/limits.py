"""How large a spec file may be, in any spelling."""

from promptc.base.diagnostics import Place, SpecError

MAX_FILE_BYTES = 20_000_000
MAX_DEPTH = 40
MAX_HEADINGS = 10_000
MAX_YAML_VALUES = 200_000
# What the YAML aliases of one file may stand for, all together.
MAX_ALIASED_VALUES = 10_000
MAX_ALIASED_CHARACTERS = 10_000_000


def too_deep(place: Place) -> SpecError:
    message = f"values are nested more than {MAX_DEPTH} deep"
    return SpecError("limit", message, place, "flatten the structure")
