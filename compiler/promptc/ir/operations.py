"""What an `Apply` can do. Each target has one table that spells these."""

# What a template calls or reads on a value of a kind, under the name that it writes.
# The value is the first argument.
_METHODS = {
    "text": """
        capitalize casefold center count endswith expandtabs find index isalnum isalpha
        isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace
        istitle isupper join ljust lower lstrip partition removeprefix removesuffix
        replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith
        strip swapcase title upper zfill
    """,
    "list": "count index",
    "mapping": "get items keys values",
    "date": "isoformat isoweekday strftime toordinal weekday",
    "loop": "changed cycle",
}
_PROPERTIES = {
    "date": "day month year",
    "duration": "days",
    "loop": "first index index0 last length nextitem previtem revindex revindex0",
}
_OTHERS = {
    # As the template filter of that name, on a value that exists. `key` is a function.
    "filter": """
        abs default fence first float format indent int json length list max min reverse
        round sort sum title truncate unique
    """,
    # Jinja's own code for the filter that the first argument names.
    "jinja": "text value",
    "number": "is_float is_integer round_toward",
    "value": "as_mapping end_line or_fail printed",
    "format": "braces",
    # `numbered` and `with_loop` yield pairs: an index or a `loop`, and the item.
    "items": "at numbered range with_loop",
    # These fail before they pass a limit. `steps` counts items with a `counter`.
    "bounded": "counter join margin power range repeat repeat_items replace steps width",
    # Percent-encoding, which in a path spares `/`.
    "uri": "path segment",
}


def _named(groups: dict[str, str]) -> frozenset[str]:
    return frozenset(f"{g}.{n}" for g, names in groups.items() for n in names.split())


METHODS = _named(_METHODS)
PROPERTIES = _named(_PROPERTIES)
OPERATIONS = METHODS | PROPERTIES | _named(_OTHERS)
