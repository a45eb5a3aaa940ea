"""`promptc list`.

Optional arguments stand in square brackets. A prompt's versions follow it,
newest first.

Filters ignore letter case. --format html is a catalogue in one page, with
search and an example of each prompt that is not internal. --json includes each
prompt's `input_schema` and `output_schema`, as JSON Schema.

examples:
  promptc list
  promptc list specs/ --only 'code_*'
  promptc list --json
  promptc list --format html >catalogue.html"""

import argparse
import json
import sys
from dataclasses import replace

from promptc.base.terminal import Painter
from promptc.cli.common import (
    add_format,
    add_only,
    add_paths,
    add_server,
    checked_project,
    projects,
    wants_colour,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    add_only(parser)
    add_server(parser)
    parser.add_argument("--category", metavar="NAME", help="only this category")
    parser.add_argument(
        "--tag",
        action="append",
        default=[],
        metavar="TAG",
        help="only prompts with this tag; repeat it to ask for several at once",
    )
    add_format(parser, "html")


def run(args: argparse.Namespace) -> int:
    from promptc.tools.list.prompts import as_lines, select
    from promptc.workspace.choosing import narrowed

    paint = Painter(wants_colour(sys.stdout))
    analyses = [
        # A part of a server stands for all its prompts.
        replace(checked_project(p, warnings=False, server=args.server), selected=None)
        for p in projects(args.paths)
    ]
    found = [
        (server, prompts)
        for analysis in narrowed(analyses, args.server, args.only)
        for server in analysis.checked
        if (
            prompts := [
                each
                for each in select(server, args.category, args.tag, paint)
                if analysis.is_selected(server.head.name, each["data"]["name"])
            ]
        )
    ]
    if args.format == "json":
        rows = [each["data"] for _, prompts in found for each in prompts]
        print(json.dumps(rows, indent=2, ensure_ascii=False))
    elif args.format == "html":
        from promptc.tools.list.catalogue import as_html

        public = [
            server.whole(
                p["data"]["name"] for p in prompts if not p["data"]["internal"]
            )
            for server, prompts in found
        ]
        sys.stdout.write(as_html([server for server in public if server.families]))
    elif found:
        listings = (as_lines(server.head, prompts, paint) for server, prompts in found)
        print("\n\n".join(map("\n".join, listings)))
    else:
        print("No prompt matches.", file=sys.stderr)
    return 0
