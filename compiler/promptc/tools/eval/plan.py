"""What a run will ask: each case, rendered for each variant, model and revision."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from promptc.base.failure import Failure, WrongCall
from promptc.base.tables import plain_heading
from promptc.ir.evals import EvalCase
from promptc.ir.server import Argument, Family, Prompt, Server
from promptc.runtime.core.catalog import Catalog
from promptc.runtime.core.messages import Result
from promptc.runtime.testing.cases import Case, as_typed, outcome_of
from promptc.tools.eval.calls import Request, own_model
from promptc.tools.eval.checks import load_checks
from promptc.tools.eval.options import ModelOptions
from promptc.tools.test.plan import case_of, is_wanted
from promptc.workspace.loading import load


@dataclass(frozen=True, slots=True)
class Rendered:
    request: Request
    digest: str
    # Renders the case again with more turns in its history, if its prompt takes one.
    continued: Callable[[Sequence[object]], Result | str] | None = None


@dataclass(eq=False)
class Arm:
    """One text with one model."""

    prompt: Prompt
    variant: str | None
    # From --model. Otherwise each request has its own.
    model: str | None
    is_old: bool
    # For each case: its request, why it has none, or `None` if it is another variant's.
    requests: list[Rendered | str | None] = field(default_factory=list)
    # What --against compares it with.
    baseline: "Arm | None" = None


@dataclass(frozen=True)
class PromptPlan:
    server: Server
    prompt: Prompt
    cases: Sequence[EvalCase]
    # Those of OLD come last.
    arms: Sequence[Arm]
    # Closing it unloads what `continued` has loaded.
    loaded: ExitStack


def make_plan(
    servers: Sequence[Server],
    options: ModelOptions,
    *,
    keywords: Sequence[str] = (),
    old: Sequence[Server] = (),
    is_chosen: Callable[[Server, Prompt], bool] = lambda server, prompt: True,
) -> list[PromptPlan]:
    """Both texts get today's cases. `old` needs only the prompts that have cases."""
    plans = []
    for server in servers:
        earlier = [s for s in old if s.name == server.name]
        if len(servers) == len(old) == 1:
            earlier = [*old]  # It may have been renamed.
        with ExitStack() as stack:
            renderer = _Renderer(server, options, stack)
            before = _Renderer(earlier[0], options, stack) if earlier else None
            for prompt in (p for p in server.prompts if is_chosen(server, p)):
                plan = _plan(server, prompt, options, keywords, renderer, before)
                plans += [plan] if plan.cases else []
    if any(prompt.evals for server in servers for prompt in server.prompts):
        arms = [(plan, arm) for plan in plans for arm in plan.arms if not arm.is_old]
        for keyword in keywords:
            if not any(
                _runs(plan.prompt, case, arm.variant, [keyword])
                for plan, arm in arms
                for case in plan.cases
            ):
                raise WrongCall(f"no case matches -k {keyword!r}")
    return plans


def _runs(
    prompt: Prompt, case: EvalCase, variant: str | None, keywords: Sequence[str]
) -> bool:
    named = Case(prompt=prompt.pinned, name=case.name, golden="", variant=variant)
    return is_wanted(named, keywords) and case.variant in (None, variant)


def _plan(
    server: Server,
    prompt: Prompt,
    options: ModelOptions,
    keywords: Sequence[str],
    renderer: "_Renderer",
    before: "_Renderer | None",
) -> PromptPlan:
    variants: list[str | None] = [v.name for v in prompt.variants] or [None]
    runs = partial(_runs, prompt, keywords=keywords)
    cases = [c for c in prompt.evals if any(runs(c, v) for v in variants)]
    for check in {case.expect.python for case in cases if case.expect.python}:
        load_checks(check.source, check.code)  # Fails before anything is paid for.
    arms = []
    for variant in variants:
        own = [case if runs(case, variant) else None for case in cases]
        for model in options.models or [None] if any(own) else ():
            arm = Arm(prompt, variant, model, is_old=False)
            arm.requests = [renderer.render(arm, c) if c else None for c in own]
            arms.append(arm)
    inputs = {each.name for each in (*prompt.arguments, *server.context)}
    family = renderer.families[prompt.name]
    baselines = list(before.baselines(family, arms, cases, inputs)) if before else []
    return PromptPlan(server, prompt, cases, arms + baselines, renderer.stack)


