"""The `promptc` command."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from promptc.base.failure import Failure, WrongCall
from promptc.runtime.core.errors import UsageError

# Each command is a module of `cli.commands` with `add_arguments(parser)`, `run(args)`
# and a docstring of examples. Only the one that is called gets imported.
JOBS = {
    "start a project": {
        "init": "Start a small project",
        "import": "Turn an existing prompt library into specs",
        "guide": "Print one page from which a coding agent writes specs",
    },
    "write prompts": {
        "check": "Find errors without writing anything",
        "render": "Show the result of one prompt",
        "list": "List the prompts and their versions",
        "studio": "Find, try and edit prompts in a browser",
        "lsp": "Run the language server, for an editor",
        "rename": "Rename a prompt, an argument or a partial everywhere",
        "update": "Copy the libraries that the specs take from git",
        "schema": "Print the JSON Schema of spec files",
        "convert": "Convert a spec among TOML, JSON and Markdown",
    },
    "test a change": {
        "test": "Compare each test case with its golden file",
        "eval": "Score a model's answers, and compare them with a revision's",
        "diff": "Find breaking changes between two sets of specs",
        "ci": "Run every check that a pull request needs, in one report",
    },
    "put prompts to use": {
        "build": "Generate a Python package for each server",
        "export": "Write the prompts as skills, commands, a plugin or a bundle",
        "serve": "Serve straight from the specs, and reload on save",
        "config": "Print the entry that connects a client to a server",
        "report": "Show the results of A/B experiments",
    },
}
COMMANDS = {name: summary for job in JOBS.values() for name, summary in job.items()}

_EXAMPLES = """\
examples:
  promptc init
  promptc render specs/ code_review code=@main.py
  promptc build specs/

exit status: 0 for success, 1 for findings, 2 for a wrong call, 130 after Ctrl-C"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WrongCall(f"{message}; see `{self.prog} --help`")


def _overview() -> argparse.ArgumentParser:
    commands = "".join(
        f"{job}:\n" + "".join(f"  {name:<9}{COMMANDS[name]}\n" for name in names) + "\n"
        for job, names in JOBS.items()
    )
    parser = _Parser(
        prog="promptc",
        description="Compile prompt specs into typed, tested MCP servers, libraries and skills.",
        epilog=commands + _EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", nargs="?", metavar="COMMAND", choices=COMMANDS)
    parser.add_argument("--version", action="store_true", help="show the version")
    return parser


def _module(command: str) -> ModuleType:
    name = "import_" if command == "import" else command
    return importlib.import_module(f"promptc.cli.commands.{name}")


def parser_of(command: str) -> argparse.ArgumentParser:
    module = _module(command)
    parser = _Parser(
        prog=f"promptc {command}",
        description=f"{COMMANDS[command]}.",
        epilog=(module.__doc__ or "").partition("\n\n")[2],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    module.add_arguments(parser)
    return parser


def run(argv: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
        return status
    except Failure as failure:
        from promptc.cli.common import print_diagnostics

        print_diagnostics(failure.diagnostics, sys.stderr)
        print(f"promptc: error: {failure}", file=sys.stderr)
        return failure.exit_status
    except UsageError as error:
        print(f"promptc: error: {error}", file=sys.stderr)
        return WrongCall.exit_status
    except BrokenPipeError:
        # Python flushes once more on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"promptc: error: {where}{error.strerror or error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("promptc: error: out of memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _dispatch(argv: Sequence[str]) -> int:
    overview = _overview()
    chosen = overview.parse_args(argv[:1])
    if chosen.version:
        from importlib.metadata import version

        print("promptc", version("mcp-promptc"))
        return 0
    if chosen.command is None:
        overview.print_help(sys.stderr)
        return 2
    args = parser_of(chosen.command).parse_intermixed_args(argv[1:])
    status: int = _module(chosen.command).run(args)
    return status


def main() -> NoReturn:
    # A compile keeps most of what it allocates, so frequent collections find nothing.
    gc.set_threshold(500_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()  # the collection at exit would only delay it
    sys.exit(status)
