"""The pages about calling prompts from a program."""

import json
import shutil

import pytest

from http_support import TOOLS, lacking
from manual.pages import blocks
from support import REPOSITORY, build
from tools.eval.mock_model import Calls

pytestmark = pytest.mark.slow


def install(shell, spec):
    shell.environment["PYTHONPATH"] = str(build(shell.folder, spec).project / "src")


FRAMEWORKS = """
from langchain_openai import ChatOpenAI
from pydantic_ai import Agent, StructuredDict
llm, model = ChatOpenAI(model="m"), "openai-chat:m"
"""


def test_models(page, shell, model):
    install(shell, page.take("toml"))
    shell.write({"invoice.png": b"\x89PNG\r\n\x1a\n"})
    invoice = {"vendor": "Acme", "total": 12.5}
    model.reply = lambda _, request: (
        Calls([("final_result", invoice)])
        if "tools" in request
        else json.dumps(invoice)
    )
    code = page.take("python") + FRAMEWORKS + page.take("python")
    code += "print(chain.invoke('Read it'), agent.run_sync('Read it').output)"
    assert shell.python(code) == f"Acme 12.5\n{invoice} {invoice}\n"
    *others, google = model.requests[:4]
    assert "Read the invoice" in str(google["systemInstruction"])
    models = [request["model"] for request in others]
    assert models == ["gpt-6-luna", "gpt-6-luna", "claude-sonnet-5"]


def test_agents(page, shell, model):
    install(shell, page.take("toml") + page.take("toml"))
    shell.run("promptc check --strict")
    start = "from openai import OpenAI\nfrom prompts import agent\nclient = OpenAI()\n"
    start += "find_order = '{} has left.'.format\n"
    replies = iter([Calls([("find_order", {"id": "A7"})]), "It has left."])
    model.reply = lambda *_: next(replies)
    shell.python(start + page.take("python"))
    assert len(model.requests) == 2 and "A7 has left." in str(model.texts[1])

    receipt = "promptc render check_receipt scan=https://example.com/a.pdf --api openai-responses"
    shell.write({"specs/model.toml": 'model = { name = "m" }'})
    (message,) = json.loads(shell.run(receipt))["input"]
    assert [part["type"] for part in message["content"]] == ["input_text", "input_file"]


def test_library(page, shell, assistant):
    shell.environment["PYTHONPATH"] = str(assistant.project / "src")
    shell.write({"README.md": "# Our project"})
    printed = shell.python(page.take("python"))
    assert "worst bug" in printed and "user # Our project" in printed

    shell.write({"team.py": page.take("python")})
    task = {"name": "generate_code", "arguments": {"task": "Sort a list"}}
    assert "Sort a list" in shell.get("python team.py", **task)

    shell.write({"specs/p.toml": blocks("README.md", "toml")[0]})
    shell.run("promptc build --library --out src/shop/prompts")
    shell.environment["PYTHONPATH"] = "src"
    assert "1 / 0" in shell.python(page.take("python"))


def test_other_languages(page, shell):
    if not (TOOLS / "node_modules/openapi-typescript").exists():
        lacking("run .ci/node-tools")
    shutil.copytree(REPOSITORY / "examples", shell.folder / "examples")
    (shell.folder / "node_modules").symlink_to(TOOLS / "node_modules")
    shell.environment["npm_config_offline"] = "true"
    serve, curl, types = page.commands()
    with shell.serving(serve):
        request = json.loads(shell.run(curl))["request"]
        shell.run(types)
    assert request["messages"][0]["content"] == "You help Ada with orders."
    assert "/v1/prompts/order_agent" in shell.read("prompts.d.ts")


def test_building(page, assistant):
    folders = {}
    for line in page.take("text").splitlines():
        depth = (len(line) - len(line.lstrip())) // 2
        names = line.strip().partition("   ")[0].split()
        parent = folders.get(depth - 1, assistant.project.parent.parent)
        assert [name for name in names if not (parent / name).exists()] == []
        folders[depth] = parent / names[0]
