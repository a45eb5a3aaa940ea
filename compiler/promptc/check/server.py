"""A server: what its prompts share, and then any one of them."""

from collections.abc import Sequence

from promptc.base.diagnostics import Report
from promptc.base.names import Claim
from promptc.base.reads import WatchedList, digest_of, recording
from promptc.check.filters import check_filters
from promptc.check.library import Library, check_bundled
from promptc.check.prompts import check_prompt
from promptc.check.references import declare_shared
from promptc.check.resources import check_resources
from promptc.check.versions import group_versions
from promptc.ir import references
from promptc.ir.server import Family, ServerHead
from promptc.spec import models
from promptc.spec.discovery import Project, ServerFiles, SpecFile
from promptc.template.filters.own import Declared

# A prompt depends on these only as far as it looks into them, and on all other keys.
_WATCHED_KEYS = ("arguments", "tools", "partials", "resources")


class ServerChecker:
    """What it gives is only sound if no error was reported."""

    def __init__(self, project: Project, server: ServerFiles, report: Report) -> None:
        self._reads, first = project.files, server.files[0]
        self._model = model = _head_of(server)
        with recording() as for_settings:
            self._library = library = Library(project, server, report)
            library.filters = check_filters(library)
        self.shared = dict(library.check_declarations())
        with recording() as for_resources:
            found, are_resources_sound = check_resources(library)
        if references.are_wanted():
            declare_shared(library, found)
        declared = [f.digest("resources") for f in library.files if f.spec.resources]
        digest = digest_of((declared, for_resources))
        resources = WatchedList(self._reads, f"{server.name} resources", found, digest)
        library.resources = resources if are_resources_sound else None
        self.bundled: Sequence[Claim] = library.bundled
        check_bundled(self.bundled, report)
        required = (text for h in server.homes for text in _head_of(h).dependencies)
        self.head = ServerHead(
            name=model.name,
            id=model.id,
            version=model.version,
            title=model.title,
            description=model.description,
            instructions=model.instructions,
            tools=model.tools,
            skills=model.skills,
            page_size=model.page_size,
            license=model.license,
            authors=tuple(model.authors),
            repository=model.repository,
            dependencies=tuple(dict.fromkeys(required)),
            place=first.place.at("library" if first.spec.library else "server"),
            folder=server.folder,
            source=library.relative(first.path),
            context=library.context,
            resources=resources,
            guards=library.guards,
            filters=tuple(
                f.filter for f in library.filters.declared if isinstance(f, Declared)
            ),
        )
        settings = [
            file.digest(key)
            for file in server.files
            for key in file.shared_keys
            if key not in (*_WATCHED_KEYS, "libraries")
        ]
        settings += (f.digest("context") for f in library.files if f.spec.context)
        settings += self.head.dependencies
        # Only a library's own prompts depend on its settings.
        self._library_settings = {
            home: self._reads.define(f"{home.name} as a library", _settings_of(home))
            for home in server.homes[1:]
        }
        state = library.complete, are_resources_sound, bool(self.head.filters)
        places = (
            str(project.root),
            str(first.path),
            [home.name for home in server.homes],
        )
        # The digest of all that every prompt depends on.
        self.digest = digest_of((settings, for_settings, state, places))
        fact = "settings" if project.complete else "settings, some unknown"
        self._dependency = self._reads.define(f"{server.name} {fact}", self.digest)

    def family(
        self,
        entries: Sequence[tuple[SpecFile, int]],
        via: Sequence[ServerFiles],
        report: Report,
    ) -> tuple[Family, Sequence[Claim]]:
        """The `[[prompts]]` entries of one name, and the files that they bundle."""
        self._reads.depend_on(
            [self._dependency, *(self._library_settings[h] for h in via)]
        )
        old_names = [old for f, i in entries for old in f.spec.prompts[i].aliases]
        library = self._library.for_prompt(report, via, old_names)
        prompts = [check_prompt(file, index, library) for file, index in entries]
        family = group_versions(prompts, self._model.list_versions, report)
        return family, library.bundled


def _head_of(home: ServerFiles) -> models.Server:
    """On its own, a library is checked and tested as a server."""
    spec = home.files[0].spec
    if spec.library and not spec.server:
        return models.Server.model_construct(**vars(spec.library))
    return spec.server or models.Server(name=home.title)


def _settings_of(library: ServerFiles) -> str:
    keys = ("guards", "model", "modifiers")
    digests = [f.digest(key) for f in library.files for key in keys if key in f.data]
    return digest_of((library.title, _head_of(library).whitespace, digests))
