"""Follows a model's calls of tools: holds them against the case, and answers them."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from promptc.base.failure import Failure
from promptc.base.printing import counted
from promptc.ir.evals import EvalCase, ExpectedCall
from promptc.runtime.core.arguments import Invalid
from promptc.runtime.core.calls import AnyCall, WrongCall
from promptc.runtime.core.errors import OutputError
from promptc.runtime.core.history import read_history
from promptc.runtime.core.messages import Result
from promptc.runtime.core.replies import read
from promptc.tools.eval.calls import Request
from promptc.tools.eval.checks import differences
from promptc.tools.eval.plan import Rendered
from promptc.tools.eval.replies import Answer


@dataclass(slots=True)
class Conversation:
    """It ends at the first wrong call, as no later turn could make it pass."""

    case: EvalCase
    first: Rendered
    # The latest, with all turns so far.
    request: Request
    turn: int = 1
    # The replies and results since the first.
    turns: list[dict[str, Any]] = field(default_factory=list)
    calls: list[AnyCall] = field(default_factory=list)

    def follow(self, answer: Answer) -> list[str] | None:
        """What is wrong with the calls, or `None` if `request` is now the next turn."""
        if answer.ending != "calls":
            return self._unmade()
        result, results = self.request.result, self.case.tool_results
        try:
            reply = read(answer.reply, result.tools, result.parse)
        except OutputError as error:
            raise Failure(f"the recorded reply is damaged: {error}") from None
        calls = [call for call in reply.calls if not isinstance(call, WrongCall)]
        if problems := [
            f"the call of {call.called!r} is wrong: {call.problem}"
            for call in reply.calls
            if isinstance(call, WrongCall)
        ]:
            return problems
        self.calls += calls
        if problems := list(_unexpected(self.calls, self.case.expect.calls)):
            return problems
        if unanswered := [call.name for call in calls if call.name not in results]:
            if self._asks_only_for_calls() and not (results and self._unmade()):
                return self._unmade()
            return [f"the model calls {unanswered[0]!r}, which 'tool_results' lacks"]
        if self.turn >= self.case.max_turns:
            turns = counted(self.turn, "turn")
            return [f"the model still calls tools after {turns} (max_turns)"]
        self.turns += [reply.turn, *(call.result(results[call.name]) for call in calls)]
        longer = self._rendered()
        self.request, self.turn = replace(self.request, result=longer), self.turn + 1
        return None

    def _rendered(self) -> Result:
        """As in a program's loop, so that order, cache marks and guards are the same."""
        if self.first.continued:
            if isinstance(result := self.first.continued(self.turns), str):
                raise Failure(f"the next turn cannot be rendered: {result}")
            return result
        result = copy(self.first.request.result)
        try:
            result.messages = result.messages + read_history(self.turns)
        except Invalid as invalid:
            raise Failure(f"the next turn {invalid.problems[0][1]}") from None
        return result

    def _unmade(self) -> list[str]:
        expected = self.case.expect.calls or ()
        return [
            f"the model does not call {call.name!r} (call {number})"
            for number, call in enumerate(expected, 1)
            if number > len(self.calls)
        ]

    def _asks_only_for_calls(self) -> bool:
        """Only then may a conversation end with a call, and so without an answer."""
        expect = self.case.expect
        texts = expect.equals, expect.contains, expect.not_contains, expect.matches
        others = expect.fields, expect.rubric, expect.python
        return bool(expect.calls) and not any((*texts, *others))


def _unexpected(
    calls: Sequence[AnyCall], expected: Sequence[ExpectedCall] | None
) -> Iterator[str]:
    if expected is None:
        return
    for number, call in enumerate(calls, 1):
        if number > len(expected):
            most = counted(len(expected), "call") if expected else "none"
            yield f"call {number} is of {call.name!r}, but the case expects {most}"
        elif call.name != (wanted := expected[number - 1]).name:
            yield f"call {number} is of {call.name!r}, not {wanted.name!r}"
        else:
            for difference in differences(wanted.arguments, call.arguments):
                yield f"in call {number}, of {call.name!r}, {difference}"
