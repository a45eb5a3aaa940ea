"""The module of one version of a prompt."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from promptc.ir.code import Branch
from promptc.ir.resolution import Change, Choose, Draw, Insert, Option, resolution
from promptc.ir.server import (
    Argument,
    Body,
    Condition,
    Modifier,
    Prompt,
    Tool,
    Variant,
)
from promptc.runtime.core.content import NO_MODEL
from promptc.targets.python import declarations
from promptc.targets.python.layout import (
    Code,
    Group,
    Lines,
    call,
    fits,
    indented,
    lay_out,
    listing,
    prefixed,
    subscript,
    union,
)
from promptc.targets.python.literals import docstring, string
from promptc.targets.python.messages import MessageWriter
from promptc.targets.python.module import Module, Source
from promptc.targets.python.names import PromptNames, parameter_name
from promptc.targets.python.statements import FunctionWriter
from promptc.targets.python.tools import ToolWriter

# No argument's class can have this title, as no name starts with a space.
_PARTIAL = " partial output"
_PROMPT, _EXPERIMENT = "_PROMPT", "_EXPERIMENT"


def emit_prompt(
    prompt: Prompt,
    names: PromptNames,
    runtime: str,
    branches: dict[Branch, int] | None = None,
) -> Source:
    """The module's source. With `branches`, it reports each one that it takes."""
    return _PromptWriter(prompt, names, runtime, branches).source()


