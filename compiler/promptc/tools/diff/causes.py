"""Traces a prompt's change to the shared declaration that made it.

A cause is named only where the prompt's own part is written as before. So accepting a
cause never accepts an edit of the prompt itself.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace

from promptc.base.diagnostics import Place
from promptc.base.words import Piece, compare_words
from promptc.check.library import Shared
from promptc.ir.code import Template
from promptc.ir.server import Argument, Body, Prompt, Server, Tool, When
from promptc.runtime.core.content import Model
from promptc.tools.diff.requests import arms, compare_tool, told
from promptc.tools.diff.rules import Change
from promptc.tools.diff.texts import shown
from promptc.tools.diff.values import Finding, compare_guards, compare_values


def with_causes(
    changes: Iterable[Change],
    old: Server,
    new: Server,
    shared: Sequence[Mapping[str, Shared]],
) -> Iterator[Change]:
    """`shared` has the declarations of the old side and of the new."""
    tools = [{n: t for n, t in side.items() if isinstance(t, Tool)} for side in shared]
    names = {declared.place: name for name, declared in shared[1].items()}
    before = {prompt.pinned: prompt for prompt in old.prompts}
    pairs = {
        prompt.pinned: (earlier, prompt)
        for family in new.families
        for name in (*family.aliases, family.name)
        for prompt in family.versions
        if (earlier := before.get(f"{name}@{prompt.version}"))
    }
    changes = list(changes)
    # One change of the model in several prompts is told once, whoever declared it.
    models = Counter(c.message for c in changes if c.rule == "model-changed")
    for change in changes:
        if change.subject not in pairs:
            yield change
        elif change.rule == "model-changed" and models[change.message] > 1:
            yield replace(change, cause="model")
        elif change.rule == "text-changed":
            yield from _by_cause(change, *map(_Written, pairs[change.subject], tools))
        else:
            was, now = pairs[change.subject]
            guards = compare_guards(was.shared_guards, now.shared_guards)
            causes = dict.fromkeys(guards, "guards")
            causes |= _of_shared_arguments(was, now, names)
            causes |= _of_shared_tools(was, now, *tools)
            yield replace(change, cause=causes.get((change.rule, change.message), ""))


def _of_shared_arguments(
    old: Prompt, new: Prompt, names: Mapping[Place, str]
) -> dict[Finding, str]:
    before = {a.name: a for a in old.arguments if a.used_at}
    return {
        finding: names.get(argument.place, "")
        for argument in new.arguments
        if argument.used_at and argument.name in before
        for finding in compare_values("argument", [before[argument.name]], [argument])
    }


def _of_shared_tools(
    old: Prompt, new: Prompt, before: Mapping[str, Tool], after: Mapping[str, Tool]
) -> dict[Finding, str]:
    return {
        finding: cause
        for cause, tool in after.items()
        if tool in new.all_tools and before.get(cause) in old.all_tools
        for finding in compare_tool(before[cause], tool)
    }


def _by_cause(change: Change, was: "_Written", now: "_Written") -> Iterator[Change]:
    causes: dict[str, list[Piece]] = {
        cause: compare_words(was.texts[cause], text)
        for cause, text in now.texts.items()
        if was.texts.get(cause, text) != text
    }
    if was.shared != now.shared:
        causes["modifiers"] = compare_words(shown(was.modifiers), shown(now.modifiers))
    is_own = any(
        part not in now.parts or was.parts.get(part) != now.parts[part]
        for part in change.texts
    )
    if is_own or was.has_namesakes or now.has_namesakes or not causes:
        yield change
        return
    for cause, words in causes.items():
        texts = {"the text": words}
        yield replace(change, cause=cause, message="the text changed", texts=texts)


class _Written:
    """A prompt's parts as they are written, with the partials and shared tools set apart."""

    def __init__(self, prompt: Prompt, tools: Mapping[str, Tool]) -> None:
        self._tools = tools
        # Of what is set apart, by its name as a cause.
        self.texts: dict[str, str] = {}
        # Files in two folders may be included by one name.
        self.has_namesakes = False
        shared = tuple(m for m in prompt.modifiers if m.place.keys[0] == "modifiers")
        own = tuple(m for m in prompt.modifiers if m not in shared)
        parts = {"the body": prompt.body, "the conditions": prompt.conditions}
        parts |= {f"variant '{v.name}'": v.body or prompt.body for v in prompt.variants}
        parts |= {f"the tools of {name}": a.tools for name, a in arms(prompt).items()}
        parts |= {"the tools": prompt.tools, "the modifiers": own}
        self.parts = {name: self._of(part) for name, part in parts.items()}
        self.modifiers, self.shared = shared, self._of(shared)

    def _of(self, part: object) -> object:
        match part:
            case Template():
                for name, text in part.partials:
                    self.has_namesakes |= (
                        self.texts.setdefault(f"partial:{name}", text) != text
                    )
                return part.source, part.others
            case Tool():
                for cause in (c for c, tool in self._tools.items() if tool == part):
                    self.texts[cause] = told([part])
                    return cause
                return told([part])
            case When(source=written) | Argument(name=written):
                return written
            case Body(messages):
                return self._of(messages)
            case Place() | Model():
                return None
            case tuple():
                return [self._of(item) for item in part]
        if is_dataclass(part):
            return [self._of(getattr(part, field.name)) for field in fields(part)]
        return part
