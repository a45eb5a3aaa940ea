"""From checked servers to each target's files."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from promptc.base.diagnostics import Report
from promptc.base.failure import Failure
from promptc.base.printing import summary
from promptc.base.progress import Progress
from promptc.base.selectors import Selectable
from promptc.output.tree import Tree
from promptc.targets.agents import plugin
from promptc.targets.agents.entries import Entry, files_of
from promptc.targets.agents.formats import CLAUDE, FORMATS, Format
from promptc.workspace.choosing import SELECTING, selectable
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import Ahead, CheckedServer
from promptc.workspace.skills import checked_entries, exporting

# Each target's folders in the project's root.
FOLDERS = {name: [each.folder for each in places] for name, places in FORMATS.items()}
FOLDERS |= {"plugin": [plugin.PLUGINS], "mcpb": [""]}
# 0.2.0 wrote prompt files there, which the next export removes.
FOLDERS["copilot"].append(".github/prompts")

NOUNS = {"prompt": "prompt", "rule": "rule", "agent": "subagent"}
# By target and then by server, the selectors. With none, all is exported.
Wishes = Mapping[str, Mapping[str, Sequence[str]]]


@dataclass
class Export:
    """One server for one folder of a target."""

    target: str
    server: CheckedServer
    # It has yet to get its manifest.
    tree: Tree
    # How many there are of each kind.
    counts: Counter[str] = field(default_factory=Counter)
    # What is not carried: a topic, and whom it concerns.
    notes: list[tuple[str, str]] = field(default_factory=list)
    only: Sequence[str] = ()


def exportable(server: CheckedServer) -> dict[Selectable, str]:
    """The prompts that are not internal, each with its kind."""
    return {each: kind for each, kind in selectable(server).items() if kind}


def work_for(targets: Sequence[str]) -> Ahead:
    """What `exports` will derive, if the command names targets that are all folders."""
    if not targets or not FORMATS.keys() >= {*targets}:
        return ()
    formats = dict.fromkeys(format for target in targets for format in FORMATS[target])
    return [SELECTING, *map(exporting, formats)]


def exports(analysis: Analysis, wishes: Wishes, progress: Progress) -> list[Export]:
    servers, made, report = analysis.checked, [], Report()
    for target, only in wishes.items():
        chosen = {
            s.head.name: {p.name: k for p, k in selected(s, only[s.head.name]).items()}
            for s in servers
        }
        if target == "mcpb":
            own = [_bundle(server, analysis, progress) for server in servers]
        elif target == "plugin":
            own = [_plugin(server, report, chosen) for server in servers]
        else:
            own = [
                _export(target, server, format, entries)
                for format in FORMATS[target]
                for server, entries in zip(
                    servers, checked_entries(servers, format, report, chosen)
                )
            ]
            rest = FOLDERS[target][len(FORMATS[target]) :]
            own += [Export(target, s, Tree(folder)) for folder in rest for s in servers]
        for export in own[: len(servers)]:
            export.notes += _without_place(export, chosen[export.server.head.name])
        made += [replace(each, only=only[each.server.head.name]) for each in own]
    if report.error_count:
        found = report.diagnostics
        raise Failure(f"{analysis.path} has {summary(found)}", found)
    return made


def selected(server: CheckedServer, only: Sequence[str]) -> dict[Selectable, str]:
    kinds = exportable(server).items()
    return {each: kind for each, kind in kinds if each.matches(only or ["*"])}


def kinds_of(target: str) -> set[str]:
    return {format.kind for format in FORMATS.get(target, [CLAUDE])}


def _without_place(
    export: Export, kinds: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    head, target = export.server.head, export.target
    for name, kind in kinds.items():
        if kind not in kinds_of(target):
            yield f"Left out, as a {NOUNS[kind]} has no place", name
    if head.instructions and target != "mcpb":
        yield "A server's instructions have no place", head.name


def _export(
    target: str, server: CheckedServer, format: Format, entries: Mapping[str, Entry]
) -> Export:
    files: dict[str, bytes] = {}
    executable, notes = set(), []
    for name, entry in entries.items():
        files |= files_of(entry)
        executable.update(entry["executable"])
        for topic, detail in entry["notes"]:
            notes.append((topic, f"{name} ({detail})" if detail else name))
    tree = Tree(format.folder, files, executable=executable)
    own = (entry for entry in entries.values() if not entry["alias_of"])
    counts = Counter(format.kind for entry in own if entry["files"])
    return Export(target, server, tree, counts, notes)


def _plugin(
    server: CheckedServer, report: Report, chosen: Mapping[str, Collection[str]]
) -> Export:
    """A plugin's name goes before those of its skills, so servers may share those."""
    whole = Export("plugin", server, Tree(plugin.PLUGINS))
    files: dict[str, bytes] = {}
    name, executable = plugin.plugin_name(server.head), set[str]()
    for format in FORMATS["plugin"]:
        (entries,) = checked_entries([server], format, report, chosen)
        part = _export("plugin", server, format, entries)
        folder = format.folder.removeprefix(".claude/")
        files |= {f"{folder}/{path}": data for path, data in part.tree.files.items()}
        executable |= {f"{name}/{folder}/{p}" for p in part.tree.executable or ()}
        whole.counts += part.counts
        whole.notes += part.notes
    files = plugin.plugin_files(server.head, files) if files else {}
    named = {f"{name}/{path}": data for path, data in files.items()}
    return replace(whole, tree=Tree(plugin.PLUGINS, named, executable=executable))


def _bundle(server: CheckedServer, analysis: Analysis, progress: Progress) -> Export:
    from promptc.targets.bundle.archive import emit_bundle
    from promptc.tools.build.packages import package

    public = Counter(kind for kind in exportable(server).values() if kind == "prompt")
    built = package(server, analysis.files, progress, for_clients=True)
    files = {f"{server.head.name}.mcpb": emit_bundle(server.head, built.tree.files)}
    return Export("mcpb", server, Tree("", files), public)