class _Renderer:
    """Runs the emitted code of a server, which it loads on the first use."""

    def __init__(self, server: Server, options: ModelOptions, stack: ExitStack) -> None:
        self._server, self._options, self.stack = server, options, stack
        self.families = {family.name: family for family in server.families}
        self._catalog: Catalog | None = None

    def _family_of(self, new: Family) -> Family | None:
        """The one that has this one's name, or one of its old names."""
        known = (self.families.get(name) for name in (new.name, *new.aliases))
        return next(filter(None, known), None)

    def _outcome(self, call: Case) -> Result | str:
        if self._catalog is None:
            self._catalog = self.stack.enter_context(load(self._server)).catalog
            self.stack.callback(self._unload, self._catalog)
        return outcome_of(self._catalog, call)

    def _unload(self, catalog: Catalog) -> None:
        self._catalog = None
        catalog.stop()

    def _continued(
        self, call: Case, history: Argument, turns: Sequence[object]
    ) -> Result | str:
        given = call.arguments.get(history.name, "").strip()
        earlier = json.loads(given or as_typed(history.default) or "[]")
        longer = {**call.arguments, history.name: json.dumps([*earlier, *turns])}
        return self._outcome(replace(call, arguments=longer))

    def render(
        self, arm: Arm, case: EvalCase, default_model: str | None = None
    ) -> Rendered | str:
        call = case_of(self._server, arm.prompt, case, arm.variant, golden="")
        if isinstance(result := self._outcome(call), str):
            return result
        model = arm.model or own_model(result, self._options) or default_model
        try:
            request = Request.of(result, self._options, model)
            history = _history(arm.prompt) if case.tool_results else None
            continued = partial(self._continued, call, history) if history else None
            return Rendered(request, request.digest(), continued)
        except WrongCall as error:
            raise WrongCall(f"{arm.prompt.pinned} has no model: {error}") from None
        except Failure as failure:
            if arm.is_old:
                return str(failure)
            raise Failure(f"{call.id} cannot go to {model}: {failure}") from None

    def baselines(
        self,
        new_family: Family,
        arms: Sequence[Arm],
        cases: Sequence[EvalCase],
        new_inputs: Collection[str],
    ) -> Iterator[Arm]:
        """Gives each arm the one of this server that it replaces."""
        found: dict[tuple[str | None, str | None], Arm] = {}
        for arm in arms:
            if not (family := self._family_of(new_family)):
                return
            prompt = _predecessor(family, arm.prompt.version)
            variant = _old_variant(prompt, arm.variant)
            if (variant, arm.model) not in found:
                fresh = Arm(prompt, variant, arm.model, True, [None] * len(cases))
                yield found.setdefault((variant, arm.model), fresh)
            arm.baseline = old = found[variant, arm.model]
            for index, (case, new) in enumerate(zip(cases, arm.requests)):
                if isinstance(new, Rendered) and old.requests[index] is None:
                    as_then = _with_old_names(case, arm.prompt, prompt)
                    old.requests[index] = self._render_old(
                        old, as_then, new.request.model, new_inputs
                    )

    def _render_old(
        self, arm: Arm, case: EvalCase, model: str, new_inputs: Collection[str]
    ) -> Rendered | str:
        """The old text gets those of the case's values that it knows.

        `new_inputs` names the arguments and context values of the new text.
        """
        prompt, python = arm.prompt, case.expect.python
        fields = {field.name for field in prompt.output.fields} if prompt.output else ()
        if lacking := [name for name in case.expect.fields if name not in fields]:
            return f"its output has no field {lacking[0]!r}"
        if python and "output" in python.parameters and not fields:
            return "it has no output"
        for call in case.expect.calls or ():
            tools = [tool for tool in prompt.all_tools if tool.name == call.name]
            taken = {field.name for tool in tools for field in tool.arguments.fields}
            if not (tools and taken.issuperset(call.arguments)):
                return f"it has no tool {call.name!r} with the expected arguments"
        cells = {plain_heading(heading): cell for heading, cell in case.cells.items()}
        arguments = {
            name: case.arguments.get(name, cells.get(plain_heading(name)))
            for name in (argument.name for argument in prompt.arguments)
        }
        context = [c.name for c in self._server.context if c.name in case.context]
        # Without its input, the old text would set a score that anything can meet.
        unknown = [name for name in case.arguments if name not in arguments]
        unknown += [name for name in case.context if name not in context]
        unset = [
            n for n, v in arguments.items() if v is None and n not in case.arguments
        ]
        unset += [c.name for c in self._server.context if c.name not in context]
        if unknown and (gone := [name for name in unset if name not in new_inputs]):
            return f"it takes {gone[0]!r}, which may have become {unknown[0]!r}"
        known = replace(
            case,
            arguments=arguments,
            context={name: case.context[name] for name in context},
        )
        return self.render(arm, known, model)


def _history(prompt: Prompt) -> Argument | None:
    """The argument that a loop appends to: of several, the one that comes last."""
    inserted = [
        m.content for m in prompt.all_messages if isinstance(m.content, Argument)
    ]
    found = [each for each in (*prompt.arguments, *inserted) if each.type == "messages"]
    return found[-1] if found else None


def _with_old_names(case: EvalCase, new: Prompt, old: Prompt) -> EvalCase:
    aliases = new.argument_aliases
    was = {aliases[a.name]: a.name for a in old.arguments if a.name in aliases}
    return replace(
        case, arguments={was.get(n, n): v for n, v in case.arguments.items()}
    )


def _predecessor(family: Family, version: str) -> Prompt:
    """The same version, or else the one that callers got."""
    same = (prompt for prompt in family.versions if prompt.version == version)
    return next(same, family.shown)


def _old_variant(prompt: Prompt, name: str | None) -> str | None:
    """The one of that name, or else the one that most callers got."""
    best = max(prompt.variants, key=lambda v: (v.name == name, v.weight), default=None)
    return best.name if best else None
