"""A prompt's modifiers: its own, then those of its library, then the server's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from promptc.base.diagnostics import Place, Report
from promptc.base.names import underscored
from promptc.base.selectors import Selectable
from promptc.base.typos import respellings
from promptc.check.bodies import BodyCompiler
from promptc.check.library import Library
from promptc.ir.server import Modifier
from promptc.runtime.core.errors import closest
from promptc.spec import models
from promptc.spec.discovery import SpecFile
from promptc.template.flow import ALWAYS
from promptc.template.scope import Globals
from promptc.template.values import suggest

DeclaredModifier = tuple[models.Modifier, SpecFile, Place]


def modifiers_of(
    model: models.Prompt, file: SpecFile, place: Place, library: Library
) -> list[DeclaredModifier]:
    found: list[DeclaredModifier] = [
        (own, file, place.at("modifiers", index))
        for index, own in enumerate(model.modifiers)
    ]
    for home in library.homes:
        facts = Selectable(
            model.name, model.tags, model.category, home.title, library.old_names
        )
        for shared, declared_in, where in home.declared_modifiers():
            if shared.only is None or facts.matches(shared.only):
                found.append((shared, declared_in, where))
                library.report.uses += [where.at("content"), where.at("when")]
    return found


def check_modifiers(
    declared: Sequence[DeclaredModifier], prompts_bodies: BodyCompiler, report: Report
) -> Iterator[Modifier]:
    for modifier, file, place in declared:
        is_insert = modifier.action == "insert"
        bodies = prompts_bodies.for_text_in(file)
        if is_insert and not modifier.position:
            hint = f'add position{place.equals}"NAME", and put {{{{ slots.NAME }}}} in the template'
            report.error("missing-key", "an insert needs a 'position'", place, hint)
        elif modifier.position is not None and not is_insert:
            message = "'position' applies only to an insert"
            hint = f'remove it, or set action{place.equals}"insert"'
            report.error("misplaced-key", message, place.key("position"), hint)
        if is_insert:  # Inserts are worked out before the slots exist.
            bodies.globals = replace(bodies.globals, slots=None)
        when, flow = bodies.optional_when(modifier.when, place, ALWAYS)
        yield Modifier(
            action=modifier.action,
            content=bodies.template(modifier.content, place.at("content"), flow),
            place=place,
            when=when,
            position=modifier.position and underscored(modifier.position),
        )


def check_slots(
    prompt: str, modifiers: Sequence[Modifier], globals_: Globals, report: Report
) -> None:
    for modifier in modifiers:
        name = modifier.position
        if not name or name in globals_.slots_read:
            continue
        read = f"slots.{name}" if name.isidentifier() else f"slots[{name!r}]"
        place, known = modifier.place.at("position"), sorted(globals_.slots_read)
        if place.keys[0] == "modifiers":
            message = f"no template of '{prompt}' has the slot {name!r}"
            hint = f"add {{{{ {read} }}}} there, or leave it out with 'only'"
            report.error("unknown-slot", message, place, hint)
        else:
            report.error(
                "unknown-slot",
                f"no template of this prompt has the slot {name!r}",
                place,
                suggest(name, known, f"add {{{{ {read} }}}}"),
                *respellings(place, name, closest(name, known), known),
            )
