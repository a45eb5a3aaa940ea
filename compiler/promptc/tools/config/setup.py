"""A client's entries for some servers, with what its user should know about them."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from promptc.base.failure import Failure, WrongCall
from promptc.base.files import is_utf8
from promptc.ir.server import Server
from promptc.runtime.core.catalog import Catalog
from promptc.runtime.core.errors import UsageError, listed
from promptc.runtime.core.feature import by_declared_name
from promptc.runtime.core.options import Options
from promptc.runtime.experiments.feature import OFF
from promptc.runtime.experiments.location import parse_store
from promptc.runtime.transports.http.settings import is_secure_url, token_variable
from promptc.targets.python.names import package_name, variable_prefix
from promptc.tools.config.limitations import find_limitations
from promptc.tools.config.paths import Paths
from promptc.tools.config.table import Client, Entry
from promptc.workspace.loading import load

_VARIABLES = ("${", "{env:")


@dataclass(frozen=True)
class Local:
    """The client starts the server: from its folder under `out`, or as installed."""

    out: Path
    installed: bool
    options: Options


@dataclass(frozen=True)
class Remote:
    url: str
    token: bool


@dataclass
class Setup:
    client: Client
    # Whether the entries are to be committed, and so must hold in any clone.
    portable: bool = False
    entries: dict[str, Entry] = field(default_factory=dict)
    inputs: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def file(self) -> str:
        return (self.portable and self.client.project_file) or self.client.file

    def add(self, server: Server, target: Local | Remote) -> None:
        with load(server) as loaded:
            limitations = find_limitations(self.client, server, loaded.catalog)
            if isinstance(target, Local):
                _check_context(server, loaded.catalog, target.options)
        for limitation in limitations:
            self._note(
                server,
                f"{self.client.title} {limitation.problem}: {', '.join(limitation.prompts)}.",
            )
        hidden = any(limitation.hides for limitation in limitations)
        if not hidden:
            self._note(server, f"{self.client.title} can show every prompt.")
        needs_tools = hidden and not (server.tools or self.client.gets_tools)
        if hidden and not needs_tools:
            self._note(server, "The model can get those with the tool get_prompt.")
        self.entries[server.name] = (
            self._local(server, target, needs_tools)
            if isinstance(target, Local)
            else self._remote(server, target, needs_tools)
        )

    def _note(self, server: Server, text: str) -> None:
        self.notes.append(f"{server.name}: {text}")

    def _remote(self, server: Server, target: Remote, needs_tools: bool) -> Entry:
        client = self.client
        if client.instead_of_url:
            raise WrongCall(
                f"{client.title}'s file takes no URL: {client.instead_of_url}"
            )
        if needs_tools:
            self._note(server, "Run it with --tools, so that the model can get those.")
        if not is_secure_url(target.url):
            self._note(server, "Without https, tokens and arguments travel in clear.")
        variable = token_variable(variable_prefix(server.name))
        if target.token and client.asks_for_token:
            secret = {"id": variable, "description": f"The token of {server.name}"}
            self.inputs.append({"type": "promptString", **secret, "password": True})
            self._note(server, f"{client.title} asks for the token once, and keeps it.")
        elif target.token and client.reads_token:
            self._note(server, f"Set {variable} in the environment of {client.title}.")
        elif target.token and self.portable:
            raise WrongCall(
                f"{client.title}'s file would hold the token, so it must not be committed"
            )
        elif target.token:
            self._note(server, "Replace TOKEN, and keep that file to yourself.")
        return client.remote_entry(target.url, variable if target.token else None)

    def _local(self, server: Server, target: Local, needs_tools: bool) -> Entry:
        paths = Paths(self.client, self.portable)
        store, extras = _store(server, target.options.store, paths)
        roots = self._roots(server, target.options, paths)
        options = target.options._replace(roots=roots, store=store)
        if needs_tools:
            options = options._replace(tools=True)
            self._note(
                server, "The entry has --tools, so that the model can get those."
            )
        if target.installed:
            program, arguments = server.name, []
        else:
            project = (target.out / package_name(server.name)).resolve()
            if not (project / "pyproject.toml").is_file():
                self._note(server, f"{project} is not built yet. Run `promptc build`.")
            program = "uvx"
            arguments = ["--from", paths.name(project) + extras, server.name]
        if self.portable:
            commit = "" if target.installed else f"Commit {target.out}/ too. "
            self._note(server, f"{commit}A colleague needs {program} on their PATH.")
        else:
            program = self._program(server, program)
        if self.client.advice:
            self._note(server, self.client.advice)
        command = paths.command(program, [*arguments, *_flags(options)])
        for word in command:
            if not is_utf8(word):
                raise Failure(f"{word} is not UTF-8, as a client's file must be")
        return self.client.local_entry(command)

    def _program(self, server: Server, name: str) -> str:
        """The program's whole path, as desktop apps do not get the shell's PATH."""
        if found := shutil.which(name):
            return os.path.abspath(found)
        self._note(server, f"{name} is not on PATH. Install it, then run this again.")
        return name

    def _roots(self, server: Server, options: Options, paths: Paths) -> dict[str, str]:
        declared = server.roots
        try:
            given = by_declared_name("--root", options.roots, declared)
        except UsageError as error:
            raise WrongCall(f"{server.name}: {error}") from None
        if missing := [f"--root {name}=DIR" for name in declared if name not in given]:
            self._note(server, f"To serve its files, add {listed(missing, 'and')}.")
        return {name: _anchored(str(folder), paths) for name, folder in given.items()}


def _store(server: Server, given: str | None, paths: Paths) -> tuple[str | None, str]:
    """The store as an entry must name it, and the package's extra that it needs."""
    if not server.has_variants:
        return None, ""
    if given is None or given == OFF or given.startswith(_VARIABLES):
        return given, ""
    location = parse_store(given)
    if isinstance(location, Path):
        return f"sqlite:///{paths.name(location)}", ""
    url = urlsplit(given)
    if url.password or "password=" in url.query:
        raise WrongCall(
            "other users could read a password in the entry's command line; leave it"
            " out of --store, and give it in ~/.pgpass or PGPASSWORD"
        )
    return given, "[postgres]"


def _anchored(folder: str, paths: Paths) -> str:
    """A variable is the client's to fill in."""
    if folder.startswith(_VARIABLES):
        return folder
    path = Path(os.path.expanduser(folder)).resolve()
    if not path.is_dir():
        raise WrongCall(f"--root names {path}, which is not a folder")
    return paths.name(path)


def _check_context(server: Server, catalog: Catalog, options: Options) -> None:
    """Refuse here what would make the server fail where the client hides the error."""
    try:
        if context := catalog.features.get("context"):
            context.start(options)
        else:
            by_declared_name("--context", options.context, ())
    except UsageError as error:
        raise WrongCall(f"{server.name}: {error}") from None


def _flags(options: Options) -> Sequence[str]:
    # With `=`, as a value may start with a dash.
    return [
        *(f"--context={name}={value}" for name, value in options.context.items()),
        *(f"--root={name}={folder}" for name, folder in options.roots.items()),
        *(f"--{n}={v}" for n in ("subject", "store") if (v := getattr(options, n))),
        *(f"--{name}" for name in ("tools", "flatten") if getattr(options, name)),
    ]
