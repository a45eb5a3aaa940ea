"""Python names for the spec's names, and clashes between them."""

import keyword
import re
import sys

from promptc.base.names import Namespace as Namespace  # noqa: PLC0414
from promptc.ir.identifiers import safe_identifier
from promptc.template.members import template_name

# Jinja reads these as its own words, never as variables.
_JINJA_WORDS = {"true", "false", "none", "True", "False", "None", "not", "self"}
# What a generated package itself has at its top level.
_PACKAGE_MEMBERS = {
    *("prompts", "assets", "providers", "asgi", "configure", "record_feedback"),
    *("Context", "Result", "Message", "Embedded", "Link", "Media", "TYPE_CHECKING"),
    *("PromptError", "ArgumentError", "RenderError", "ServerError", "UsageError"),
}
# Windows cannot have a file of such a name.
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
# Import and distribution names of what a generated package runs or is tested with.
_DEPENDENCIES = """
    mcp mcp_types promptc mcp_promptc anyio annotated_types attr attrs certifi cffi
    click cryptography dotenv greenlet h11 httpcore httpcore2 httptools httpx httpx2
    idna jinja2 jsonschema jsonschema_specifications jwt markupsafe multipart
    opentelemetry opentelemetry_api packaging pathspec pip platformdirs pluggy psycopg
    pycparser pydantic pydantic_core pygments pyjwt pytest python_dotenv
    python_multipart pyyaml referencing rpds rpds_py setuptools sniffio sqlalchemy
    sse_starlette starlette truststore typing_extensions typing_inspection uvicorn
    uvloop watchfiles websockets yaml
"""
# Standard in some supported Python, though perhaps not in this one.
_OTHER_STANDARD = """
    test annotationlib compression profiling aifc asynchat asyncore audioop cgi cgitb
    chunk crypt distutils imghdr imp lib2to3 mailcap msilib nis nntplib ossaudiodev
    pipes smtpd sndhdr spwd sunau telnetlib uu xdrlib
"""


def argument_identifier(name: str) -> str:
    return safe_identifier(template_name(name))


def variable_name(name: str) -> str:
    """How a template reads an argument."""
    spelled = template_name(name)
    return f"{spelled}_" if spelled in _JINJA_WORDS else spelled


def function_name(name: str) -> str:
    identifier = safe_identifier(template_name(name))
    module = identifier.lower()
    is_taken = identifier in _PACKAGE_MEMBERS or keyword.iskeyword(module)
    return f"{identifier}_" if is_taken or _DEVICES.fullmatch(module) else identifier


def versioned_name(name: str, version: str) -> str:
    return f"{template_name(name)}_v{re.sub('[^0-9A-Za-z]', '_', version)}"


def package_name(server: str) -> str:
    return re.sub("[-.]", "_", server)


def package_problem(package: str) -> str | None:
    """Why a package cannot have this name."""
    folded = package.lower()
    if folded == "tests":
        return "would clash with its own tests"
    if folded in _DEPENDENCIES.split():
        return "would shadow a dependency"
    if (
        folded in {n.lower() for n in sys.stdlib_module_names}
        or folded in _OTHER_STANDARD.split()
    ):
        return "would shadow the standard library"
    if package[0].isdigit() or package.endswith("_") or keyword.iskeyword(package):
        return "is not a name that Python can import and install"
    return "is not allowed on Windows" if _DEVICES.fullmatch(package) else None
