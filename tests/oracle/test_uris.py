"""A value in a URI is encoded even where the compiler can work it out."""

import pytest

from support import promptc, write_files

SPEC = """
[[resources]]
name = "search"
uri_template = "search://all{?q}"
template = "Found {{ q | default('all') }}"

[[prompts]]
name = "p"
arguments = [{ name = "q", required = false }]
messages = [{ when = "q is not defined", resource = 'search://all?q={{ VALUE }}' }]
"""


@pytest.mark.parametrize(
    "value", ['q | default("R&D")', '"R" ~ (q or "&D")', '"R&D" if not q else q']
)
def test_a_known_value_is_encoded(value, tmp_path):
    specs = write_files(tmp_path, {"server.toml": SPEC.replace("VALUE", value)})
    outcome = promptc("render", specs, "p")
    assert outcome.stdout == "=== user search://all?q=R%26D\nFound R&D\n"
