"""A whole server."""

from promptc.base.diagnostics import Place, Report
from promptc.base.progress import Progress
from promptc.check.escapes import check_escapes
from promptc.check.library import Library
from promptc.check.names import Namespace, package_name, package_problem
from promptc.check.prompts import check_prompt
from promptc.check.resources import check_resources
from promptc.check.versions import group_versions
from promptc.ir.server import Server
from promptc.spec import models
from promptc.spec.discovery import Project, ServerFiles


def check_servers(
    project: Project, report: Report, progress: Progress
) -> tuple[Server, ...]:
    """The servers of a project. They are only sound if no error was reported."""
    servers = tuple(
        _check_server(project, files, report, progress) for files in project.servers
    )
    packages = Namespace("server", report)
    for server in servers:
        packages.claim(server.name, server.place.at("name"), server.package)
    return servers


def _check_server(
    project: Project, files: ServerFiles, report: Report, progress: Progress
) -> Server:
    first = files.files[0]
    model = first.spec.server or models.Server(name="prompts")
    place = first.place.at("server")
    _check_packaging(model, place, report)
    for file in files.files:
        check_escapes(file, report)
    library = Library(project, files, report)
    resources, are_sound = check_resources(library)
    entries = [
        (prompt, file, file.place.at("prompts", index))
        for file in files.files
        for index, prompt in enumerate(file.spec.prompts)
        # An entry that is no table has been reported, and could only clash.
        if ("prompts", index) not in file.damaged
    ]
    prompts = [
        check_prompt(*entry, library, resources if are_sound else None)
        for entry in progress(entries, len(entries), "Checking")
    ]
    if not prompts and not resources and not report.error_count:
        message, hint = "this server has no prompts", "add a [[prompts]] entry"
        report.warn("suspicious", message, place, hint)
    return Server(
        name=model.name,
        package=package_name(model.name),
        version=model.version,
        title=model.title,
        description=model.description,
        instructions=model.instructions,
        tools=model.tools,
        page_size=model.page_size,
        dependencies=tuple(model.dependencies),
        place=place,
        folder=files.folder,
        source=library.relative(first.path),
        families=group_versions(prompts, model.list_versions, report),
        context=library.context,
        resources=resources,
        guards=library.guards,
    )


def _check_packaging(model: models.Server, place: Place, report: Report) -> None:
    from packaging.version import InvalidVersion, Version

    package = package_name(model.name)
    if problem := package_problem(package):
        hint = f"choose another name, such as 'my-{model.name.strip('_.-')}-prompts'"
        message = f"the package '{package}' {problem}"
        report.error("invalid-name", message, place.at("name"), hint)
    try:
        Version(model.version)
    except InvalidVersion:
        message = f"a Python package cannot have the version {model.version!r}"
        hint = "write one such as 1.2.0 or 1.2.0-rc.1"
        report.error("invalid-version", message, place.at("version"), hint)
    for index, text in enumerate(model.dependencies):
        from packaging.requirements import InvalidRequirement, Requirement

        try:
            Requirement(text)
        except InvalidRequirement:
            where, hint = (
                place.at("dependencies", index),
                "write one such as 'httpx>=0.28'",
            )
            report.error("invalid-value", f"{text!r} is not a requirement", where, hint)
