"""Changes to a prompt: its versions, the pins that mean them, and what they say."""

import re
from collections.abc import Iterable, Iterator

from promptc.base.words import Piece
from promptc.check.names import variable_name
from promptc.check.values import checker_of
from promptc.ir.server import Family, Prompt
from promptc.runtime.core.errors import listed
from promptc.runtime.core.output import schema_text
from promptc.tools.diff.requests import (
    compare_models,
    compare_outputs,
    compare_tools,
    tool_texts,
)
from promptc.tools.diff.rules import Change
from promptc.tools.diff.skills import compare_skills, moved_permissions, new_permissions
from promptc.tools.diff.texts import Inputs, changed_words
from promptc.tools.diff.values import (
    Finding,
    compare_guards,
    compare_names,
    compare_order,
    compare_values,
    present_names,
)


def compare_families(old: Family, new: Family) -> Iterator[Change]:
    names = ([family.name, *family.aliases] for family in (old, new))
    for rule, message in compare_names("the prompt", *names):
        yield Change(rule, new.name, message, new.versions[-1].place)
    before = {prompt.version: prompt for prompt in old.versions}
    after = {prompt.version: prompt for prompt in new.versions}
    for version in before:
        if version not in after:
            subject = f"{old.name}@{version}"
            yield Change("version-removed", subject, "the version was removed")
    for version, prompt in after.items():
        findings: Iterable[Finding] = [("version-added", "the version is new")]
        if version in before:
            findings = _compare_version(before[version], prompt)
            if texts := _changed_texts(before[version], prompt):
                parts = listed(texts, "and")
                message = f"{parts} changed; put the new text in a new version"
                yield Change(
                    "text-changed", prompt.pinned, message, prompt.place, texts
                )
            yield from compare_skills(before[version], prompt)
        elif not (old.default and prompt is new.default):
            yield from new_permissions(old.shown, prompt)
        for rule, message in findings:
            yield Change(rule, prompt.pinned, message, prompt.place)

    if old.internal != new.internal:
        rule = "prompt-now-internal" if new.internal else "prompt-now-served"
        message = f"clients can {'no longer' if new.internal else 'now'} get the prompt"
        yield Change(rule, new.name, message, new.versions[-1].place)
    yield from _compare_pins(old, new)
    yield from moved_permissions(old, new)
    # Those who use the bare name, a label or `name@1` are moved to another version
    # unasked, so it must take their calls.
    old_targets, new_targets = _targets(old, new.name), _targets(new, new.name)
    moves: dict[tuple[str, str], str] = {}
    for name, was in old_targets.items():
        if (now := new_targets.get(name, was)) != was:
            moves.setdefault((was, now), name)
    for (was, now), name in moves.items():
        for rule, message in _compare_calls(before[was], after[now]):
            if rule != "description-changed":
                yield Change(
                    rule, name, f"{message} ({was} to {now})", after[now].place
                )


def _targets(family: Family, name: str) -> dict[str, str]:
    """The version behind each name that can move."""
    bare = {name: family.default.version} if family.default else {}
    return bare | {f"{name}@{pin}": v for pin, v in family.pins.items()}


def _labels(family: Family) -> dict[str, Prompt]:
    return {label: prompt for prompt in family.versions for label in prompt.labels}


def _compare_pins(old: Family, new: Family) -> Iterator[Change]:
    name = new.name
    if old.default and not new.default:
        message = "no version is current, so the bare name no longer works"
        yield Change("prompt-unlisted", name, message, new.versions[-1].place)
    elif new.default and (
        not old.default or old.default.version != new.default.version
    ):
        message = f"the bare name now serves {new.default.version}"
        yield Change("current-version-changed", name, message, new.default.place)

    before, after = _labels(old), _labels(new)
    for label in before:
        if label not in after:
            yield Change("label-removed", f"{name}@{label}", "the label was removed")
    for label, prompt in after.items():
        if label not in before or before[label].version != prompt.version:
            rule = "label-moved" if label in before else "label-added"
            message = f"the label now means {prompt.version}"
            yield Change(rule, f"{name}@{label}", message, prompt.place)

    # A removed version has been reported, and so needs no word about its pins.
    kept = {prompt.version for prompt in new.versions}
    for pin, version in old.pins.items():
        if version in kept and pin not in before and pin not in new.pins:
            message = f"it meant {version}, and now means no version"
            yield Change("pin-removed", f"{name}@{pin}", message)
    for alias, version in old.listed_versions.items():
        if version in kept and alias not in new.version_names:
            yield Change("pin-removed", alias, f"{version} is no longer listed as this")


