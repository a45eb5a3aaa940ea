"""Options of the command line, each of which is also a `<PACKAGE>_<OPTION>` variable."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import UsageError
from ..core.options import Options, assignments, library_options, variable_name

# Only these annotations are quoted: a `NamedTuple` takes long to compile quoted ones.
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_ON = ("1", "true", "yes", "on")
_OFF = ("0", "false", "no", "off")


class Flag(NamedTuple):
    """`--name METAVAR`, or a switch if it has no `metavar`."""

    name: str
    help: str
    metavar: str | None = None
    # A flag that may be repeated has one value a line in its variable.
    repeat: bool = False

    def variable(self, prefix: str) -> str:
        return f"{prefix}_{variable_name(self.name)}"


FLAGS = (
    Flag("context", "set a context value", "NAME=VALUE", repeat=True),
    Flag("root", "give a root resource its folder", "NAME=DIR", repeat=True),
    Flag("tools", "also offer the prompts as tools, for clients without prompts"),
    Flag("skills", "also offer the prompts as skills"),
    Flag("flatten", "send each prompt as one user text message"),
    Flag("subject", "the identity by which variants are chosen", "TEXT"),
    Flag("store", "the database for exposures and feedback", "URL"),
)


def add_options(parser: "ArgumentParser", flags: Iterable[Flag] = FLAGS) -> None:
    for flag in flags:
        name = f"--{flag.name}"
        if flag.metavar is None:
            parser.add_argument(name, action="store_true", help=flag.help)
        else:
            action = "append" if flag.repeat else "store"
            parser.add_argument(
                name, action=action, metavar=flag.metavar, help=flag.help
            )


def given_values(
    flags: Iterable[Flag], namespace: "Namespace | None", prefix: str
) -> dict[str, str]:
    """The text of each flag that is set, on the command line or else as a variable.

    A switch that is on has the text `1`, and one that is off is left out.
    """
    values = {}
    for flag in flags:
        typed = getattr(namespace, flag.name.replace("-", "_"), None)
        variable = flag.variable(prefix)
        if flag.metavar is None:
            if typed or _is_on(variable):
                values[flag.name] = "1"
        elif typed is not None:
            values[flag.name] = "\n".join(typed) if flag.repeat else typed
        elif text := os.getenv(variable):
            values[flag.name] = text
    return values


def _is_on(variable: str) -> bool:
    text = os.getenv(variable, "").strip().lower()
    if text and text not in _ON + _OFF:
        raise UsageError(f"{variable} takes true or false, but got {text!r}.")
    return text in _ON


def options_from(namespace: "Namespace | None", prefix: str) -> Options:
    """The options in the environment, with those of the command line on top."""
    options = library_options(prefix)
    given = given_values(FLAGS, namespace, prefix)
    context = assignments("--context", getattr(namespace, "context", None) or ())
    roots = assignments("--root", getattr(namespace, "root", None) or ())
    return options._replace(
        context={**options.context, **context},
        roots={**options.roots, **roots},
        subject=given.get("subject") or None,
        store=given.get("store") or None,
        tools="tools" in given,
        skills="skills" in given,
        flatten="flatten" in given,
    )
