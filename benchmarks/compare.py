"""Measures promptc beside the MCP SDKs, BAML, MiniJinja, pydantic and FastAPI.

It installs the peers into .tools/peers/ and needs Node 22, npm and wrk on PATH.
With --write, the results replace those in docs/reference/performance.md
and benchmarks/results.md.
"""

import argparse
import tempfile
import time
from pathlib import Path

from comparison import (
    compiler,
    evals,
    exporting,
    features,
    http,
    importing,
    inputs,
    library,
    parsing,
    report,
    requesting,
    rest,
    serving,
    soak,
)
from comparison.editor import editor
from comparison.studio import studio
from comparison.workload import Workload

SECTIONS = {
    "get": serving.get,
    "list": serving.lists,
    "start": serving.start,
    "memory": serving.memory,
    "http": http.throughput,
    "rest": rest.throughput,
    "soak": soak.soak,
    "library": library.calls,
    "request": requesting.requests,
    "conversations": requesting.long_conversations,
    "parse": parsing.answers,
    "build": compiler.build,
    "growth": compiler.growth,
    "shapes": inputs.shapes,
    "interfaces": inputs.interfaces,
    "commands": compiler.commands,
    "features": features.features,
    "studio": studio,
    "editor": editor,
    "export": exporting.export,
    "import": importing.growth,
    "eval": evals.evals,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}"
    )
    parser.add_argument("--write", action="store_true", help="update the docs")
    parser.add_argument("--rounds", type=int, default=5, help="default: 5")
    parser.add_argument("--small", action="store_true", help="skip 10,000 prompts")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(sorted(unknown))}")
    if args.small and args.write:
        parser.error("the docs need every size, so --write cannot go with --small")
    with tempfile.TemporaryDirectory() as folder:
        sizes = (20, 1_000) if args.small else (20, 1_000, 10_000)
        workload = Workload(Path(folder), sizes, args.rounds)
        for name in args.sections or SECTIONS:
            began = time.perf_counter()
            section = SECTIONS[name](workload)
            print(f"## {name} ({time.perf_counter() - began:.0f} s)\n")
            print(report.table(section.rows), end="\n\n")
            print(report.targets_table(section.targets), end="\n\n", flush=True)
            if args.write:
                report.write(name, section, order=list(SECTIONS))


if __name__ == "__main__":
    main()
