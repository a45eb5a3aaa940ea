"""The options that say which models to call, for `eval` and `studio`."""

import argparse
from collections.abc import Callable
from typing import TypeVar, get_args

from promptc.base.failure import WrongCall
from promptc.tools.eval.options import Api, ModelOptions, check_address

N = TypeVar("N", int, float)

MAX_JOBS = 256


def number(kind: Callable[[str], N], low: N, high: N) -> Callable[[str], N]:
    """An option's type that has bounds."""

    def parse(text: str) -> N:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        noun = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f"give {noun} from {low:,} to {high:,}")

    return parse


def add_model_options(
    parser: argparse.ArgumentParser, makes_calls: bool = True
) -> None:
    usual = ModelOptions()
    about = "These pick the recorded answers, so give them as you gave them to eval."
    if makes_calls:
        about = "Keys come from OPENAI_API_KEY and ANTHROPIC_API_KEY."
    add = parser.add_argument_group("models", about).add_argument
    add(
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="in place of the spec's model; give it again to compare several",
    )
    add("--judge", metavar="NAME", help="judges rubrics (default: the first model)")
    add(
        "--api",
        choices=get_args(Api),
        help='default: anthropic for a name that starts with "claude", or else openai',
    )
    add("--base-url", metavar="URL", help="a local or compatible server")
    add(
        "--without",
        action="append",
        default=[],
        choices=("temperature", "top_p", "seed", "stop", "reasoning", "cache"),
        metavar="SETTING",
        help="leave this setting, such as temperature, out of every request",
    )
    for flag, kind, name, meaning in (
        ("jobs", number(int, 1, MAX_JOBS), "N", "calls at once"),
        ("timeout", number(float, 0.01, 86_400), "SECONDS", "the wait for a reply"),
        ("retries", number(int, 0, 100), "N", "further tries of a call that fails"),
    ):
        meaning += " (default: %(default)s)"
        if makes_calls:
            add(f"--{flag}", type=kind, metavar=name, help=meaning)
        parser.set_defaults(**{flag: getattr(usual, flag)})


def model_options(args: argparse.Namespace) -> ModelOptions:
    if args.base_url is not None:
        check_address(args.base_url, "--base-url")
    if not all(name.strip() for name in args.model):
        raise WrongCall("--model takes a name, but got a blank")
    return ModelOptions(
        models=tuple(dict.fromkeys(args.model)),
        judge=args.judge,
        api=args.api,
        base_url=args.base_url,
        without=tuple(args.without),
        jobs=args.jobs,
        timeout=args.timeout,
        retries=args.retries,
    )