def _compare_calls(old: Prompt, new: Prompt) -> Iterator[Finding]:
    yield from compare_values("argument", old.arguments, new.arguments)
    yield from compare_order(old.arguments, new.arguments)
    yield from compare_guards(old.guards, new.guards)
    yield from compare_outputs(old.output, new.output)
    yield from compare_tools(old, new)
    if _readings(old, old) != _readings(new, old):
        yield "argument-retyped", "like_jinja changed, so values are read in another way"


def _readings(prompt: Prompt, old: Prompt) -> set[tuple[str, str]] | None:
    """What `like_jinja` says of the arguments that callers already have."""
    if prompt.like_jinja is None:
        return None
    names = {argument.name for argument in old.arguments}
    return {
        (key, path)
        for key, paths in prompt.like_jinja.items()
        for path in paths
        if key == "never_left_out" or re.split(r"[.\[]", path)[0] in names
    }


def _compare_version(old: Prompt, new: Prompt) -> Iterator[Finding]:
    yield from _compare_calls(old, new)
    yield from _compare_variants(old, new)
    yield from compare_models(old, new)
    if new.deprecated and not old.deprecated:
        yield "version-deprecated", "the version is now deprecated"
    elif old.deprecated and not new.deprecated:
        yield "version-restored", "the version is no longer deprecated"
    yield from compare_descriptions(
        old, new, "title", "description", "category", "tags", "metadata"
    )


def compare_descriptions(old: object, new: object, *keys: str) -> Iterator[Finding]:
    if changed := [key for key in keys if getattr(old, key) != getattr(new, key)]:
        yield "description-changed", f"the {listed(changed, 'and')} changed"


def _inputs(prompt: Prompt, new: Prompt) -> Inputs:
    names = present_names(prompt.arguments, new.arguments).values()
    inputs = dict(zip(prompt.variables, map(variable_name, names), strict=True))
    inputs |= {slot: f"slots.{name}" for name, slot in prompt.slots.items()}
    if prompt.output_schema:
        inputs[prompt.output_schema] = "output_schema"
    return inputs | ({prompt.context: "context.*"} if prompt.context else {})


def _changed_texts(old: Prompt, new: Prompt) -> dict[str, list[Piece]]:
    pairs: dict[str, tuple[object, object]] = {
        "the body": (old.body, new.body),
        "the conditions": (old.conditions, new.conditions),
        "the modifiers": (old.modifiers, new.modifiers),
    }
    bodies = {variant.name: variant.body for variant in old.variants}
    for variant in new.variants:
        was, now = bodies.get(variant.name), variant.body
        if (was or now) and (variant.name in bodies or variant.weight):
            pairs[f"variant '{variant.name}'"] = was or old.body, now or new.body
    if old.output and new.output and old.output_schema and new.output_schema:
        first, second = (schema_text(checker_of(o)) for o in (old.output, new.output))
        pairs["the printed output_schema"] = first, second
    pairs.update(tool_texts(old, new))
    inputs = _inputs(old, new), _inputs(new, new)
    found = {part: changed_words(*pair, *inputs) for part, pair in pairs.items()}
    return {part: words for part, words in found.items() if words is not None}


def _compare_variants(old: Prompt, new: Prompt) -> Iterator[Finding]:
    before = {variant.name: variant.weight for variant in old.variants}
    after = {variant.name: variant.weight for variant in new.variants}
    if before and after and old.first_name != new.first_name:
        names = f"'{new.first_name}' and not '{old.first_name}'"
        message = f"its experiment now goes by {names}, so it starts afresh"
        yield "experiment-restarted", message
    for name in before:
        if name not in after:
            yield "variant-removed", f"variant '{name}' was removed"
    for variant in new.variants:
        if variant.name not in before:
            yield "variant-added", f"variant '{variant.name}' is new"
    if any(after.get(name, weight) != weight for name, weight in before.items()):
        weights = ", ".join(f"{name} {weight:g}" for name, weight in after.items())
        yield "weights-changed", f"the weights are now {weights}"
