"""A slip in a key that limits an agent does not lift the limit unnoticed."""

import pytest

from support import promptc, write_files


@pytest.mark.parametrize(
    ("keys", "slip", "meant", "status"),
    [
        ('kind = "agent"', "tool", "tools", 1),
        ('kind = "agent"', "allowed-tools", "tools", 1),
        ('kind = "agent"', "disallowed_tools", "disallowedTools", 1),
        ('kind = "agent"\nwritten_for = "claude"', "allowedTools", "tools", 0),
        ("", "disable_model_invocation", "disable-model-invocation", 0),
        ("", "disallowedTools", "disallowed-tools", 0),
    ],
)
def test_a_near_miss(tmp_path, keys, slip, meant, status):
    def run(key, *words):
        spec = f'[[prompts]]\nname = "p"\ndescription = "P"\ntemplate = "Hi"\n{keys}\n'
        write_files(tmp_path, {"specs/s.toml": f'{spec}front_matter.{key} = "Read"'})
        return promptc(*words, cwd=tmp_path)

    outcome = run(slip, "check", "--strict")
    assert outcome.status == 1 and f"did you mean '{meant}'?" in outcome.stdout
    assert run(slip, "export", "--to=claude").status == status
    assert run(meant, "check", "--strict").status == 0


def test_an_import_tells_of_it(tmp_path):
    text = "---\nname: a\nallowed-tools: Read\n---\nAudit."
    write_files(tmp_path, {".claude/agents/a.md": text})
    outcome = promptc("import", ".", cwd=tmp_path)
    assert outcome.status == 0 and "allowed-tools for tools" in outcome.stdout