class _PromptWriter:
    def __init__(
        self,
        prompt: Prompt,
        names: PromptNames,
        runtime: str,
        branches: dict[Branch, int] | None,
    ) -> None:
        self.prompt, self.names = prompt, names
        self.parameters = [parameter_name(a.name) for a in prompt.arguments]
        self.old_keywords = {
            parameter_name(old): parameter_name(name)
            for old, name in prompt.argument_aliases.items()
        }
        taken = [*self.parameters, *self.old_keywords, *names.exports]
        self.module = Module(runtime, "..", taken)
        self.module.globals.update((_PROMPT, _EXPERIMENT))
        self.module.used.update((_PROMPT, _EXPERIMENT))
        trace = None if branches is None else (prompt.pinned, branches)
        bound = dict(zip(prompt.variables, self.parameters, strict=True))
        self.body = FunctionWriter(self.module, bound, _PROMPT, trace)
        self.constants: list[Lines] = []
        self.context = self.body.bind(prompt.context) if prompt.context else ""
        self.variant = self.body.new_name("variant") if prompt.variants else ""
        self.subject = self.body.new_name("subject") if prompt.variants else ""
        self.assignment = self.body.new_name("assignment") if prompt.variants else ""
        self.messages = self.body.new_name("messages")
        has_own_model = any(c.model != prompt.model for c in prompt.conditions)
        self.model = self.body.new_name("model") if has_own_model else ""
        self.toolbox = ToolWriter(prompt.all_tools, self.module)
        arms: list[Condition | Variant] = [*prompt.conditions, *prompt.variants]
        has_own_tools = any(arm.tools != prompt.tools for arm in arms)
        self.tools = self.body.new_name("tools") if has_own_tools else ""
        self.writer = MessageWriter(self.body, self.module)
        # Each argument as it is passed to `check`.
        self.unchecked: list[Code] = []

    def source(self) -> Source:
        prompt, module = self.prompt, self.module
        classes = list(declarations.record_classes(prompt.arguments, module))
        if prompt.output:
            classes += declarations.record_classes(
                [prompt.output], module, checked=True
            )
            classes.append(
                declarations.record_class(
                    _PARTIAL,
                    prompt.output.fields,
                    None,
                    module,
                    total=False,
                    checked=True,
                )
            )
        returns = f") -> {self._runtime_class('Result', '.core.messages')}:"
        parameters = list(self._parameters())
        signature = Group(
            f"def {self.names.function}(",
            ["*"] * bool(parameters) + parameters,
            returns,
        )
        self._statements()
        blocks = [
            *classes,
            *self.toolbox.blocks,
            *self.constants,
            self._declaration(),
            self._experiment(),
            self._decorators()
            + self.body.finish(signature, docstring(self._documentation(), 1)),
            [f"{alias} = {self.names.function}" for alias in self.names.aliases],
            *module.macro_definitions,
        ]
        summary = f"Version {prompt.version} of the `{prompt.name}` prompt."
        return module.source(prompt.source, summary, blocks)

    def _decorators(self) -> Lines:
        module, lines = self.module, []
        if self.old_keywords:
            decorator = module.use(".core.aliases", "old_keywords")
            lines += lay_out(call(f"@{decorator}", module.value(self.old_keywords)), 0)
        if (lists := self.prompt.like_jinja) is not None:
            decorator = module.use(".core.like_jinja", "LikeJinja")
            options = {key: module.value(paths) for key, paths in lists.items()}
            lines += lay_out(call(f"@{decorator}", _PROMPT, **options), 0)
        return lines

    def _runtime_class(self, name: str, home: str) -> str:
        """A runtime class, or its form for a prompt with tools, a history or an output."""
        types: list[Code] = []
        has_history = any(each.type == "messages" for each in self.prompt.arguments)
        if calls := self.toolbox.calls:
            home, name, types = ".core.tools", f"Agent{name}", [calls]
        elif not self.prompt.output and (self.prompt.awaits_tools or has_history):
            # Its replies can be read, and its caller may add tools.
            home, name = ".core.agents", f"Agent{name}"
            types = [self.module.use(".core.calls", "AnyCall")]
        if output := self.prompt.output:
            home = ".core.structured_tools" if calls else ".core.output"
            name = f"Structured{name}"
            types.append(declarations.annotation(output.value_type, self.module))
            types.append(self.module.records[_PARTIAL])
        name = self.module.use(home, name)
        return str(subscript(name, *types)) if types else name

    def _parameters(self) -> Iterator[Code]:
        for argument in self.prompt.arguments:
            yield self._parameter(argument)
        if self.context:
            yield f"{self.context}: {self.module.from_catalog('Context')} | None = None"
        if self.variant:
            names = [string(variant.name) for variant in self.prompt.variants]
            literal = subscript(self.module.use("typing", "Literal"), *names)
            yield prefixed(f"{self.variant}: ", union(literal, "None"), " = None")
            yield f"{self.subject}: str | None = None"

    def _parameter(self, argument: Argument) -> Code:
        type_, narrow = declarations.parameter(argument, self.module)
        parameter = parameter_name(argument.name)
        self.unchecked.append(call(narrow, parameter) if narrow else parameter)
        declared = prefixed(f"{parameter}: ", type_)
        if argument.required:
            return declared
        default = self.module.value(argument.default, frozen=True)
        if "{" in str(default) and not isinstance(argument.default, str):
            # A dictionary would be a mutable default.
            name = self.module.new_global(f"_DEFAULT_{parameter.upper()}")
            # In a union of sequences, mypy would not take it for a record.
            type_ = declarations.annotation(
                argument.value_type, self.module, exact=True
            )
            self.constants.append(lay_out(prefixed(f"{name}: {type_} = ", default), 0))
            default = name
        if isinstance(declared, Group) and (
            isinstance(default, str)
            or not default.items
            or not fits(f"{declared} = (", 1)
        ):
            return prefixed("", declared, f" = {default}")
        return prefixed(f"{declared} = ", default)

    def _documentation(self) -> list[str]:
        prompt = self.prompt
        summary = (prompt.description or "").strip() or (prompt.title or "").strip()
        paragraphs = [summary or f"Render the `{prompt.name}` prompt."]
        if prompt.deprecated:
            reason = prompt.deprecated if isinstance(prompt.deprecated, str) else ""
            paragraphs.append(f"Deprecated. {reason}")
        notes = {
            parameter_name(a.name): a.description or a.takes for a in prompt.arguments
        }
        if self.context:
            notes[self.context] = "Values that replace the configured ones in this call"
        if self.variant:
            notes[self.variant] = "Forces a variant, which stays out of the statistics"
            notes[self.subject] = (
                "Who is asking; a subject always gets the same variant"
            )
        lines = [
            f"    {name}: {' '.join(note.split())}" for name, note in notes.items()
        ]
        return [*paragraphs, "\n".join(["Args:", *lines]) if lines else ""]

    def _declaration(self) -> Lines:
        prompt, module = self.prompt, self.module
        arguments = [declarations.checkers(prompt.arguments, module)] * bool(
            prompt.arguments
        )
        options = {
            key: module.value(value)
            for key in ("description", "deprecated", "blocking")
            if (value := getattr(prompt, key))
        }
        if prompt.guards.is_shared:
            options["guards"] = module.from_catalog("GUARDS")
        elif guards := declarations.guards(prompt.guards, module):
            options["guards"] = guards
        if prompt.model != NO_MODEL:
            options["model"] = declarations.model(prompt.model, module)
        if aliases := prompt.argument_aliases:
            options["aliases"] = module.value(aliases)
        if prompt.tools:
            options["tools"] = self.toolbox.listed(prompt.tools)
        if prompt.metadata:
            options["metadata"] = module.value(prompt.metadata)
        if output := prompt.output:
            fields = declarations.checkers(output.fields, module, described=True)
            options["output"] = fields
        head = f"{_PROMPT} = {self._runtime_class('Prompt', '.core.prompt')}"
        identity = string(prompt.name), string(prompt.version)
        return lay_out(call(head, *identity, *arguments, **options), 0)

    def _experiment(self) -> Lines:
        module, home = self.module, ".experiments.experiment"
        variants = [
            call(
                module.use(home, "Variant"),
                string(variant.name),
                weight=module.value(variant.weight),
                digest=string(variant.digest),
                **(
                    {"model": declarations.model(variant.model, module)}
                    if variant.model != self.prompt.model
                    else {}
                ),
            )
            for variant in self.prompt.variants
        ]
        if not variants:
            return []
        head = f"{_EXPERIMENT} = {module.use(home, 'Experiment')}"
        arguments: list[Code] = [
            module.from_catalog("EXPERIMENTS"),
            _PROMPT,
            listing(variants),
        ]
        arguments += [string(self.prompt.first_name)] if self.prompt.aliases else []
        return lay_out(call(head, *arguments), 0)

    def _statements(self) -> None:
        prompt, body = self.prompt, self.body
        if names := self.parameters:
            targets = f"({names[0]},)" if len(names) == 1 else ", ".join(names)
            check = f" = {_PROMPT}.check"
            if not fits(f"{targets}{check}(", 1):
                for line in ["(", *indented(f"{name}," for name in names)]:
                    body.add(line)
                targets = ")"
            body.add(call(targets + check, *self.unchecked))
        if self.context:
            resolve = f"{self.context} = {self.module.from_catalog('CONTEXT')}.resolve"
            body.add(call(resolve, self.context, f"{_PROMPT}.guards"))
        given = dict.fromkeys(prompt.slots.values(), '""')
        if prompt.output_schema:
            given = {prompt.output_schema: f"{_PROMPT}.output_schema", **given}
        for variable, value in given.items():
            body.add(f"{body.bind(variable)} = {value}")
        # A draw checks the request too, but these run before it or in its place.
        if self.variant and (prompt.conditions or prompt.slots):
            body.add(call(f"{_EXPERIMENT}.check", self.variant, self.subject))
        for step in resolution(prompt):
            match step:
                case Insert():
                    self._insert(step)
                case Choose():
                    self._choose(step)
                case Change():
                    self._change(step)
        for variable in (v for v in given if v not in body.expressions.variables_read):
            body.add(f"del {body.name_of(variable)}  # no request reaches its use")
        # Only now, as a modifier may have undone the draw.
        for variant in (v for v in prompt.variants if v.tools != prompt.tools):
            with body.block(f"if {self.assignment} and {self._is_drawn(variant)}"):
                self._set_tools(variant.tools)
        result: Code = call(
            f"{_PROMPT}.result",
            *filter(None, (self.messages, self.model)),
            **({"tools": self.tools} if self.tools else {}),
        )
        if self.variant:
            result = call(f"{_EXPERIMENT}.finish", result, self.assignment)
        body.add(prefixed("return ", result))

    def _set_tools(self, tools: Sequence[Tool]) -> None:
        self.body.add(prefixed(f"{self.tools} = ", self.toolbox.listed(tools)))

    def _is_drawn(self, variant: Variant) -> str:
        return f"{self.assignment}.variant == {string(variant.name)}"

    def _choose(self, step: Choose) -> None:
        body, has_choice = self.body, len(step.options) > 1
        if has_choice and self.variant:
            body.add(f"{self.assignment} = None")
        elif self.variant and any(m.action == "replace" for m in self.prompt.modifiers):
            drawn = self.module.use(".experiments.experiment", "Assignment")
            body.add(f"{self.assignment}: {drawn} | None")
        if self.model:
            body.add(f"{self.model} = {_PROMPT}.model")
        if self.tools:
            body.add(f"{self.tools} = {_PROMPT}.tools")
        shared = _shared_body(step.options)
        for index, option in enumerate(step.options):
            head = "else"
            if option.when:
                test = body.expressions.write(option.when.test)
                head = f"{'elif' if index else 'if'} {test}"
            with body.block(head, option.branch) if has_choice else nullcontext():
                if option.model != self.prompt.model:
                    model = declarations.model(option.model, self.module)
                    body.add(prefixed(f"{self.model} = ", model))
                if option.tools != self.prompt.tools:
                    self._set_tools(option.tools)
                if isinstance(option.outcome, Draw):
                    self._draw(option.outcome)
                elif not shared:
                    self.writer.write(option.outcome.messages, self.messages)
        if shared:
            self.writer.write(shared.messages, self.messages)

    def _draw(self, draw: Draw) -> None:
        body, last = self.body, len(draw.arms) - 1
        assign = f"{self.assignment} = {_EXPERIMENT}.assign"
        body.add(call(assign, self.variant, self.subject, *self.parameters))
        for index, (outcome, variants) in enumerate(draw.arms):
            test = " or ".join(map(self._is_drawn, variants))
            head = "else" if index == last else f"{'elif' if index else 'if'} {test}"
            with body.block(head) if last else nullcontext():
                for variant in variants if body.branches is not None else ():
                    with body.block(f"if {self._is_drawn(variant)}"):
                        body.record_branch(
                            Branch(variant.place, f"variant {variant.name}")
                        )
                self.writer.write(outcome.messages, self.messages)

    @contextmanager
    def _modifier_text(self, modifier: Modifier) -> Iterator[str]:
        with self.writer.conditional(modifier.when, f"modifier {modifier.action}"):
            yield self.writer.text(modifier.content)

    def _insert(self, step: Insert) -> None:
        slot = self.body.name_of(step.slot)
        with self._modifier_text(step.modifier) as content:
            text: Code = content
            if step.extends:
                text = call(
                    self.module.use(".core.modifiers", "paragraphs"), slot, text
                )
            self.body.add(prefixed(f"{slot} = ", text))

    def _change(self, step: Change) -> None:
        body, module, action = self.body, self.module, step.modifier.action
        with self._modifier_text(step.modifier) as content:
            if action == "replace":
                message = call(
                    module.use(".core.messages", "Message"), '"user"', content
                )
                body.add(prefixed(f"{self.messages} = ", listing([message])))
            else:
                body.add(
                    call(module.use(".core.modifiers", action), self.messages, content)
                )
            if step.undoes_draw:
                body.add(f"{self.assignment} = None")


def _shared_body(options: Sequence[Option]) -> Body | None:
    """The body of them all, if the options differ only in their model and tools."""
    bodies = [o.outcome for o in options if isinstance(o.outcome, Body)]
    is_shared = len(bodies) == len(options) and len({b.place for b in bodies}) == 1
    return bodies[0] if is_shared else None
