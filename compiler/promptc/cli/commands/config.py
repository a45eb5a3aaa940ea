"""`promptc config`

examples:
  promptc config --client claude-code
  promptc config --client opencode --portable --save opencode.json
  promptc config specs/ --client zed --root project=.
  promptc config --client vscode --url https://prompts.example.com/mcp --token"""

import argparse
import re
import sys
from pathlib import Path

from promptc.base.failure import Failure, WrongCall
from promptc.cli.common import add_path, add_server, checked_project, client_among
from promptc.runtime.core.errors import listed
from promptc.runtime.core.options import Options
from promptc.runtime.transports.flags import add_options, options_from
from promptc.tools.config.table import CLIENTS

# No variable starts with this, so the entry holds only what was typed.
_NO_VARIABLES = "="


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path(parser)
    parser.add_argument(
        "--client",
        required=True,
        type=client_among(CLIENTS),
        choices=CLIENTS,
        metavar="NAME",
        help=listed(CLIENTS),
    )
    add_server(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("generated"),
        metavar="DIR",
        help="where `promptc build` wrote (default: generated/)",
    )
    parser.add_argument(
        "--installed",
        action="store_true",
        help="start the installed package, not the built folder through uvx",
    )
    parser.add_argument(
        "--portable",
        action="store_true",
        help="print an entry to commit, which has no path of this machine",
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE",
        help="write the entry to a new file, in UTF-8 whatever the shell",
    )
    parser.add_argument("--url", help="connect to a running server at this URL")
    parser.add_argument(
        "--token", action="store_true", help="with --url: send a static bearer token"
    )
    add_options(parser)


def run(args: argparse.Namespace) -> int:
    from promptc.tools.config.setup import Local, Remote, Setup
    from promptc.workspace.choosing import one_server

    options = options_from(args, _NO_VARIABLES)
    if args.token and not args.url:
        raise WrongCall("--token applies only with --url")
    if args.url and not re.fullmatch(r"https?://[^/\s]\S*", args.url):
        raise WrongCall(f"--url takes an http or https URL, but got {args.url!r}")
    if args.url and (args.installed or options != Options()):
        raise WrongCall("with --url, the server takes its options where it runs")

    servers = checked_project(args.path, warnings=False, server=args.server).checked
    if args.server is not None or args.url:
        servers = (one_server(servers, args.server),)
    target = (
        Remote(args.url, args.token)
        if args.url
        else Local(args.out, args.installed, options)
    )
    setup = Setup(CLIENTS[args.client], args.portable)
    for server in servers:
        setup.add(server.whole(), target)
    document = setup.client.document(setup.entries, setup.inputs)
    if args.save:
        _save(args.save, document)
        first = f"Saved {args.save}. The client reads {setup.file}."
    else:
        print(document, end="", flush=True)
        first = f"Add this to {setup.file}."
    print(first, *setup.notes, sep="\n", file=sys.stderr)
    return 0


def _save(file: Path, document: str) -> None:
    """A client's file holds its other servers and settings too, so none is replaced."""
    if (
        file.exists()
        and file.read_bytes().splitlines() != document.encode().splitlines()
    ):
        raise Failure(
            f"{file} exists and holds something else; run this without --save,"
            " and paste the entry into it"
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(document.encode())
