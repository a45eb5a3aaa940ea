"""`promptc import`: how its time grows with the number of files."""

import shutil

from .report import Section, figure

_SIZES = (200, 2_000)
# Each file has a number of its own in place of N.
_FILES = {
    "prompty": """\
---
model: {api: chat, parameters: {max_tokens: 200}}
sample: {name: Ada, orders: [{title: Tent}], question: Why?}
---
system:
Help {{name}} by rule N.
{% for order in orders %}
- {{order.title}}
{% endfor %}
user:
{{question}}
""",
    "prompt": """\
---
input:
  schema:
    question: string
    topics?(array): string
output:
  schema:
    answer: string
---
{{role "system"}}
Follow rule N.
{{> tone}}
{{#each topics}}
- {{this}}
{{/each}}
{{history}}
{{role "user"}}
{{question}}
""",
    "prompt.yml": """\
model: vendor/small
messages:
  - {role: system, content: Follow rule N.}
  - {role: user, content: "{{question}}"}
testData:
  - {question: Why, expected: because}
evaluators:
  - {name: reason, string: {contains: "{{expected}}"}}
""",
}


def _cost(workload, ending, size):
    folder = workload.folder / "importing"
    shutil.rmtree(folder, ignore_errors=True)
    library = folder / "library"
    library.mkdir(parents=True)
    for number in range(size):
        text = _FILES[ending].replace("rule N", f"rule {number}")
        (library / f"help-{number}.{ending}").write_text(text)
    if ending == "prompt":
        (library / "_tone.prompt").write_text("Be brief.\n")
    return workload.run("promptc", "import", library, "--out", folder / "specs")


def growth(workload):
    section = Section([["Files", *(f"{size:,}" for size in _SIZES), "Peak memory"]])
    for ending in _FILES:
        costs = [_cost(workload, ending, size) for size in _SIZES]
        times = [f"{figure(cost.seconds)} s" for cost in costs]
        section.rows.append(
            [f"`*.{ending}`", *times, f"{figure(costs[-1].megabytes)} MB"]
        )
        section.grows("Import of 2,000 files", *costs)
    return section
