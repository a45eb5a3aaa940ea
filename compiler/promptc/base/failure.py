"""Errors that end a command. The command line prints them in one line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from promptc.base.diagnostics import Diagnostic


class Failure(Exception):
    """The work could not be done. Any diagnostics say why, and are shown with it."""

    exit_status = 1

    def __init__(self, message: str, diagnostics: Sequence["Diagnostic"] = ()) -> None:
        super().__init__(message)
        self.diagnostics = diagnostics


class WrongCall(Failure):
    """The command was given something that it cannot use."""

    exit_status = 2
