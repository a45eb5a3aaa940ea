"""A whole rename, which is tried in memory before anything is written.

The changed project is checked, and each case that the rename bears on is rendered before
and after. A text may differ only where it shows the name: in an error, or in a value
that `promptc test` invents. Those golden files get the new text.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from promptc.assist.documents import in_library
from promptc.assist.rename import Change, Refused, Renaming, Target, refuse_errors
from promptc.base.diagnostics import Edit, Place, Source
from promptc.base.files import Files
from promptc.ir.server import Server
from promptc.runtime.core.messages import Result
from promptc.runtime.testing.golden import decode_golden
from promptc.spec.parsing import decode
from promptc.tools.eval.records import records_path
from promptc.tools.test.dry import needs_filters, outcomes, without_code
from promptc.tools.test.names import prompt_folder, server_folder
from promptc.tools.test.plan import Planned, plan
from promptc.workspace.pipeline import Analysis, Workspace
from promptc.workspace.scope import widest_project


class Plan(NamedTuple):
    change: Change
    # What the author should know, as it is no file that could be changed.
    notes: list[str]


class _Run(NamedTuple):
    planned: Planned
    # `None` if only the user's code could tell.
    outcome: Result | str | None

    @property
    def problems(self) -> list[str]:
        return [] if self.outcome is None else self.planned.case.problems(self.outcome)

    @property
    def text(self) -> str:
        return (
            "" if self.outcome is None else self.planned.case.golden_text(self.outcome)
        )


def plan_rename(
    analysis: Analysis, target: Target, new: str, *, alias: bool = False
) -> Plan:
    """`analysis` is of the whole project. This raises a `Failure` that says why not."""
    renaming = Renaming(analysis, target, new, alias=alias)
    change, workspace = renaming.change, Workspace(analysis.path)
    _refuse_taken(change, analysis.files)
    old = target.server.whole(sorted(renaming.prompts))
    names = [new] if target.kind == "prompt" else sorted(renaming.prompts)

    def tried() -> Server:
        after = workspace.analyse(change.over(analysis.files))
        renaming.verify(after)
        (server,) = (s for s in after.checked if s.head.name == old.name)
        return server.whole(names)

    unrendered = {n for n in renaming.prompts if needs_filters(target.server, n)}
    if unrendered and target.kind == "prompt":
        unrendered.add(new)
    before, after = _runs(old, unrendered), _runs(renamed := tried(), unrendered)
    if edits := list(_expected_errors(before, after, target.name, new)):
        change.edits += edits
        after = _runs(renamed := tried(), unrendered)
    _compare_modifiers(old, renamed)
    _compare_evals(old, renamed, target, new)
    _refuse_lost_answers(old, target, analysis.files)
    for was, now in zip(before, after, strict=True):
        _compare(was, now, target, new)
    if target.kind == "prompt":
        _move_stored(old, renamed, change, analysis.files)
    for was, now in zip(before, after):
        change.edits += _golden_edits(old, was, now, renaming)
    _refuse_taken(change, analysis.files)
    notes = list(_notes(old, renamed))
    if target.server.is_library:
        _refuse_neighbours(renaming)
        notes.append("other projects that use this library were not changed")
    return Plan(change, notes)


def _runs(server: Server, unrendered: set[str]) -> list[_Run]:
    planned = plan(server)
    families = tuple(each for each in server.families if each.name not in unrendered)
    cases = [each.case for each in planned if each.prompt.name not in unrendered]
    safe = without_code(replace(server, families=families))
    found = iter(outcomes(safe, cases) if cases else ())
    return [
        _Run(each, None if each.prompt.name in unrendered else next(found))
        for each in planned
    ]


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")


def _expected_errors(
    before: list[_Run], after: list[_Run], old: str, new: str
) -> Iterator[Edit]:
    """A case that expects an error with the name in it now expects the new one."""
    # A case runs once for each variant.
    places = {
        now.planned.place: was.planned
        for was, now in zip(before, after, strict=True)
        if now.planned.case.error and now.problems and not was.problems
    }
    for planned in places.values():
        for word in _word(old).finditer(planned.case.error or ""):
            place = planned.place.at("error").inside(*word.span())
            yield from Edit(place, new).spelled()


def _compare(was: _Run, now: _Run, target: Target, new: str) -> None:
    case = was.planned.case
    is_invented = case.automatic and case.arguments != {
        target.name if name == new else name: value
        for name, value in now.planned.case.arguments.items()
    }
    shows_name = is_invented or _word(target.name).search(case.error or "")
    if was.outcome is None and target.kind == "argument" and shows_name:
        raise Refused(
            f"the text of {case.id} holds the name, and only your filters could give"
            " the new one; give the argument an example, or reword the case"
        )
    texts = [run.text.partition("\n\n")[2] for run in (was, now)]
    texts[0] = _relabelled(texts[0], target, new)
    if isinstance(was.outcome, str) or target.kind == "prompt":
        # A prompt's name is in the address of its supporting files.
        texts = [_word(new).sub(target.name, text) for text in texts]
    if texts[0] != texts[1] and not (is_invented and target.kind == "argument"):
        raise Refused(f"the case {case.id} would get another text")
    if now.problems and not was.problems:
        raise Refused(f"the case {case.id} would fail: {now.problems[0]}")


def _relabelled(golden: str, target: Target, new: str) -> str:
    """An image or a document is labelled with its argument's name."""
    lead = r"^(=== .* link\nuri: https:.*\n(?:type: .*\n)?name: |uri: document:///)"
    label = re.compile(
        rf"{lead}{re.escape(target.name)}(?=(?:-\d+)?(?:\.pdf)?$)", re.MULTILINE
    )
    return label.sub(rf"\g<1>{new}", golden) if target.kind == "argument" else golden


