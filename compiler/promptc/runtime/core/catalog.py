"""The prompts of a package: finds one by name, loads it on first use and calls it."""

import importlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NotRequired, TypedDict

from .aliases import renamed
from .arguments import is_blank
from .errors import (
    Problem,
    PromptError,
    RenderError,
    UsageError,
    did_you_mean,
    listed,
    quoted,
)
from .feature import Call, Feature, OfferedResource, OfferedTool, by_declared_name
from .guards import DEFAULT_GUARDS
from .installation import OPENAPI, build_digest, pin_build, pinned_checksums, read_asset
from .messages import Result
from .options import Options, library_options, variable_name
from .prompt import Prompt

MAX_UNKNOWN_NAMED = 10


class ServerInfo(TypedDict):
    name: str
    version: str
    title: NotRequired[str]
    description: NotRequired[str]
    instructions: NotRequired[str]
    tools: NotRequired[bool]
    page_size: NotRequired[int]
    max_input_length: NotRequired[int]


class Versions(TypedDict):
    """A prompt's functions by exact version, and what its other pins resolve to."""

    functions: dict[str, str]
    pins: dict[str, str]
    default: NotRequired[str]


class Index(TypedDict):
    """The content of `catalog.json`."""

    server: ServerInfo
    prompts: dict[str, Versions]
    # Listed names of older versions, with the prompt and version that each means.
    aliases: dict[str, list[str]]
    # The present name for each old name of a prompt.
    renamed: NotRequired[dict[str, str]]
    # For the package's own code. Apart from `prompts`, so that no route finds them.
    internal: NotRequired[dict[str, Versions]]


class Entry:
    """A loaded version of a prompt."""

    def __init__(self, prompt: Prompt, function: Callable[..., Result]) -> None:
        self.prompt = prompt
        self.function = function
        # For a prompt with `like_jinja`: what reads its values, and the bare function.
        self.read: Callable[[Mapping[str, object], bool], Mapping[str, object]] | None
        self.call: Callable[..., Result]
        self.read, self.call = getattr(function, "like_jinja", (None, function))
        # The arguments come first, in order. What follows is for features, and has
        # underscores appended where an argument took its name.
        code = getattr(self.call, "__wrapped__", self.call).__code__
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self.parameters = {a.name: p for a, p in zip(prompt.arguments, parameters)}
        self.keywords = {p.rstrip("_"): p for p in parameters[len(prompt.arguments) :]}


