"""`promptc render`.

The result goes to stdout; the version and the branches taken go to stderr.
NAME=@FILE reads a value from a file, and NAME=@- from standard input. Write @@
for a value that starts with @. Nothing is recorded for experiments.

A file is read as UTF-8, without its BOM and with plain line feeds. A single
user text is printed bare, so that you can pipe it into a model. Otherwise each
message has a `=== ROLE` heading. --json prints the messages and `_meta` as a
client gets them. What a provider prints goes to stderr.

--context, --root and --subject also read a server's environment variables.
Without --variant or --subject, the arguments choose the variant.

examples:
  promptc render code_review code=@main.py depth=quick
  git diff | promptc render specs/ code_review@1 code=@-
  promptc render specs/ code_review code=x --context environment=production --json
  promptc render specs/ code_review code=x --api openai"""

from __future__ import annotations

import argparse
import json
import re
import sys
from typing import TYPE_CHECKING

from promptc.base.failure import Failure, WrongCall
from promptc.base.terminal import Painter, prints_to_stderr
from promptc.cli.common import (
    SPECS,
    add_format,
    add_path,
    add_server,
    checked_project,
    wants_colour,
)
from promptc.runtime.core.errors import PromptError, RequestError, listed
from promptc.runtime.protocol.bodies import APIS, request_body
from promptc.runtime.testing.golden import visible
from promptc.runtime.transports.flags import FLAGS, add_options, options_from
from promptc.targets.python.names import variable_prefix

if TYPE_CHECKING:
    from promptc.tools.render.preview import Preview


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path(parser)
    parser.add_argument("prompt", metavar="PROMPT", help="a name, or NAME@VERSION")
    parser.add_argument(
        "values", nargs="*", default=[], metavar="NAME=VALUE", help="its arguments"
    )
    add_format(parser)
    parser.add_argument(
        "--api",
        choices=APIS,
        metavar="NAME",
        help=f"print the JSON body of a request to {listed(APIS)}",
    )
    parser.add_argument("--variant", metavar="NAME", help="force this variant")
    add_options(parser, [f for f in FLAGS if f.name in ("context", "root", "subject")])
    add_server(parser)


def run(args: argparse.Namespace) -> int:
    from promptc.tools.render.preview import (
        as_reply,
        preview,
        read_arguments,
        server_of,
    )

    # Without a PATH, argparse takes the prompt for it, and a value for the prompt.
    if "=" in args.prompt and args.path != SPECS and len(args.path.parts) == 1:
        args.values.insert(0, args.prompt)
        args.path, args.prompt = SPECS, str(args.path)
    elif "=" in args.prompt or "/" in args.prompt.partition("@")[0]:
        raise WrongCall("give a PROMPT after the PATH; `promptc list` names them")
    servers = checked_project(args.path, warnings=False, server=args.server).checked
    server = server_of(servers, args.prompt, args.server)
    arguments = read_arguments(args.values, server)
    try:
        options = options_from(args, variable_prefix(server.name))
        with prints_to_stderr():
            shown = preview(server, args.prompt, arguments, options, args.variant)
        body = args.api and request_body(shown.result, args.api)
        body = body or (args.format == "json" and as_reply(shown.result))
    except RequestError as error:  # only a program can pass a setting
        raise Failure(re.sub(r", or pass .*", ".", str(error))) from None
    except PromptError as error:
        raise Failure(str(error)) from None
    _print_route(shown, names_model=not body)
    if body:
        print(json.dumps(body, indent=2, ensure_ascii=False))
    else:
        _print_messages(shown)
    return 0


def _print_route(shown: Preview, names_model: bool) -> None:
    """A request names its own model, which may be that of its provider's table."""
    paint, result = Painter(wants_colour(sys.stderr)), shown.result
    heading = f"{shown.name}@{result.version}"
    if result.variant:
        heading += f", variant {result.variant}"
    if result.model.name and names_model:
        heading += f", for {result.model.name}"
    if result.deprecated:
        reason = "" if result.deprecated is True else f": {result.deprecated}"
        heading += f" (deprecated{reason})"
    print(paint(visible(heading), "bold"), file=sys.stderr)
    for branch in shown.branches:
        line = f"  {branch.place}: {branch.label}"
        print(paint(visible(line), "dim"), file=sys.stderr)


def _print_messages(shown: Preview) -> None:
    """A lone user text comes bare, so that it can be piped into a model."""
    paint, messages = Painter(wants_colour(sys.stdout)), shown.result.messages
    tools = shown.result.tools
    if [(m.role, type(m.content)) for m in messages] == [("user", str)] and not tools:
        print(messages[0].text)
        return
    parts = []
    for message in messages:
        for index, part in enumerate(message.parts):
            words = ["and" if index else message.role, getattr(part, "uri", "")]
            parts.append(([*words, "cache" * (message.cache and not index)], str(part)))
    for tool in tools:
        schema = json.dumps(tool.parameters, ensure_ascii=False)
        parts.append(
            (["tool", tool.name], f"{tool.description or ''}\n{schema}".lstrip())
        )
    sections = (
        f"{paint(visible(' '.join(['===', *filter(None, words)])), 'cyan')}\n{text}"
        for words, text in parts
    )
    print("\n\n".join(sections))
