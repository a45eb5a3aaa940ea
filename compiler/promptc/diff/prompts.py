"""Changes to a prompt: its versions, the pins that mean them, and what they say."""

from collections.abc import Iterable, Iterator

from promptc.diff.rules import Change
from promptc.diff.values import Finding, compare_guards, compare_order, compare_values
from promptc.ir.server import Family, Prompt
from promptc.runtime.core.errors import listed


def compare_families(old: Family, new: Family) -> Iterator[Change]:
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
        for rule, message in findings:
            yield Change(rule, f"{new.name}@{version}", message, prompt.place)

    yield from _compare_pins(old, new)
    # Those who use the bare name, a label or `name@1` are moved to another version
    # unasked, so it must take their calls.
    old_targets, new_targets = _targets(old), _targets(new)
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


def _targets(family: Family) -> dict[str, str]:
    """The version behind each name that can move."""
    bare = {family.name: family.default.version} if family.default else {}
    return bare | {f"{family.name}@{pin}": v for pin, v in family.pins.items()}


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
    for alias, version in old.aliases.items():
        if version in kept and alias not in new.aliases:
            yield Change("pin-removed", alias, f"{version} is no longer listed as this")


def _compare_calls(old: Prompt, new: Prompt) -> Iterator[Finding]:
    yield from compare_values("argument", old.arguments, new.arguments)
    yield from compare_order(old.arguments, new.arguments)
    yield from compare_guards(old.guards, new.guards)


def _compare_version(old: Prompt, new: Prompt) -> Iterator[Finding]:
    yield from _compare_calls(old, new)
    yield from _compare_variants(old, new)
    if parts := _changed_texts(old, new):
        changed = listed(parts, "and")
        yield "text-changed", f"{changed} changed; put the new text in a new version"
    if new.deprecated and not old.deprecated:
        yield "version-deprecated", "the version is now deprecated"
    elif old.deprecated and not new.deprecated:
        yield "version-restored", "the version is no longer deprecated"
    yield from compare_descriptions(
        old, new, "title", "description", "category", "tags"
    )


def compare_descriptions(old: object, new: object, *keys: str) -> Iterator[Finding]:
    if changed := [key for key in keys if getattr(old, key) != getattr(new, key)]:
        yield "description-changed", f"the {listed(changed, 'and')} changed"


def _texts(prompt: Prompt) -> dict[str, object]:
    return {
        "the body": prompt.body.digest,
        "the conditions": [(c.when.source, c.body.digest) for c in prompt.conditions],
        "the modifiers": [
            (m.when and m.when.source, m.action, m.position, m.content.digest)
            for m in prompt.modifiers
        ],
    }


def _changed_texts(old: Prompt, new: Prompt) -> list[str]:
    before = _texts(old)
    parts = [part for part, text in _texts(new).items() if text != before[part]]
    bodies = {v.name: v.body and v.body.digest for v in old.variants}
    for variant in new.variants:
        body = variant.body and variant.body.digest
        if body != bodies.get(variant.name) and (
            variant.name in bodies or variant.weight
        ):
            parts.append(f"variant '{variant.name}'")
    return parts


def _compare_variants(old: Prompt, new: Prompt) -> Iterator[Finding]:
    before = {variant.name: variant.weight for variant in old.variants}
    after = {variant.name: variant.weight for variant in new.variants}
    for name in before:
        if name not in after:
            yield "variant-removed", f"variant '{name}' was removed"
    for variant in new.variants:
        if variant.name not in before and not (variant.body and variant.weight):
            yield "variant-added", f"variant '{variant.name}' is new"
    if any(after.get(name, weight) != weight for name, weight in before.items()):
        weights = ", ".join(f"{name} {weight:g}" for name, weight in after.items())
        yield "weights-changed", f"the weights are now {weights}"
