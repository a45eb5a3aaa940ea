"""`promptc export` of plain prompts, against `check` of the same."""

import shutil

from .report import Section, figure
from .workload import interleaved


def export(workload):
    specs, out = workload.specs(1_000), workload.folder / "exported"

    def seconds(*arguments):
        return workload.run("promptc", *arguments, specs).seconds

    def twice(*arguments):
        workload.forget_caches()
        shutil.rmtree(out, ignore_errors=True)
        return seconds(*arguments), seconds(*arguments)

    trials = {"check": lambda: twice("check")}
    for target in ("claude", "gemini"):
        arguments = ("export", "--out", out, "--to", target)
        trials[f"export --to {target}"] = lambda given=arguments: twice(*given)
    times = interleaved(trials, workload.rounds)
    section = Section([["1,000 plain prompts", "No cache, no files", "Again"]])
    for name, pair in times.items():
        section.rows.append([f"`promptc {name}`", *(f"{figure(s)} s" for s in pair)])
    check = times.pop("check")
    for index in (0, 1):
        ratio = max(pair[index] for pair in times.values()) / check[index]
        measure = "`export` of 1,000 plain prompts: time against `check`"
        section.at_most(measure, ratio, 1.5)
    return section
