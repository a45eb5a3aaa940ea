"""A spec that a release took and this one refuses keeps its text by the changelog's step.

Each text is what that release rendered.
"""

import pytest

from support import promptc, write_files

HEAD = """\
[[prompts]]
name = "p"
arguments = [{ name = "xs", type = "array" }]
template = """
# The template that the release took, that template after the step, and the text.
STEPS = {
    "0.1.0: a tag ends a line": (
        "'''Hello{% if xs %} all{% endif %}\nWorld'''",
        "'''Hello{% if xs %} all{% endif -%}\nWorld'''",
        "Hello allWorld",
    ),
    "0.1.0: an escape": (
        '"""{{ xs | join }}\\nTwo"""',
        '"""{{ xs | join }}\nTwo"""',
        "ab\nTwo",
    ),
    "0.2.0: a dash joins lines": (
        "'''List:\n{%- for x in xs %}\n- {{ x }}\n{%- endfor %}\nDone'''",
        "'''List:\n{%- for x in xs -%}\n- {{ x }}\n{%- endfor -%}\nDone'''",
        "List:- a- bDone",
    ),
    "0.2.0: a dash above an indent and a blank line": (
        "'''List:\n{%- for x in xs %}\n  - {{ x }}\n{%- endfor %}\n\nDone'''",
        "'''List:\n{%- for x in xs +%}  - {{ x }}\n{%- endfor +%}\nDone'''",
        "List:  - a  - b\nDone",
    ),
    "0.2.0: braces that are meant": (
        "'{{ xs | join }} {topic} $ARGUMENTS'",
        """'{{ xs | join }} {{ "{topic}" }} {{ "$ARGUMENTS" }}'""",
        "ab {topic} $ARGUMENTS",
    ),
}


@pytest.mark.parametrize(("old", "new", "text"), STEPS.values(), ids=STEPS)
def test_the_step_keeps_the_text(old, new, text, tmp_path):
    for template, status in ((old, 1), (new, 0)):
        write_files(tmp_path, {"specs/server.toml": HEAD + template})
        assert promptc("check", "--strict", cwd=tmp_path).status == status
    assert promptc("render", "p", "xs=a,b", cwd=tmp_path).stdout == text + "\n"
