"""The ways to write a spec's keys. Each gives files whose names start with `name`."""

import json

import tomli_w


def _json(spec, name):
    return {f"{name}.json": json.dumps(spec, indent=1, ensure_ascii=False, default=str)}


def _toml(spec, name):
    # A multi-line string would lose a carriage return.
    is_multiline = "\\r" not in repr(spec)
    return {f"{name}.toml": tomli_w.dumps(spec, multiline_strings=is_multiline)}


SPELLINGS = {"json": _json, "toml": _toml}
