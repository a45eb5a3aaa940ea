"""Every kind of change, and whether it breaks a caller or a deployment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from promptc.base.diagnostics import Place
from promptc.base.words import Piece

BREAKING = {
    "server-removed": "A server is gone.",
    "server-renamed": "The command, the package and its variables have new names.",
    "server-version-lowered": "The server's version is lower, so installers keep the old package.",
    "server-version-too-low": "With `--release`: the version rose less than the changes ask.",
    "tools-removed": "The prompts are no longer offered as tools.",
    "skills-removed": "The prompts are no longer offered as skills.",
    "prompt-removed": "A prompt is gone.",
    "export-removed": "In `ci`: a prompt is still there, but a target that had it no longer does.",
    "shared-removed": "A library no longer has a partial, an argument, a tool or a filter.",
    "alias-removed": "An old name of a prompt or an argument no longer answers.",
    "prompt-unlisted": "No version is current, so the bare name fails.",
    "version-removed": "A version is gone.",
    "label-removed": "A label is gone.",
    "pin-removed": "A pin such as `name@1`, or a listed name of a version, is gone.",
    "text-changed": "A version says something else under the same number.",
    "permissions-changed": "The tools, hooks, scripts, `kind` or `paths` of a version, or behind the bare name, changed.",
    "variant-removed": "A variant is gone, so requests that force it fail.",
    "experiment-restarted": "A version with variants has another first alias, so its subjects are assigned anew.",
    "required-argument-added": "A new value must be given.",
    "argument-removed": "A value is no longer accepted.",
    "argument-reordered": "Arguments have new positions, which some clients go by.",
    "argument-retyped": "A value has another type.",
    "argument-now-required": "A value can no longer be left out.",
    "choices-narrowed": "A choice is gone, or a free value now has choices.",
    "limits-narrowed": "A bound, length, pattern, phrase list or guard refuses more.",
    "default-changed": "Calls that leave a value out get another result.",
    "prompt-now-internal": "A prompt is now internal, so clients cannot get it.",
    "output-removed": "A field of the answer is gone, or all of `output`.",
    "output-retyped": "A field of the answer has another type.",
    "output-now-optional": "A field of the answer may now be missing.",
    "output-widened": "A field of the answer has a new choice, or looser limits.",
    "output-default-changed": "Answers that leave a field out are parsed to another value.",
    "model-tool-added": "The model may call a new tool, which a loop must answer.",
    "resource-removed": "A URI or URI template is gone.",
    "resource-retyped": "A resource has another MIME type.",
    "root-changed": "A resource needs a `--root` that it did not need, or none now.",
}

SAFE = {
    "server-added": "A server is new.",
    "server-id": "The server has another `id`, so its experiments start afresh.",
    "server-version-raised": "The server's version is higher.",
    "tools-added": "The prompts are now offered as tools.",
    "skills-added": "The prompts are now offered as skills.",
    "permissions-added": "A new prompt or version has tools, hooks, scripts, `kind` or `paths` of its own.",
    "skill-changed": "Other supporting files or front matter, or `written_for`, changed.",
    "prompt-added": "A prompt is new.",
    "shared-added": "A library has a new partial, argument, tool or filter.",
    "renamed": "A prompt or an argument has a new name, and its old one is an alias.",
    "alias-added": "Another name answers too.",
    "version-added": "A version is new.",
    "version-deprecated": "A version is deprecated. It still answers.",
    "version-restored": "A version is no longer deprecated.",
    "current-version-changed": "The bare name serves another version.",
    "label-added": "A label is new.",
    "label-moved": "A label means another version.",
    "variant-added": "A variant is new. If it has a weight and other text, that is `text-changed` too.",
    "weights-changed": "Variants have other shares.",
    "optional-argument-added": "A new value may be given.",
    "argument-now-optional": "A value may now be left out.",
    "choices-widened": "A choice is new, or the value is now free.",
    "limits-widened": "A bound, length, pattern, phrase list or guard refuses less.",
    "prompt-now-served": "A prompt is no longer internal.",
    "model-changed": "The model or one of its settings changed.",
    "model-tool-removed": "The model no longer has a tool.",
    "output-added": "A field of the answer is new, or all of `output`.",
    "output-narrowed": "A field of the answer has fewer values, or is now always there.",
    "resource-added": "A URI or URI template is new.",
    "resource-content-changed": "A resource's text, file, template or provider changed.",
    "description-changed": "Text that describes a server, prompt or value changed.",
}


@dataclass(frozen=True)
class Change:
    rule: str
    # What changed, such as `review@1.0.0`.
    subject: str
    message: str
    # In the new specs, if the subject is still there.
    place: Place | None = None
    # The words of each part whose text changed.
    texts: Mapping[str, Sequence[Piece]] = field(default_factory=dict)
    server: str = ""
    # The shared declaration that made it, such as `partial:tone`.
    cause: str = ""
    # Where changes of one cause are told as one, the subject of each.
    reaches: Sequence[str] = ()

    @property
    def is_breaking(self) -> bool:
        return self.rule not in SAFE

    @property
    def allowances(self) -> list[str]:
        """The names by which `--allow` accepts it. The first is the one to advise."""
        prompt = self.subject.partition("@")[0]
        # Only a higher version, or the rule's own name, answers `--release`.
        if self.rule == "server-version-too-low":
            return [self.rule]
        # Whoever accepts a new wording has not accepted new powers.
        if self.rule == "permissions-changed":
            return [f"permissions:{prompt}", self.rule]
        return [self.cause or self.subject, self.subject, prompt, self.rule]
