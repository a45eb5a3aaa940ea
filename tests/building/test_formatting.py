"""black is skipped only where it would change nothing."""

import json
import random
from pathlib import Path

import black

from promptc.base.files import Memory
from promptc.base.progress import unseen
from promptc.building.formatting import format_modules, skeleton
from promptc.targets.python.parts import emit_part
from promptc.workspace.pipeline import Workspace

MODULE = "src/shop/prompts/p.py"
WORDS = ["a", "word", "It's", '"', '"""', "\\", "\n", " \n", "提示词", "é", "\x1b", "#"]
WORDS += ["{{ v }}", "{{ v | upper }}", "{% raw %}{}{% endraw %}", 'x = "y"', "w" * 23]
SHAPES = [
    lambda text: {"template": f"{text} {{{{ v }}}}"},
    lambda text: {"template": f"{{% if v %}}{text}{{% endif %}}."},
    lambda text: {"messages": [{"text": text}, {"text": "{{ v }}"}]},
]


def test_modules_with_one_skeleton_get_one_verdict():
    chance, shelf, verdicts, repeats = random.Random(0), {}, {}, 0
    for _ in range(400):
        words = chance.choices(
            [*chance.sample(WORDS, 2), "word"], k=chance.randint(1, 25)
        )
        body = chance.choice(SHAPES)(" ".join(words))
        spec = {"prompts": [{"name": "p", "arguments": [{"name": "v"}], **body}]}
        files = Memory({"p.json": json.dumps(spec)})
        (server,) = Workspace(Path("p.json")).analyse(files).servers
        (source,) = emit_part(server.families[0])["modules"].values()
        formatted = black.format_str(source, mode=black.Mode())
        ours = format_modules({MODULE: source}, shelf, unseen)
        assert ours == {MODULE: formatted.encode()}
        is_kept = formatted == source
        repeats += skeleton(source) in verdicts
        assert verdicts.setdefault(skeleton(source), is_kept) == is_kept, source
    assert repeats > 60 and set(verdicts.values()) == {True, False}