def _refuse_lost_answers(server: Server, target: Target, files: Files) -> None:
    """That label goes into a request, and so into the key of its answer."""
    for prompt in server.prompts if target.kind == "argument" else ():
        types = [(a.items or a).type for a in prompt.arguments if a.name == target.name]
        folder = records_path(server, prompt.name, "any", "txt").parent
        is_sent = any(case.arguments.get(target.name) for case in prompt.evals)
        if types == ["document"] and is_sent and _files_in(folder, files):
            raise Refused(
                f"a model gets {target.name!r} as the document's name, so the answers in"
                f" {folder} would not fit any more; move them away first"
            )


def _compare_evals(old: Server, renamed: Server, target: Target, new: str) -> None:
    def given(server: Server, name: str) -> list[Mapping[str, object]]:
        return [
            {("" if key == name else key): v for key, v in case.arguments.items()}
            for prompt in server.prompts
            for case in prompt.evals
        ]

    if target.kind == "argument" and given(old, target.name) != given(renamed, new):
        raise Refused(f"another column of a dataset would fill {new!r}")


def _compare_modifiers(old: Server, renamed: Server) -> None:
    """A selector with `*` may pick only one of the names, and no case need show that."""
    for pair in zip(old.prompts, renamed.prompts, strict=True):
        was, now = (
            {
                (each.place.source.name, each.place.keys): each.place
                for each in prompt.modifiers
                if each.place.keys[0] == "modifiers"
            }
            for prompt in pair
        )
        for key in sorted(was.keys() ^ now.keys()):
            verb = "gain" if key in now else "lose"
            raise Refused(
                f"{pair[0].pinned} would {verb} the modifier at {(was | now)[key]};"
                " change its 'only' first"
            )


def _refuse_neighbours(renaming: Renaming) -> None:
    """A library is renamed alone, so no server of the project around it may notice."""
    if not (around := widest_project(renaming.analysis.path)):
        return
    workspace, files = Workspace(around.path), renaming.analysis.files
    names = {renaming.new} if renaming.target.kind == "prompt" else set()
    names |= renaming.prompts if renaming.target.kind != "partial" else set()
    for state in (files, renaming.change.over(files)):
        analysis = workspace.analyse(state)
        refuse_errors(analysis, "the servers beside the library would not compile")
        for server in analysis.checked:
            for name in sorted(names.intersection(server.names)):
                if in_library([server], server.files_of(name)[0]):
                    raise Refused(
                        f"the server {server.head.name!r} takes {name!r} from the"
                        " library, and would not follow; change its selectors first"
                    )


def _files_in(folder: Path, files: Files) -> list[str]:
    entries = files.entries(folder) if files.kind(folder) == "folder" else {}
    if links := [name for name, kind in entries.items() if kind == "link"]:
        raise Refused(f"{folder / links[0]} is a link")
    return [name for name, kind in entries.items() if kind == "file"]


def _move_stored(old: Server, renamed: Server, change: Change, files: Files) -> None:
    pairs = {
        tuple(server_folder(old) / prompt_folder(each) for each in pair)
        for pair in zip(old.prompts, renamed.prompts)
    }
    # No key of an answer depends on a name.
    names = (server.families[0].name for server in (old, renamed))
    pairs.add(tuple(records_path(old, name, "any", "txt").parent for name in names))
    for source, target in pairs:
        for name in _files_in(source, files) if source != target else ():
            change.moves[(source / name).as_posix()] = (target / name).as_posix()


def _golden_edits(
    server: Server, was: _Run, now: _Run, renaming: Renaming
) -> Iterator[Edit]:
    """One that was out of date stays so, for `promptc test` to report."""
    files = renaming.analysis.files
    path = server_folder(server) / was.planned.case.golden
    if files.kind(path) != "file":
        return
    data = files.read(path)
    text, golden = decode(data), decode_golden(data)
    first, second = (f"\nprompt: {run.planned.case.prompt}\n" for run in (was, now))
    kept = _relabelled(golden.replace(first, second, 1), renaming.target, renaming.new)
    new = now.text if golden == was.text else kept
    if new != golden:
        yield Edit(Place(Source(path.as_posix(), text)).inside(0, len(text)), new)


def _refuse_taken(change: Change, files: Files) -> None:
    for path in change.moves.values():
        if files.kind(path):
            raise Refused(f"{path} is in the way; remove it")


def _notes(old: Server, renamed: Server) -> Iterator[str]:
    for was, now in zip(old.prompts, renamed.prompts):
        arms = [[(p.first_name, v.digest) for v in p.variants] for p in (was, now)]
        if arms[0] != arms[1]:
            is_same = was.first_name == now.first_name
            why = "its variants have changed" if is_same else "no alias keeps its name"
            yield f"the experiment of {now.pinned} starts anew, as {why}"
