"""Holds an answer against all of `expect` that needs no judge."""

import copy
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from numbers import Real
from types import ModuleType

from promptc.base.failure import Failure
from promptc.ir.evals import EvalCase, Expect, PythonCheck
from promptc.runtime.core.conformity import is_same
from promptc.runtime.core.errors import OutputError, quoted
from promptc.runtime.core.messages import Result
from promptc.runtime.core.patterns import compile_pattern

_pattern = lru_cache(maxsize=256)(compile_pattern)


def graded(case: EvalCase, result: Result, answer: str) -> tuple[float, list[str]]:
    """The score and what is wrong, or `Failure` if a Python check is at fault."""
    expect, output = case.expect, None
    found = list(_text_failures(expect, answer))
    if result.schema_text:
        try:
            output = result.parse(answer)
        except OutputError as error:
            return 0.0, [*found, str(error)]
        found += differences(expect.fields, output)
    if expect.python and not found:
        values = {**case.cells, **case.arguments}
        offered = {"answer": answer, "output": output, "case": values}
        return _python_score(expect.python, offered)
    return float(not found), found


def _text_failures(expect: Expect, answer: str) -> Iterator[str]:
    if expect.equals is not None and answer.strip() != expect.equals:
        yield f"the answer is not {quoted(expect.equals)}"
    for part in expect.contains:
        if part not in answer:
            yield f"the answer does not contain {quoted(part)}"
    forbids = expect.not_contains or expect.calls == ()
    if forbids and not (answer.strip() or expect.matches or expect.python):
        yield "the answer is blank"
    for part in expect.not_contains:
        if part in answer:
            yield f"the answer contains {quoted(part)}"
    for pattern in expect.matches:
        if not _pattern(pattern).isinstance_python(answer.strip()):
            yield f"the answer does not match {pattern}"


def differences(
    expected: Mapping[str, object], given: Mapping[str, object]
) -> Iterator[str]:
    for name, wanted in expected.items():
        value = given.get(name)
        are_both_blank = value == "" and wanted is None
        if not (are_both_blank or is_same(value, wanted)):
            yield f"'{name}' is {_shown(value)}, not {_shown(wanted)}"


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 200 else f"{text[:197]}..."


def _python_score(
    check: PythonCheck, offered: Mapping[str, object]
) -> tuple[float, list[str]]:
    name = f"{check.source}:{check.function}"
    # A copy, so that one call cannot change what the next is given.
    given = copy.deepcopy({key: offered[key] for key in check.parameters})
    function = _function(check)
    try:
        score = function(**given)
    except AssertionError as error:
        return 0.0, [f"{name} objects: {error}" if str(error) else f"{name} objects"]
    except (Exception, SystemExit) as error:
        raise Failure(f"{name} raised {error!r}") from error
    if not (isinstance(score, Real) and score <= 1 and not score < 0):
        allowed = "True, False or a score from 0 to 1"
        raise Failure(f"{name} must return {allowed}, not {quoted(score)}")
    return float(score), [] if score == 1 else [f"{name} returned {score}"]


def _function(check: PythonCheck) -> Callable[..., object]:
    module = load_checks(check.source, check.code)
    function: Callable[..., object] = getattr(module, check.function)
    return function


@lru_cache(maxsize=256)
def load_checks(source: str, code: str) -> ModuleType:
    """From the text that was checked, so that no bytecode lands among the specs."""
    module = ModuleType(f"promptc_checks_{abs(hash((source, code)))}")
    sys.modules[module.__name__] = module  # dataclasses look for it there
    try:
        compiled = compile(code, source, "exec", dont_inherit=True, optimize=0)
        exec(compiled, vars(module))  # noqa: S102 - this is what importing is
    except (Exception, SystemExit) as error:
        raise Failure(f"{source} cannot be imported: {error!r}") from error
    return module
