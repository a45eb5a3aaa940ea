"""What `promptc serve` serves while some of its specs are broken."""

from contextlib import closing

import pytest

from promptc.runtime.core.feature import Call
from promptc.runtime.core.options import Options
from promptc.tools.serve.builds import Builder
from promptc.workspace.pipeline import Workspace
from support import write_files


def prompt(name, text):
    return {f"{name}.toml": f'[[prompts]]\nname = "{name}"\ntemplate = "{text}"\n'}


@pytest.fixture
def save(tmp_path):
    """Saves files, and gives the text of each prompt that is then served."""
    builder = Builder(Workspace(tmp_path), None, lambda _: Options(), colour=False)

    def served(files):
        write_files(tmp_path, files)
        builder.next() if builder.current else builder.first()
        catalog = builder.current.catalog
        names = [*catalog.listing]
        return {n: catalog.render(catalog.find(n), Call()).text for n in names}

    with closing(builder):
        yield served


@pytest.mark.parametrize("fault", ["{{ typo }}", '"'])
def test_a_broken_prompt_keeps_its_last_good_text_while_others_move_on(
    save, capsys, fault
):
    assert save(prompt("a", "A") | prompt("b", fault)) == {"a": "A"}
    said = "promptc: not serving b\n" if "typo" in fault else "b.toml:3:"
    assert said in capsys.readouterr().err
    assert save(prompt("b", "B")) == {"a": "A", "b": "B"}
    assert save(prompt("b", fault)) == {"a": "A", "b": "B"}
    assert save(prompt("a", "A2") | prompt("c", "C")) == {"a": "A2", "b": "B", "c": "C"}
    assert "still serving the last good build of b\n" in capsys.readouterr().err
    assert save({"b.toml": ""}) == {"a": "A2", "c": "C"}


def test_old_code_is_not_run_on_new_settings(save):
    context = '[server]\nname = "shop"\n[[context]]\nname = "tier"\ndefault = "free"'
    before = save(
        {"s.toml": context} | prompt("a", "{{ context.tier }}") | prompt("b", "B")
    )
    assert before == {"a": "free", "b": "B"}
    assert save({"s.toml": '[server]\nname = "shop"'} | prompt("b", "B2")) == before
    assert save(prompt("a", "A")) == {"a": "A", "b": "B2"}
