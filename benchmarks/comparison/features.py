"""Commands that work on a whole project, each at one size and at ten times that."""

import os
import shutil
import subprocess
from contextlib import chdir

import tomli_w

from .report import Section, figure
from .workload import write_specs

_SIZES = (200, 2_000)
_PROMPTS_PER_LIBRARY = 20
_JINJA = """\
{% include "tone.j2" %}
Follow rule N.
{% for order in orders %}
- {{ order.title | upper }}
{% endfor %}
{% if question %}{{ question }}{% endif %}
"""


def _replace_in_all(specs, old, new):
    for file in specs.glob("*.toml"):
        file.write_text(file.read_text().replace(old, new))


def _commit(folder):
    """In a repository that knows nothing of the user's settings."""
    git = ["git", "-C", folder, "-c", "user.name=Bench", "-c", "user.email=b@b.test"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    for step in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Specs"]):
        subprocess.run([*git, *step], env=environment, check=True)


def _write_library(folder, size):
    """Its prompts have names of their own, and share a partial."""
    write_specs(folder, size, alike=False)
    _replace_in_all(folder, "review_", f"{folder.name}_")
    _replace_in_all(folder, "Name the worst problem first.", "{% include 'tone' %}")
    head = {"library": {"name": folder.name}, "partials": {"tone": "Be brief."}}
    (folder / "server.toml").write_text(tomli_w.dumps(head))


def _write_user(specs, libraries):
    specs.mkdir(parents=True)
    taken = [each | {"prompts": ["*"]} for each in libraries]
    spec = {"server": {"name": "bench"}, "libraries": taken}
    (specs / "server.toml").write_text(tomli_w.dumps(spec))


def _steps(folder, size, run):
    """Each label with its command, once the working folder is ready for that."""
    specs = write_specs(folder / "specs", size, alike=False)
    _replace_in_all(specs, "Name the worst problem first.", "{% include 'tone' %}")
    (specs / "shared.toml").write_text('[partials]\ntone = "Be brief."\n')
    yield "`build --library`", ["build", "--library", "--out", "shop"]
    yield "`list --format html`", ["list", "--format", "html"]
    run("test", "--update")
    _commit(folder)
    first = specs / "00000.toml"
    first.write_text(first.read_text().replace("Review code", "Read code"))
    run("build", "--library", "--out", "shop")
    yield "`diff HEAD`", ["diff", "HEAD"]
    yield "`ci --against HEAD`", ["ci", "--against", "HEAD"]
    yield "`rename` of a prompt", ["rename", "review_0", "inspect"]
    yield "`rename` of a partial that all use", ["rename", "partial:tone", "voice"]
    _replace_in_all(specs, "\ndescription =", "\ndescripton =")
    yield "`check --fix` of a slip in each file", ["check", "--fix"]

    names = [f"house{n}" for n in range(size // _PROMPTS_PER_LIBRARY)]
    for name in names:
        _write_library(folder / name, _PROMPTS_PER_LIBRARY)
    _write_user(folder / "user", [{"path": f"../{name}"} for name in names])
    yield f"`build` from libraries of {_PROMPTS_PER_LIBRARY} prompts", ["build", "user"]

    _write_library(remote := folder / "remote", size)
    _commit(remote)
    _write_user(folder / "copier", [{"git": remote.as_uri(), "rev": "main"}])
    yield "`update` of one library", ["update", "copier/"]

    (templates := folder / "templates").mkdir()
    (templates / "tone.j2").write_text("Be brief.\n")
    # Proving a template takes long.
    for number in range(size // 4):
        text = _JINJA.replace("rule N", f"rule {number}")
        (templates / f"help-{number}.j2").write_text(text)
    importing = ["import", "templates", "--from", "jinja", "--out", "imported"]
    yield "`import --from jinja` of a quarter as many", importing


def _costs(workload, size):
    def run(*arguments):
        return workload.run("promptc", *arguments)

    costs = {}
    (folder := workload.folder / "features").mkdir()
    with chdir(folder):
        for label, arguments in _steps(folder, size, run):
            workload.forget_caches()
            costs[label] = run(*arguments)
    shutil.rmtree(folder)
    return costs


def features(workload):
    headings = ["With no cache", *(f"{size:,} prompts" for size in _SIZES)]
    section = Section([[*headings, "Memory then"]])
    small, large = (_costs(workload, size) for size in _SIZES)
    for label in small:
        times = [f"{figure(of[label].seconds)} s" for of in (small, large)]
        section.rows.append([label, *times, f"{figure(large[label].megabytes)} MB"])
        section.grows("Other commands on 2,000 prompts", small[label], large[label])
    return section
