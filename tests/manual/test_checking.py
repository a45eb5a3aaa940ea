"""The pages about tests, evals and experiments."""

import re
import shutil

import pytest
import yaml

from manual.pages import blocks
from manual.programs import program, run_isolated
from support import REPOSITORY, build, read_files
from tools.eval.mock_model import Calls

pytestmark = pytest.mark.slow

SHARED = """\
[server]
name = "my-prompts"

[partials]
tone = "Be brief."

[[prompts]]
name = "review"
arguments = [{ name = "language" }]
template = "Review this {{ language }} code briefly.\\n"

[[prompts]]
name = "ask"
template = '{% include "tone" %}'

[[prompts]]
name = "tell"
template = '{% include "tone" %}'
"""


def steps_of(workflow_steps):
    return [step["run"] for step in workflow_steps if "run" in step]


def test_testing(page, shell, checkout):
    (spec,) = blocks("README.md", "toml")
    server = '[server]\nname = "my-prompts"\n'
    shell.write({"specs/server.toml": server + spec + page.take("toml")})
    shell.run("promptc test --update", "promptc build")
    assert "2 passed" in shell.run(page.take("sh"))

    shell.write({"specs/server.toml": SHARED})
    shell.run("promptc test --update", "promptc build")
    shell.commit()
    kind = SHARED.replace("Be brief", "Be kind")
    shell.write({"specs/server.toml": kind.replace("briefly", "line by line")})
    assert shell.run(page.take("sh"), status=1) == page.take("text")

    # A change lands, and a pull request that reverts it passes the workflow.
    shell.write({"specs/server.toml": kind})
    shell.run("promptc test --update", "promptc build")
    shell.commit()
    workflow = page.take("yaml")
    shell.write({"../prompts.yml": workflow})
    run_isolated([program("actionlint"), "../prompts.yml"], shell.folder)
    install, check = steps_of(yaml.safe_load(workflow)["jobs"]["prompts"]["steps"])
    source = f"git+{checkout.as_uri()}"
    shell.environment |= {"PROMPTC_SOURCE": source, "BASE": "origin/main"}
    shell.environment["GITHUB_STEP_SUMMARY"] = str(shell.folder.parent / "summary")
    shell.run(install)
    shell.fills["COMMIT"] = "HEAD"
    revert, allow = page.commands()
    shell.run(revert)
    assert "partial:tone" in shell.run(check, status=1)
    shell.run(allow, check)
    assert "passed" in shell.read("../summary")

    head = shell.run(f"git -C {checkout} rev-parse HEAD").strip()
    shell.fills |= {"URL": checkout, "TAG": head}
    shell.write({".pre-commit-config.yaml": shell.fill(page.take("yaml"))})
    # For one run, pip need not compile, nor virtualenv look for updates in the background.
    shell.environment |= {"PIP_COMPILE": "0", "VIRTUALENV_NO_PERIODIC_UPDATE": "1"}
    hooks = shell.run("pip install pre-commit==4.7.0", "git add .", "pre-commit run")
    assert re.search(r"promptc ci\.+Passed", hooks)
    for hook in yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_bytes()):
        shell.run(hook["entry"])


def judged_or(answer):
    def reply(text, _):
        judged = re.search(r"<criterion-(\w+)>", text)
        return f"{judged[1]}: PASS" if judged else answer

    return reply


TICKETS = {"specs/assets/tickets.csv": "ticket,team\nI was charged twice.,billing\n"}


def test_evals(page, shell, model):
    check = 'python = "assets/check.py:is_shorter", rubric ='
    spec = page.take("toml").replace("rubric =", check)
    shell.write(TICKETS | {"specs/assets/check.py": page.take("python")})
    shell.write({"specs/server.toml": spec})
    shell.commit()
    model.reply = judged_or("billing")
    assert "100.0%" in shell.run(page.take("sh")) and len(model.requests) == 3
    shell.environment |= {"BASE": "HEAD", "GITHUB_STEP_SUMMARY": "summary"}
    shell.run(*steps_of(yaml.safe_load(page.take("yaml"))))
    assert "100.0%" in shell.read("summary") and len(model.requests) == 3

    shutil.copytree(REPOSITORY / "specs/triage", shell.folder / "specs/triage")
    replayed = shell.run("promptc eval specs/triage --offline", status=1)
    assert replayed.startswith(page.take("text"))

    agent = blocks("docs/guides/agents.md", "toml")[0]
    case = (
        'name = "late"\narguments = { history = [{ role = "user", content = "A7?" }] }'
    )
    agent += f"[[prompts.tests]]\n{case}\n{page.take('toml')}"
    shell.write({"agent/specs/server.toml": agent})
    replies = iter([Calls([("find_order", {"id": "A7"})]), "It left on Monday."])
    model.reply = lambda *_: next(replies)
    assert "100.0%" in shell.run("promptc eval agent/specs")


STYLED = """
[[resources]]
name = "style"
uri = "docs://style-guide"
mime_type = "text/markdown"
text = "# Style\\n"

[[prompts]]
name = "code_review"
version = "2.0.0"
tests = [{ name = "quick" }]
messages = [
  { role = "system", text = "Be brief." },
  { resource = "docs://style-guide" },
  { text = "This line ends in a space: \\nThis one does not." },
]
"""


def test_formats(page, shell, model):
    shell.write({"specs/server.toml": STYLED})
    shell.run("promptc test --update")
    (golden,) = read_files(shell.folder / "specs/snapshots").values()
    assert golden.decode() == page.take("text")

    def without_figures(answers):
        return re.sub(r'(?<=": )(?:"[0-9a-f]+-|[\d.e-]+)', "", answers)

    spec = blocks("docs/guides/evals.md", "toml")[0]
    shell.write(TICKETS | {"specs/server.toml": spec})
    model.reply = judged_or("billing")
    shell.run("promptc eval -k tickets")
    recorded = shell.read("specs/answers/prompts/route/gpt-6-luna.answers")
    assert without_figures(recorded) == without_figures(page.take("text"))


USERS = """
for user in range(200):
    result = code_review(code="x", subject=f"user-{user}")
    good = user % 10 < (9 if result.variant == "short" else 6)
    record_feedback(result.exposure, success=good, response_time_ms=840, satisfaction=3 + good)
"""


def test_experiments(page, shell):
    package = build(shell.folder, page.take("toml"))
    shell.environment["PYTHONPATH"] = str(package.project / "src")
    shell.python(page.take("python") + USERS)

    def without_dates(report):
        return re.sub(r": [\d-]+( to [\d-]+)?\n", "\n", report)

    assert without_dates(page.take("text")) in without_dates(
        shell.run("promptc report")
    )
