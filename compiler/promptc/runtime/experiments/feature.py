"""Joins experiments to a catalogue. It loads the rest on first use, to start fast."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from ..core.arguments import is_blank
from ..core.errors import PromptError, ServerError
from ..core.feature import Call, Feature, OfferedTool
from ..core.options import Options

if TYPE_CHECKING:
    from .location import Location
    from .recorder import Recorder
    from .records import Round

OFF = "off"
_withheld: ContextVar[list[tuple[Round, str, int]]] = ContextVar("withheld")


def owner_of(server: str, server_id: str | None) -> str:
    """What a server's data is stored under. No server's name has a `~`."""
    return f"id~{server_id}" if server_id else server


class Experiments(Feature):
    name = "experiments"
    has_tools = True

    def __init__(self, server: str, server_id: str | None = None) -> None:
        self._server, self.owner = server, owner_of(server, server_id)
        self.subject: str | None = None
        self._recording = True
        self._location: Location | None = None
        self._recorder: Recorder | None = None
        self._opening = threading.Lock()

    def start(self, options: Options) -> None:
        recording = options.record and options.store != OFF
        location = None
        if recording and options.store:
            from .location import locate

            location = locate(options.store)
        previous = self._recorder
        self.subject = None if is_blank(options.subject) else options.subject
        self._recording, self._location, self._recorder = recording, location, None
        super().start(options)
        if previous is not None:
            previous.stop()

    def keywords(self, call: Call) -> Mapping[str, object]:
        self.ensure_started()
        return {
            "variant": _text(call, "promptc/variant"),
            "subject": _text(call, "promptc/subject") or self.subject or call.user,
        }

    def tools(self) -> Sequence[OfferedTool]:
        from .tool import feedback_tool

        return [feedback_tool(self._accept_feedback)]

    def stop(self) -> None:
        if self._recorder is not None:
            self._recorder.stop()

    def expose(self, round_: Round, variant: str, subject: int) -> str | None:
        """Queue an exposure and give its id, unless nothing is recorded."""
        if not self._recording:
            return None
        if (withheld := _withheld.get(None)) is not None:
            withheld.append((round_, variant, subject))
            return None
        return (self._recorder or self._open()).expose(round_, variant, subject)

    @contextmanager
    def withholding(self) -> Iterator[Callable[[], str | None]]:
        """For a result that may yet be refused: only the function given records it."""
        withheld: list[tuple[Round, str, int]] = []
        token = _withheld.set(withheld)
        try:
            yield lambda: self._open().expose(*withheld[-1]) if withheld else None
        finally:
            _withheld.reset(token)

    def record_feedback(
        self,
        exposure: str | None,
        *,
        success: bool | None = None,
        response_time_ms: float | None = None,
        satisfaction: float | None = None,
    ) -> None:
        """Store how the prompt with this `result.exposure` did.

        Give at least one measure; `satisfaction` is from 1 to 5. A later call for the
        same exposure replaces the measures that it gives. When this returns, they are
        stored. Otherwise it raises `PromptError`. A result that was not recorded has
        `None` for its exposure, and then there is nothing to store.
        """
        from .records import checked_measures

        measures = {
            "success": success,
            "response_time_ms": response_time_ms,
            "satisfaction": satisfaction,
        }
        if exposure is None:
            checked_measures(measures)  # a mistake shows before there is an exposure
        else:
            self._accept_feedback({"exposure": exposure, **measures})

    def _accept_feedback(self, given: Mapping[str, object]) -> None:
        """`record_feedback` for values as a client sent them."""
        from .records import checked_feedback

        feedback = checked_feedback(given)
        self.ensure_started()
        if not self._recording:
            raise ServerError("Feedback cannot be stored, as recording is off.")
        self._open().give(feedback)

    def _open(self) -> Recorder:
        from .recorder import Recorder

        with self._opening:
            if self._recorder is None:
                self._recorder = Recorder(self._server, self.owner, self._location)
            return self._recorder


def _text(call: Call, key: str) -> str | None:
    value = call.meta.get(key)
    if value is None or isinstance(value, str):
        return None if is_blank(value) else value
    raise PromptError(f'_meta["{key}"] must be a string.')
