"""Changes to the call of a model: its settings, and the answer that callers read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from promptc.check.values import checker_of
from promptc.ir.server import Argument, Condition, Prompt, Tool, Variant
from promptc.runtime.core.content import Model
from promptc.runtime.core.output import schema_text
from promptc.tools.diff.values import Finding, compare_values, from_to

# A caller reads the answer, so it is hurt by what an argument's caller would gain.
_FOR_OUTPUT = {
    "argument-removed": "output-removed",
    "argument-retyped": "output-retyped",
    "argument-now-optional": "output-now-optional",
    "choices-widened": "output-widened",
    "limits-widened": "output-widened",
    "required-argument-added": "output-added",
    "optional-argument-added": "output-added",
    "argument-now-required": "output-narrowed",
    "choices-narrowed": "output-narrowed",
    "limits-narrowed": "output-narrowed",
    "default-changed": "output-default-changed",
}


def compare_outputs(old: Argument | None, new: Argument | None) -> Iterator[Finding]:
    if old and not new:
        yield "output-removed", "the output was removed, so nothing can be parsed"
    elif new and not old:
        yield "output-added", "the output is new"
    elif old and new:
        yield from _compare_read("output field", old, new)


def compare_tools(old: Prompt, new: Prompt) -> Iterator[Finding]:
    """A caller answers each call, and reads its arguments as it reads an output."""
    before, after = ({t.name: t for t in reversed(p.all_tools)} for p in (old, new))
    for name in sorted(before.keys() - after.keys()):
        yield "model-tool-removed", f"the model no longer has the tool '{name}'"
    for name, tool in reversed(after.items()):
        if name not in before:
            yield "model-tool-added", f"the model may now call the tool '{name}'"
        else:
            yield from compare_tool(before[name], tool)


def compare_tool(old: Tool, new: Tool) -> Iterator[Finding]:
    for rule, message in _compare_read("argument", old.arguments, new.arguments):
        if rule != "description-changed":
            yield rule, f"in the tool '{new.name}', {message}"


def tool_texts(old: Prompt, new: Prompt) -> Iterator[tuple[str, tuple[str, str]]]:
    """What the model is told of its tools, before and after, for each part with its own."""
    yield "the tools", (told(old.tools), told(new.tools))
    before = arms(old)
    for part, arm in arms(new).items():
        was = before.get(part, old).tools
        is_served = part in before or not isinstance(arm, Variant) or arm.weight
        if is_served and (was, arm.tools) != (old.tools, new.tools):
            yield f"the tools of {part}", (told(was), told(arm.tools))


def told(tools: Sequence[Tool]) -> str:
    return "".join(
        f"[{tool.name}] {tool.description or ''}\n"
        f"{schema_text(checker_of(tool.arguments))}\n"
        for tool in tools
    )


def _compare_read(what: str, old: Argument, new: Argument) -> Iterator[Finding]:
    fields = _as_parsed(old).fields, _as_parsed(new).fields
    for rule, message in compare_values(what, *fields):
        is_first = "changed from none" in message
        # Another pattern may let through what the old one did not.
        if message.startswith("the pattern") and not is_first:
            rule = "limits-widened"
        # Where a field was required, no answer that parsed has left it out.
        if rule != "default-changed" or not is_first:
            yield _FOR_OUTPUT.get(rule, rule), message


def _as_parsed(value: Argument) -> Argument:
    """A field with a default is always there, and `parse` returns no unknown one."""
    return replace(
        value,
        required=not value.value_type.optional,
        ignores_extra=False,
        items=value.items and _as_parsed(value.items),
        fields=tuple(map(_as_parsed, value.fields)),
    )


def compare_models(old: Prompt, new: Prompt) -> Iterator[Finding]:
    before = arms(old)
    usual = list(_differences(old.model, new.model))
    for change in usual:
        yield "model-changed", f"the model's {change}"
    for part, arm in arms(new).items():
        for change in _differences(before.get(part, old).model, arm.model):
            if change not in usual:
                yield "model-changed", f"in {part}, the model's {change}"


def arms(prompt: Prompt) -> dict[str, Condition | Variant]:
    conditions = {f"condition {c.when.source!r}": c for c in prompt.conditions}
    return conditions | {f"variant '{v.name}'": v for v in prompt.variants}


def _differences(old: Model, new: Model) -> Iterator[str]:
    for key, was, now in zip(Model._fields, old, new, strict=True):
        if was != now:
            yield f"{key} {from_to(was, now)}"
