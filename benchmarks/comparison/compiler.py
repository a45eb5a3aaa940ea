"""The `promptc` command: builds, their growth, and the other commands."""

import itertools
import shutil
from functools import partial

from .report import Section, figure
from .workload import interleaved, write_specs


def _edit(specs, mark):
    """Change the text of one prompt."""
    file = specs / "00000.toml"
    file.write_text(
        file.read_text().replace("problem first.", f"{mark} problem first.", 1)
    )


def build(workload):
    specs = write_specs(workload.folder / "edited" / "specs", 1_000)
    out = specs.with_name("generated")
    marks = itertools.count()

    def one_round():
        shutil.rmtree(out, ignore_errors=True)
        workload.forget_caches()
        cold = workload.run("promptc", "build", specs, "--out", out)
        black = workload.run("black", "--quiet", "--check", "--no-cache", "-W1", out)
        _edit(specs, next(marks))
        rebuild = workload.run("promptc", "build", specs, "--out", out)
        check = workload.run("promptc", "check", specs)
        return cold.seconds, black.seconds, rebuild.seconds, check.seconds

    times = interleaved({"all": one_round}, min(workload.rounds, 3))["all"]
    steps = ("Cold build", "black alone, one core", "Rebuild after one edit", "`check`")
    section = Section([["Step, 1,000 prompts", "Time"]])
    section.rows += [[step, f"{figure(s)} s"] for step, s in zip(steps, times)]
    cold, black, rebuild, check = times
    section.at_most("Cold build: time against black alone", cold / black, 0.9)
    section.at_most("Rebuild after one edit: time against cold", rebuild / cold, 0.2)
    section.at_most("`check`: time against a cold build", check / cold, 0.2)
    return section


def growth(workload):
    section = Section([["Prompts", "Cold build", "Peak memory"]])
    for size in workload.sizes:
        workload.source(size)
        cost = workload.first_builds[size]
        row = [f"{figure(cost.seconds)} s", f"{figure(cost.megabytes)} MB"]
        section.rows.append([f"{size:,}", *row])
    if large := workload.first_builds.get(10_000):
        small = workload.first_builds[1_000]
        measure = "Build of 10,000 prompts: {} against 1,000"
        section.at_most(measure.format("time"), large.seconds / small.seconds, 12)
        section.at_most(measure.format("memory"), large.megabytes / small.megabytes, 12)
    return section


def _commands(workload, size):
    folder = workload.folder / f"commands-{size}"
    old, new = write_specs(folder / "old", size), write_specs(folder / "new", size)
    _edit(new, "real")
    workload.run("promptc", "test", old, "--update")
    library = folder / ".claude" / "commands"
    library.mkdir(parents=True)
    for number in range(size):
        (library / f"review-{number}.md").write_text(
            f"---\ndescription: Checklist {number}\n---\nReview by {number}: $ARGUMENTS\n"
        )

    def seconds(*arguments):
        shutil.rmtree(folder / "imported", ignore_errors=True)
        return workload.run("promptc", *arguments).seconds

    trials = {
        "--help": partial(seconds, "--help"),
        "check": partial(seconds, "check", old),
        "test": partial(seconds, "test", old),
        "diff": partial(seconds, "diff", old, new, "--allow=text-changed"),
        "import": partial(seconds, "import", library, "--out", folder / "imported"),
    }
    return interleaved(trials, min(workload.rounds, 3))


def commands(workload):
    small, large = _commands(workload, 20), _commands(workload, 1_000)
    section = Section([["Command", "20 prompts", "1,000 prompts"]])
    for name in small:
        times = [f"{figure(of[name] * 1e3)} ms" for of in (small, large)]
        section.rows.append([f"`promptc {name}`", *times])
    return section
