"""Errors that have no place in a spec. The command line prints them in one line."""


class Failure(Exception):
    """The work could not be done."""

    exit_status = 1


class WrongCall(Failure):
    """The command was given something that it cannot use."""

    exit_status = 2
