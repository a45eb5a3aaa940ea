"""Nothing can be left out of a prompt without an error."""

import pytest

from promptc.base.diagnostics import AlreadyReported, Place, Report, Source
from promptc.ir.types import Type
from promptc.template import expressions
from promptc.template.flow import NeverRuns
from typed_text import faults

PLACE = Place(Source("spec.toml", ""))


def test_a_type_is_only_invalid_with_proof():
    with pytest.raises(AssertionError):
        Type("invalid")


def test_a_warning_is_no_proof():
    report = Report()
    report.warn("suspicious", "message", PLACE, "hint")
    with pytest.raises(AssertionError):
        report.proof()


def test_work_that_leaves_something_out_has_failed():
    earlier, later = Report(), Report()
    earlier.error("limit", "message", PLACE, "hint")
    with later.catching():
        raise AlreadyReported(earlier.proof())
    assert (later.error_count, later.diagnostics) == (1, [])


def test_code_that_can_run_is_never_dropped_as_dead(monkeypatch, tmp_path):
    def mistaken(*values):
        raise NeverRuns

    monkeypatch.setattr(expressions, "sound", mistaken)
    with pytest.raises(AssertionError, match="code that can run would be lost"):
        faults(tmp_path, '[[prompts]]\nname = "p"\ntemplate = "{{ 1 + 1 }}"')
