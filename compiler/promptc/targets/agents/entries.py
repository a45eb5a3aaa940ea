"""One prompt as one target's files. An entry is plain data, so a cache can keep it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypedDict

import tomli_w

from promptc.ir.server import Argument, Family, Prompt, ServerHead
from promptc.runtime.core.content import NO_MODEL
from promptc.runtime.core.phrases import Deny
from promptc.targets.agents import formats, instructions
from promptc.targets.agents.formats import Format
from promptc.targets.agents.front_matter import front_matter, in_standard_shape
from promptc.targets.agents.placeholders import native
from promptc.targets.agents.plain import VALUE, Plain, plain
from promptc.targets.agents.runtime import runtime_file
from promptc.targets.agents.script import Script, emit_script

# Of the Agent Skills standard.
_LONGEST = {"description": 1024, "compatibility": 500}
_EDITOR_VARIABLE = re.compile(r"\$\{(?:select|file|workspaceFolder)\w*\}")


class Entry(TypedDict):
    name: str
    # The prompt's present name, if this is its copy under an old one.
    alias_of: str
    keys: Mapping[str, object]
    # By path in the target's folder. There are none if the prompt is left out.
    files: dict[str, str | bytes]
    executable: list[str]
    # With a script: the path of the runtime's file, then what is imported from it.
    runtime: list[str]
    # Whether its script uses context, a root, a provider or a secret list of phrases.
    needs_server: bool
    # What is not carried, each as a topic and a detail.
    notes: list[tuple[str, str]]
    # Why it cannot be exported, each as a code, a message and a hint.
    errors: list[tuple[str, str, str]]


def emit_entry(head: ServerHead, family: Family, format: Format) -> Entry:
    """A rule or a subagent has yet to get its file, from `write_standing`."""
    entry = Entry(
        name=format.name_of(family.name),
        alias_of="",
        keys={},
        files={},
        executable=[],
        runtime=[],
        needs_server=False,
        notes=[],
        errors=[],
    )
    if family.shown.internal or family.kind != format.kind:
        return entry
    if family.default is None:
        entry["notes"].append(("Left out, as no version is current", ""))
        return entry
    if family.kind == "prompt":
        _Writer(head, family.default, format, entry).write()
    if others := [p.version for p in family.versions if p is not family.default]:
        topic = "Only the current version is exported, and not"
        entry["notes"].append((topic, ", ".join(others)))
    return entry


def under_old_names(family: Family, format: Format) -> Iterator[Family]:
    """A client knows a name only by its file, so each alias gets a copy of the prompt."""
    prompt, taken = family.default, {format.name_of(family.name).lower()}
    if prompt is None or family.kind == "rule":
        return
    # The model is to pick the present name.
    flag = "disable-model-invocation"
    keys = {flag: True} if family.kind == "prompt" and flag in format.keys else {}
    skill = replace(prompt.skill, front_matter={**prompt.skill.front_matter, **keys})
    notice = f"use {format.name_of(family.name)}, its new name"
    for old in family.aliases:
        if (name := format.name_of(old).lower()) not in taken:
            taken.add(name)
            deprecated = prompt.deprecated or notice
            copy = replace(
                prompt,
                name=old,
                aliases=(),
                title=None,
                deprecated=deprecated,
                skill=skill,
            )
            yield replace(family, name=old, versions=(copy,), default=copy)


def files_of(entry: Entry) -> dict[str, bytes]:
    files = {
        path: data.encode() if isinstance(data, str) else data
        for path, data in entry["files"].items()
    }
    if entry["runtime"]:
        path, *imports = entry["runtime"]
        files[path], _ = runtime_file(*imports)
    return files


class _Writer:
    def __init__(
        self, head: ServerHead, prompt: Prompt, format: Format, entry: Entry
    ) -> None:
        self.head, self.format, self.entry = head, format, entry
        self.prompt = self._without_variants(prompt)
        self.is_trusted = prompt.skill.written_for in format.trusts
        self.support = format.support.format(entry["name"])
        # Where the model finds those files. A client tells it a skill's own folder.
        self.support_path = "" if format.is_skill else f"{format.folder}/{self.support}"
        self.keys = dict(prompt.skill.front_matter)

    def note(self, topic: str, *details: str) -> None:
        self.entry["notes"].append((topic, ", ".join(dict.fromkeys(details))))

    def write(self) -> None:
        prompt, entry, format = self.prompt, self.entry, self.format
        for file in prompt.skill.files:
            entry["files"][self.support + file.path] = file.data
            entry["executable"] += [self.support + file.path] * file.can_run
        body = self._body()
        if prompt.skill.files and self.support_path:
            body = f"The files named below are in `{self.support_path}`.\n\n{body}"
        keys = entry["keys"] = self._keys()
        if format is formats.GEMINI:
            keys = {"description": keys["description"], "prompt": body}
            # In TOML's strings of several lines, `\r\n` would become `\n`.
            text = tomli_w.dumps(keys, multiline_strings="\r" not in body)
        else:
            text = f"{front_matter(keys)}\n{body}"
        entry["files"][format.main.format(entry["name"])] = text
        is_copilots = (
            format is formats.COPILOT and prompt.skill.written_for == "copilot"
        )
        if is_copilots and (unfilled := _EDITOR_VARIABLE.findall(body)):
            self.note("A skill gets none of the editor's variables", *unfilled)
        self._note_omissions()

    def _without_variants(self, prompt: Prompt) -> Prompt:
        if not prompt.variants:
            return prompt
        variant = max(prompt.variants, key=lambda variant: variant.weight)
        topic = "A file runs no experiment, and has the variant of greatest weight"
        self.note(topic, variant.name)
        body = variant.body or prompt.body
        return replace(
            prompt, variants=(), body=body, model=variant.model, tools=variant.tools
        )

    def _body(self) -> str:
        prompt = self.prompt
        defaults = [a.name for a in prompt.arguments if a.default is not None]
        text = plain(prompt)
        # No client's placeholder has a default.
        is_native = self.is_trusted or not defaults
        if text and is_native and (own := native(text, prompt, self.format)):
            self._note_unchecked(text)
            if defaults:
                self.note("The client fills in no default", *defaults)
            self.keys |= own.keys
            if own.keys.get("arguments"):
                self.note("Arguments go by position, so quote a value of several words")
            return own.body
        # With that key, Claude Code would fill in `$name`.
        self.keys.pop("arguments", None)
        if text and instructions.can_be_filled_in(text):
            self._note_unchecked(text)
            if text.has_values and self.format in (formats.CLAUDE, formats.GEMINI):
                self.note("The model fills in the values, as the client could not")
            body = instructions.to_fill_in(text)
            return body if self.is_trusted else self._with_directives_inert(body)
        script = self._script()
        return self._with_directives_inert(
            instructions.to_run(script, prompt.arguments, self.support_path)
        )

    def _with_directives_inert(self, body: str) -> str:
        """No escape holds in every client, but none looks into another file."""
        if not (found := self.format.directives.findall(body)):
            return body
        taken = {
            file.path.lower().partition("/")[0] for file in self.prompt.skill.files
        }
        name = "prompt.md"
        while name in taken:
            name = f"_{name}"
        self.entry["files"][self.support + name] = body
        topic = "The text is in a file of its own, or a client would act on it"
        self.note(topic, *[*dict.fromkeys(found)][:3])
        if self.format is formats.GEMINI:
            # What is attached stays text, unless the command also has `{{args}}`.
            return f"@{{{self.support_path}{name}}}"
        return instructions.to_read(
            self.support_path + name, is_relative=not self.support_path
        )

    def _script(self) -> Script:
        prompt, entry = self.prompt, self.entry
        script = emit_script(self.head, prompt)
        for path in (file.path for file in prompt.skill.files):
            if re.match(r"(?i)scripts($|/render\.py(/|$)|/_prompt(/|$))", path):
                message = f"the supporting file {path!r} is where its script must go"
                entry["errors"].append(("name-clash", message, "rename that file"))
        entry["files"] |= {self.support + p: d for p, d in script.files.items()}
        entry["runtime"] = [self.support + script.runtime, *script.imports]
        entry["needs_server"] = bool(
            script.context
            or script.has_provider
            or script.roots
            or prompt.guards.deny_output
        )
        if script.requirements:
            self.note("The script needs uv, for its packages", *script.requirements)
        if script.has_provider:
            self.note(
                "Whoever gets the script can read all of a provider's or a filter's file"
            )
        if prompt.guards.deny_output:
            self.note("Whoever gets the script can read the phrases of deny_output")
        if script.context:
            topic = "The script takes context from <PACKAGE>_CONTEXT_<NAME>"
            self.note(topic, *script.context)
        if script.roots:
            self.note("The model gives the script the folder of a root", *script.roots)
        if script.media:
            self.note("The model is told to read images, sounds and other binary files")
        if images := [a.name for a in prompt.arguments if a.holds_images]:
            self.note(
                "The script prints no image or document that is an argument", *images
            )
        if any(m.kind == "link" for m in prompt.all_messages):
            self.note("A link can be followed only where the server is connected")
        if self.is_trusted:
            self.note("A script prints the text, so the client acts on no directive")
        return script

    def _note_unchecked(self, text: Plain) -> None:
        guards = self.prompt.guards
        literal = re.sub(VALUE, "\ufffd", text.text)
        if guards.deny_output and Deny(*guards.deny_output).objection(literal):
            message = "this prompt's own text has a phrase of 'deny_output'"
            self.entry["errors"].append(("invalid-value", message, "take it out"))
        ruled = [a.name for a in text.arguments if _has_rules(a)]
        if text.arguments and (ruled or guards.deny_input or guards.deny_output):
            self.note("Nothing checks types, rules and guards in a plain text", *ruled)

    def _keys(self) -> dict[str, object]:
        prompt, format = self.prompt, self.format
        keys: dict[str, object] = {"name": self.entry["name"]}
        keys["description"] = description_of(prompt)
        # A client ignores what it does not know, while the standard refuses it.
        takes_all = self.is_trusted and format is formats.CLAUDE
        unknown = [key for key in self.keys if not (takes_all or key in format.keys)]
        if unknown:
            self.note(
                "Front matter that the target does not know is left out", *unknown
            )
        for key, value in self.keys.items():
            if key in unknown:
                continue
            shaped = in_standard_shape(key, value)
            if shaped is None and value is not None:
                self.note("Front matter that the standard forbids is left out", key)
            elif shaped not in ("", [], {}):
                keys[key] = shaped
        is_standard = format.is_skill and format is not formats.CLAUDE
        for key, most in _LONGEST.items() if is_standard else ():
            if len(text := str(keys.get(key, ""))) > most:
                self.note(f"The {key} is cut to {most:,} characters")
                keys[key] = f"{text[: most - 1]}…"
        return keys

    def _note_omissions(self) -> None:
        prompt = self.prompt
        if self.entry["name"] != prompt.name:
            self.note("The name is changed to fit", self.entry["name"])
        if lost := [*unsupported_keys(prompt, self.entry["keys"])]:
            self.note("These keys have no place", *lost)
        if any(m.role != "user" for m in prompt.all_messages):
            self.note("All messages become one of the user, with labels for turns")
        if prompt.skill.written_for not in (None, "skills", *self.format.trusts):
            topic = "Directives stay text, as they are written for another client"
            self.note(topic, prompt.skill.written_for or "")


def description_of(prompt: Prompt) -> str:
    text = (prompt.description or "").strip() or (prompt.title or "").strip()
    notice = f": {prompt.deprecated}" if isinstance(prompt.deprecated, str) else ""
    return f"(Deprecated{notice}) " * bool(prompt.deprecated) + (text or prompt.name)


def _has_rules(argument: Argument) -> bool:
    rules = argument.options.keys() - {"required", "default", "suggest"}
    return bool(argument.type != "string" or rules or argument.pattern or argument.deny)


def unsupported_keys(prompt: Prompt, kept: Mapping[str, object]) -> Iterator[str]:
    if any(
        m != NO_MODEL for m in [prompt.model, *(c.model for c in prompt.conditions)]
    ):
        yield "model"
    if prompt.all_tools:
        yield "tools"
    if any(message.cache for body in prompt.bodies for message in body.messages):
        yield "cache"
    if prompt.output and not prompt.output_schema:
        yield "output"
    if prompt.metadata:
        yield "metadata"
    if prompt.title and "title" not in kept and prompt.title != kept["description"]:
        yield "title"