class Catalog:
    """Options are held by the features, so a process has one set of them."""

    def __init__(
        self,
        module: str,
        file: str,
        features: Sequence[Feature] = (),
        package: str = "",
    ) -> None:
        self.import_name = module.rpartition(".")[0]
        self.folder = os.path.dirname(file)
        self.package = package or os.path.basename(self.folder)
        self.features = {feature.name: feature for feature in features}
        for feature in features:
            feature.package = self.package
            feature.find_prompt = lambda name: self.find(name).prompt
        self._entries: dict[str, Entry] = {}
        self._internal_entries: dict[str, Entry] = {}

    def read(self, name: str) -> bytes:
        with open(os.path.join(self.folder, name), "rb") as file:
            return file.read()

    @cached_property
    def index(self) -> Index:
        index: Index = json.loads(self.read("catalog.json"))
        return index

    @cached_property
    def listing_json(self) -> bytes:
        """The prompts as the newest revision lists them. Most servers never parse it."""
        return self.read("listing.json").replace(b"\r", b"").replace(b"\n", b"")

    @cached_property
    def listing(self) -> dict[str, dict[str, Any]]:
        """The same by name."""
        return {listed["name"]: listed for listed in json.loads(self.listing_json)}

    @property
    def max_input_length(self) -> int:
        """The largest of any prompt, from which the transports take their limits."""
        usual = DEFAULT_GUARDS.max_input_length
        return self.index["server"].get("max_input_length", usual)

    @cached_property
    def openapi(self) -> bytes:
        from pathlib import Path  # slow to import, and only `--rest` asks

        return read_asset(Path(self.folder, OPENAPI))

    @cached_property
    def digest(self) -> str:
        """Tells the pinned build from any other."""
        return build_digest(pinned_checksums())

    @cached_property
    def all_prompts(self) -> dict[str, Versions]:
        """The internal ones too, so never for a client."""
        return self.index["prompts"] | self.index.get("internal", {})

    def pin(self) -> None:
        """Serve only the build that is installed now, whatever replaces it."""
        pin_build(self.import_name, self.folder)

    def start(self, options: Options) -> None:
        """Apply the options, or raise `UsageError`."""
        if "context" not in self.features:
            by_declared_name("--context", options.context, ())
            by_declared_name("--context", options.python_context, ())
        if "resources" not in self.features:
            by_declared_name("--root", options.roots, ())
        if options.skills and "skills" not in self.features:
            raise UsageError(
                "--skills: this package holds no skills. Set skills = true in [server],"
                " or build it with `promptc build --skills`."
            )
        for feature in self.features.values():
            feature.start(options)

    def configure(self, given: Options) -> None:
        """Start as a library: with the environment's options, and `given` on top."""
        options = library_options(variable_name(self.package))
        self.start(
            given._replace(
                context=options.context,
                python_context=given.context,
                roots={**options.roots, **given.roots},
                subject=given.subject or options.subject,
                store=given.store or options.store,
            )
        )

    def stop(self) -> None:
        for feature in self.features.values():
            feature.stop()

    def tools(self) -> list[OfferedTool]:
        return [tool for feature in self.features.values() for tool in feature.tools()]

    def resources(self) -> list[OfferedResource]:
        return [r for feature in self.features.values() for r in feature.resources()]

    def resource_at(self, uri: str) -> OfferedResource | None:
        for feature in self.features.values():
            if resource := feature.resource_at(uri):
                return resource
        return None

    def present_name(self, name: str) -> str:
        """The same name, unless that is an old one."""
        return self.index.get("renamed", {}).get(name, name)

    def find(
        self, name: str, version: object = None, *, internal: bool = False
    ) -> Entry:
        """The prompt `name` or `name@pin`. `version` is a pin given separately.

        Unless `internal` is set, an internal prompt is like one that does not exist.
        """
        if version is None and (entry := self._entries.get(name)):
            return entry
        bare, *pins = self.index["aliases"].get(name) or name.split("@", 1)
        known = self.all_prompts if internal else self.index["prompts"]
        if (present := self.present_name(bare)) in known:
            bare = present
        versions = known.get(bare)
        if versions is None:
            hint = did_you_mean(bare, known)
            raise PromptError(f"There is no prompt {quoted(bare)}.{hint}")
        if not is_blank(version):
            pins.append(str(version))
        exact = _resolve(bare, versions, pins[0] if pins else None)
        others = [_resolve(bare, versions, pin) for pin in pins[1:]]
        if others and others != [exact]:
            raise PromptError(
                f"The name pins version {exact} of '{bare}', but the request also"
                f" asks for {others[0]}."
            )
        is_public = bare in self.index["prompts"]
        entries = self._entries if is_public else self._internal_entries
        key = f"{bare}@{exact}" if pins else name
        if key not in entries:
            entries[key] = self._load(versions["functions"][exact])
        return entries[key]

    def _load(self, function: str) -> Entry:
        module = importlib.import_module(
            f"{self.import_name}.prompts.{function.lower()}"
        )
        return Entry(module._PROMPT, getattr(module, function))

    def render(self, entry: Entry, call: Call) -> Result:
        """Call a prompt with the arguments as a client sent them."""
        given, parameters, is_typed = call.arguments, entry.parameters, call.is_typed
        unknown: Sequence[str] = ()
        for name in given:
            if name not in parameters and (parameters or is_typed):
                given = renamed(given, entry.prompt.aliases)
                unknown = _unknown_arguments(entry, given, is_typed)
                break
        if entry.read and not unknown:
            given = entry.read(given, is_typed)
        values = {}
        for argument in entry.prompt.arguments:
            value = given.get(name := argument.name)
            values[parameters[name]] = (
                value if is_typed else argument.from_client(value)
            )
        if unknown:
            raise entry.prompt.complaint([*values.values()], unknown)
        if call.meta:
            self._refuse_stray_meta(entry, call.meta)
        for feature in self.features.values():
            for keyword, value in feature.keywords(call).items():
                if keyword in entry.keywords:
                    values[entry.keywords[keyword]] = value
        try:
            return entry.call(**values)
        except PromptError:
            raise
        except (ArithmeticError, ValueError) as error:
            # Such as a division by zero, on which Jinja would fail too.
            raise RenderError(
                f"'{entry.prompt.name}' cannot be rendered with these arguments:"
                f" {str(error)[:200]}."
            ) from error

    def _refuse_stray_meta(self, entry: Entry, meta: Mapping[str, object]) -> None:
        if meta.get("promptc/context") and "context" not in self.features:
            raise PromptError("This server declares no context.")
        if meta.get("promptc/variant") and "variant" not in entry.keywords:
            raise PromptError(f"'{entry.prompt.name}' has no variants.")


def _resolve(name: str, versions: Versions, pin: str | None) -> str:
    if pin is None:
        exact = versions.get("default")
        problem = f"'{name}' has no current version."
    else:
        pin = pin.strip()
        exact = pin if pin in versions["functions"] else versions["pins"].get(pin)
        problem = f"'{name}' has no version {quoted(pin)}."
    if exact is None:
        known = [f"{name}@{p}" for p in (*versions["functions"], *versions["pins"])]
        raise PromptError(f"{problem} You can ask for {listed(known)}.")
    return exact


def _unknown_arguments(
    entry: Entry, given: Mapping[str, object], is_typed: bool
) -> list[Problem]:
    names = entry.parameters
    unknown = [
        n for n, v in given.items() if n not in names and (is_typed or not is_blank(v))
    ]
    return [
        Problem.at(
            f"arguments.{name}",
            f"There is no argument {quoted(name)}.{did_you_mean(name, names, 0)}",
        )
        for name in unknown[:MAX_UNKNOWN_NAMED]
    ]
