"""One `[[prompts]]` entry."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from promptc.base.diagnostics import Place, Report
from promptc.base.names import underscored
from promptc.check.acceptance import check_acceptance
from promptc.check.arguments import record_type
from promptc.check.bodies import BodyCompiler, has_body
from promptc.check.cases import check_cases
from promptc.check.evals import check_evals
from promptc.check.kinds import check_kind
from promptc.check.library import CONTEXT_TITLE, Library
from promptc.check.like_jinja import check_like_jinja
from promptc.check.modifiers import check_modifiers, check_slots, modifiers_of
from promptc.check.names import variable_name
from promptc.check.placeholders import check_placeholders
from promptc.check.references import declare_prompt, note_cases
from promptc.check.request import as_json, check_output, merge_model
from promptc.check.skills import check_skill
from promptc.check.slips import check_slips
from promptc.check.values import checker_of
from promptc.check.variants import SharedByVariants, check_variants
from promptc.check.versions import check_created_at, check_version
from promptc.check.whitespace import plain_fixes
from promptc.ir import references
from promptc.ir.code import Variable
from promptc.ir.server import Argument, Body, Condition, Prompt, Tool
from promptc.ir.types import TEXT
from promptc.runtime.core.content import Model
from promptc.runtime.core.output import schema_text
from promptc.spec import models
from promptc.spec.discovery import SpecFile
from promptc.template.branches import MAX_ARMS
from promptc.template.flow import ALWAYS, Flow


def check_prompt(file: SpecFile, index: int, library: Library) -> Prompt:
    model, place = file.spec.prompts[index], file.place.at("prompts", index)
    report = library.report
    errors = report.error_count
    arguments = library.arguments.check_list(
        model.arguments, file, place.at("arguments")
    )
    variables = tuple(
        Variable(variable_name(a.name), a.value_type, 1) for a in arguments
    )
    names = {variable.name: variable for variable in variables}
    context = Variable("context", record_type(CONTEXT_TITLE, library.context), 1)
    if library.context:
        names.setdefault("context", context)
    settings = merge_model(library.model, model.model, place, report)
    output = check_output(
        model.output, file, place.at("output"), library.arguments, report
    )
    schema = Variable("output_schema", TEXT, 1)
    if output or file.is_damaged(place.at("output")):
        names.setdefault(schema.name, schema)
    declared_modifiers = modifiers_of(model, file, place, library)
    slots = {
        (name := underscored(modifier.position)): Variable(name, TEXT, 1)
        for modifier, _, _ in declared_modifiers
        if modifier.action == "insert" and modifier.position
    }
    is_complete = (
        library.complete
        and len(arguments) == len(model.arguments)
        and not file.has_lost_names(place.at("arguments"))
    )
    globals_ = replace(
        library.globals(names),
        slots=slots,
        complete=is_complete,
        plain_fixes=lambda template: plain_fixes(model, place, template),
        whitespace=model.whitespace or library.whitespace,
    )
    if references.are_wanted():
        declare_prompt(model, place, arguments, globals_, library)
        note_cases(model, file, place, arguments, library)
    bodies = BodyCompiler(library, file, globals_, arguments)
    tools = bodies.tools(model, place)
    conditions, flow = _conditions(model, place, bodies, settings, tools, report)
    own_body = _own_body(model, place, bodies, flow)
    modifiers = tuple(check_modifiers(declared_modifiers, bodies, report))
    shape = schema_text(checker_of(output)) if output and output.fields else None
    shared = SharedByVariants(
        own_body, modifiers, arguments, library.context, context, settings, tools, shape
    )
    variants = check_variants(model.variants, place, bodies, flow, shared, report)
    if report.error_count == errors and is_complete and not file.is_damaged(place):
        check_slots(model.name, modifiers, globals_, report)
        uses = {v.name: _example_use(a) for a, v in zip(arguments, variables)}
        unread = [variable.name for variable in variables if not variable.is_read]
        meant = check_placeholders(model, place, bodies.sources, uses, unread, report)
        _warn_about_arguments(
            arguments, {*unread} - meant, place.at("arguments"), report
        )
    guards = library.guards
    if model.guards:
        guards = library.merge_guards(guards, model.guards, place.at("guards"))
    prompt = Prompt(
        name=model.name,
        version=check_version(model.version, place.at("version"), report),
        place=place,
        source=library.relative(file.path),
        title=model.title,
        description=model.description,
        category=model.category,
        tags=tuple(model.tags),
        changelog=model.changelog,
        created_at=check_created_at(model.created_at, place.at("created_at"), report),
        deprecated=model.deprecated or model.deprecated == "",
        labels=tuple(model.labels),
        aliases=tuple(model.aliases),
        arguments=arguments,
        variables=variables,
        context=context if context.is_read else None,
        slots=slots,
        output_schema=schema if schema.is_read else None,
        guards=guards,
        shared_guards=library.guards,
        model=settings,
        tools=tools,
        awaits_tools=model.tools == [],
        output=output,
        internal=model.internal,
        whitespace=globals_.whitespace,
        like_jinja=check_like_jinja(
            model.like_jinja if is_complete else None,
            arguments,
            place.at("like_jinja"),
            report,
        ),
        metadata=as_json(model.metadata, place.at("metadata"), report),
        body=own_body,
        conditions=conditions,
        modifiers=modifiers,
        variants=variants,
        cases=(),
        skill=check_skill(model, file.path, place, library),
        blocking=bodies.blocking,
    )
    check_kind(prompt, report)
    if report.error_count == errors and is_complete and not file.is_damaged(place):
        check_acceptance(model, prompt, library)
        data = file.data["prompts"][index]
        check_slips(prompt, data, globals_.tested, library.context, report)
    if not (model.tests or model.datasets) or not is_complete:
        return prompt
    prompt = replace(prompt, cases=check_cases(model.tests, prompt, library))
    # Values cannot be held against declarations that are wrong.
    if report.error_count > errors or file.is_damaged(place):
        return prompt
    evals = check_evals(model, file.path, prompt, library)
    return replace(prompt, evals=evals)


def _own_body(
    model: models.Prompt, place: Place, bodies: BodyCompiler, flow: Flow
) -> Body:
    if not has_body(model) and model.variants and all(map(has_body, model.variants)):
        return Body((), "", place)
    return bodies.body(model, place, flow)


def _conditions(
    model: models.Prompt,
    place: Place,
    bodies: BodyCompiler,
    settings: Model,
    tools: tuple[Tool, ...],
    report: Report,
) -> tuple[tuple[Condition, ...], Flow]:
    """The conditions, and what is known wherever the prompt's own body is used."""
    if max(len(model.conditions), len(model.variants)) > MAX_ARMS:
        message = f"a prompt has at most {MAX_ARMS} conditions and as many variants"
        report.error("limit", message, place, "split the prompt")
    conditions: list[Condition] = []
    flow = ALWAYS
    own_flow: Flow | None = None
    for index, condition in enumerate(model.conditions[:MAX_ARMS]):
        where = place.at("conditions", index)
        when, test = bodies.when(condition.when, where.at("when"), flow)
        changes_request = condition.model or condition.tools is not None
        if changes_request and not has_body(condition) and has_body(model):
            own_flow = own_flow or flow
            body = bodies.body(model, place, own_flow)
        else:
            body = bodies.body(condition, where, flow.then(test.given(True)))
        own = merge_model(settings, condition.model, where, report)
        own_tools = bodies.tools(condition, where, tools)
        is_repeat = any(when.test == earlier.when.test for earlier in conditions)
        if test.type.error:
            continue
        if test.truth is False or is_repeat or not flow.reachable:
            bodies.warn_unreachable(when, "earlier conditions or the types rule it out")
            continue
        conditions.append(Condition(when, body, own, own_tools))
        flow = flow.then(test.given(False))
    return tuple(conditions), own_flow or flow


