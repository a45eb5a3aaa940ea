"""Random whole prompts give what the reference gives. `make fuzz` is the long run."""

import base64
import re
from dataclasses import replace
from pathlib import Path

import pytest
from mcp import MCPError

from oracle import fuzz, surface
from oracle.calls import ERROR, Answer
from oracle.judge import files_of, judge, reference_and_requests, write_project
from oracle.shrink import report, shrunk
from support import build


def test_generated_prompts_render_as_the_reference_does():
    tally = fuzz.Tally()
    for batch in range(2):
        tally.add(fuzz.run_batch("quick", batch))
    if tally.failures:
        pytest.fail(f"{tally}\n{report(*tally.smallest_failures(1)[0])}", pytrace=False)
    assert tally.share >= fuzz.LEAST_SHARE, tally.refusals
    assert tally.counts["results"] > 2 * tally.counts["errors"] > 0


@pytest.mark.anyio
async def test_a_client_of_the_built_package_gets_the_same(tmp_path):
    """The runs above leave out black and the protocol."""
    samples = fuzz.samples_of("built", 0, count=12)
    samples = {n: samples[n] for n, v in judge(samples).items() if not v.refusal}
    specs = write_project(tmp_path / "specs", samples)
    options = ["--store", "off", "--root", f"project={specs / 'assets/project'}"]
    results = 0
    async with build(tmp_path, specs).client(*options) as client:
        for name, sample in samples.items():
            reference, requests = reference_and_requests(sample, name)
            for request in requests:
                answer = await ask(client, request)
                right = reference.answers(replace(request, context={}))
                if sample["spec"]["prompts"][0].get("internal"):
                    right = [ERROR]
                assert answer in map(as_sent, right), request
                results += answer != ERROR
    assert results > 30


async def ask(client, request):
    try:
        result = await client.get_prompt(
            request.prompt, request.arguments, meta=request.meta
        )
    except MCPError as error:
        assert error.code in (-32602, -32002), error
        return ERROR
    messages = tuple((m.role, *content_of(m.content)) for m in result.messages)
    version, deprecated, *others = (
        result.meta.get(f"promptc/{key}")
        for key in ("version", "deprecated", "variant", "model", "output_schema")
    )
    return Answer(messages, version, deprecated or False, *others)


def content_of(block):
    match block.type:
        case "resource":
            return "resource", block.resource.uri, block.resource.text
        case "resource_link":
            return "link", block.uri, block.name
        case "image" | "audio":
            return "media", block.mime_type, base64.b64decode(block.data)
    return "text", block.text


def as_sent(answer):
    if answer == ERROR:
        return answer
    messages = [
        (role.replace("system", "user"), *rest) for role, *rest in answer.messages
    ]
    return replace(answer, messages=tuple(messages))


def test_a_wrong_text_is_found_and_shrunk(monkeypatch):
    content = surface.content_of

    def damaged(value):
        return content(value.replace("$HOME", "") if isinstance(value, str) else value)

    monkeypatch.setattr(surface, "content_of", damaged)
    samples = fuzz.samples_of("damaged", 0, count=12)
    failures = [(samples[n], n, v) for n, v in judge(samples).items() if v.failure]
    sample, name, verdict = shrunk(
        *fuzz.Tally(failures=failures).smallest_failures(1)[0]
    )
    assert verdict.failure == "difference"
    assert len(sample["requests"]) == 1
    text = "".join(files_of(sample, name).values())
    assert "$HOME" in text and "{{" not in text


def test_only_the_surface_imports_promptc():
    folder = Path(__file__).parent
    imports = re.compile(r"^\s*(?:from|import) promptc\b", re.MULTILINE)
    users = [f.name for f in folder.rglob("*.py") if imports.search(f.read_text())]
    assert users == ["surface.py"]
