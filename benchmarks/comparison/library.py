"""A generated function, with its checks, beside its template in Jinja and MiniJinja."""

import importlib
import statistics
import sys
import time
import timeit
from functools import partial

import jinja2
import tomli_w

from .driver import code
from .report import Section, figure
from .workload import MINIJINJA, TOOLS, install, interleaved

_TURN = [{"name": "role", "choices": ["user", "assistant"]}, {"name": "content"}]
_PASSAGE = {
    "type": "object",
    "fields": [
        {"name": "id", "type": "integer"},
        {"name": "score", "type": "number", "min": 0, "max": 1},
        {"name": "text"},
        {"name": "url", "required": False},
    ],
}


def _passages(count):
    return (
        [{"name": "found", "type": "array", "items": _PASSAGE}, {"name": "question"}],
        (
            "{% for hit in found %}\n[{{ hit.id }}] {{ hit.text }}{% if hit.url %}"
            " ({{ hit.url }}){% endif %} {{ hit.score }}\n{% endfor %}{{ question }}"
        ),
        lambda n: {
            "found": [
                {"id": n + i, "score": i / count, "text": code(300, i)}
                | ({"url": f"https://example.com/{i}"} if i % 2 else {})
                for i in range(count)
            ],
            "question": f"What is {n}?",
        },
    )


# The arguments, the template, and the values for each of many calls.
TEMPLATES = {
    "substitution": (
        [{"name": "code"}, {"name": "language"}],
        "Review this {{ language }} code:\n\n{{ code }}\n\nName the worst problem.",
        lambda n: {"code": code(800, n), "language": "go"},
    ),
    "conditions": (
        [
            {"name": "topic"},
            {"name": "level", "choices": ["new", "expert"]},
            {"name": "words", "type": "integer", "min": 1},
            {"name": "examples", "type": "boolean"},
        ],
        (
            "Explain {{ topic }}{% if level == 'new' %} simply{% else %} in depth"
            "{% endif %}, in {{ words }} words.{% if examples and words > 99 %}"
            " Give examples.{% endif %}"
        ),
        lambda n: {
            "topic": f"topic {n}",
            "level": ("new", "expert")[n % 2],
            "words": 90 + n,
            "examples": n % 3 == 0,
        },
    ),
    "filters": (
        [{"name": "title"}, {"name": "body"}],
        (
            "# {{ title | trim | upper }}\n{{ body | replace('TODO', 'later') }}\n"
            "({{ body | length }} characters)"
        ),
        lambda n: {"title": f" change {n} ", "body": code(400, n)},
    ),
    "loop": (
        [{"name": "rules", "type": "array"}],
        "Rules:\n{% for rule in rules %}\n{{ loop.index }}. {{ rule }}\n{% endfor %}",
        lambda n: {"rules": [f"Keep rule {n + i}" for i in range(8)]},
    ),
    "objects": (
        [
            {
                "name": "turns",
                "type": "array",
                "items": {"type": "object", "fields": _TURN},
            }
        ],
        "{% for turn in turns %}\n{{ turn.role }}: {{ turn.content }}\n{% endfor %}",
        lambda n: {
            "turns": [
                {"role": ("user", "assistant")[i % 2], "content": f"Line {n + i}"}
                for i in range(6)
            ]
        },
    ),
    "passages_3": _passages(3),
    "passages_100": _passages(100),
    "macro": (
        [{"name": "before"}, {"name": "after"}],
        (
            "{% macro part(name, text) %}<{{ name }}>{{ text }}</{{ name }}>"
            "{% endmacro %}Compare:\n{{ part('old', before) }}\n{{ part('new', after) }}"
        ),
        lambda n: {"before": code(200, n), "after": code(200, -n)},
    ),
}


def _package(workload):
    prompts = [
        {"name": name, "arguments": arguments, "template": template}
        for name, (arguments, template, _) in TEMPLATES.items()
    ]
    # A server at the top of the workload would take in the other sections' specs.
    (folder := workload.folder / "library").mkdir()
    spec = folder / "shelf.toml"
    spec.write_text(tomli_w.dumps({"server": {"name": "shelf"}, "prompts": prompts}))
    workload.run("promptc", "build", spec, "--out", folder / "generated")
    sys.path.insert(0, str(folder / "generated" / "shelf" / "src"))
    return importlib.import_module("shelf")


def _with_promptc(function, cases):
    return [function(**values).text for values in cases]


def _with_jinja(template, cases):
    return [template.render(values) for values in cases]


def _with_minijinja(environment, name, cases):
    return [environment.render_template(name, **values) for values in cases]


def _minijinja():
    folder = TOOLS / "minijinja"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target"]
    install(folder, [MINIJINJA], [*pip, folder, MINIJINJA])
    sys.path.append(str(folder))
    return importlib.import_module("minijinja")


def calls(workload):
    package = _package(workload)
    options = {"trim_blocks": True, "lstrip_blocks": True}
    jinja = jinja2.Environment(**options)
    sources = {name: source for name, (_, source, _) in TEMPLATES.items()}
    minijinja = _minijinja().Environment(templates=sources, **options)
    section = Section([["Template", "promptc", "Jinja", "MiniJinja"]])
    ratios = []
    for name, (_, source, values) in TEMPLATES.items():
        cases = [values(number) for number in range(100)]
        ours = partial(_with_promptc, getattr(package, name), cases)
        python = partial(_with_jinja, jinja.from_string(source), cases)
        rust = partial(_with_minijinja, minijinja, name, cases)
        assert ours() == python() == rust(), name
        runs = ours, python, rust
        trials = {
            run: partial(timeit.timeit, run, timer=time.process_time, number=10)
            for run in runs
        }
        times = interleaved(trials, workload.rounds * 5)
        ratios.append(times[python] / times[ours])
        each = [f"{figure(times[run] / 10 / len(cases) * 1e6)} µs" for run in runs]
        kind, _, count = name.partition("_")
        label = f"{count} {kind}" if count else kind.capitalize()
        section.rows.append([label, *each])
        if count:
            measure = f"Library call, {label}: speed against MiniJinja"
            section.at_least(measure, times[rust] / times[ours], 1)
    measure = "Library call: speed against Jinja, geometric mean"
    section.at_least(measure, statistics.geometric_mean(ratios), 4)
    section.at_least("Library call: speed against Jinja, the worst", min(ratios), 2)
    return section