def _example_use(argument: Argument) -> str:
    """The shortest template that prints an argument."""
    name = variable_name(argument.name)
    default = ' | default("")' if argument.value_type.optional else ""
    if argument.type == "messages" or argument.holds_images:
        return f'the message {{ argument{argument.place.equals}"{argument.name}" }}'
    if argument.type not in ("array", "object", "map", "json"):
        return f"{{{{ {name}{default} }}}}"
    printed = f"{{{{ {name} | json }}}}"
    return f"{{% if {name} %}}{printed}{{% endif %}}" if default else printed


def _warn_about_arguments(
    arguments: Sequence[Argument],
    unused: Collection[str],
    place: Place,
    report: Report,
) -> None:
    optional = None
    for index, argument in enumerate(arguments):
        where, name = place.at(index, "name"), argument.name
        if variable_name(name) in unused:
            use = _example_use(argument)
            hint = f"write {use}{', with two braces' * ('{{' in use)}, or remove it"
            report.warn(
                "unused-argument", f"the argument '{name}' is never used", where, hint
            )
        if argument.required and optional:
            message = (
                f"the required argument '{name}' follows the optional '{optional}'"
            )
            hint = "put it first: some clients fill arguments by position"
            report.warn("argument-order", message, where, hint)
        elif not argument.required:
            optional = name
