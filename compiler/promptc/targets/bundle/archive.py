"""The archive itself."""

import io
import tomllib
import zipfile
from collections.abc import Mapping

import tomli_w

from promptc.ir.server import ServerHead
from promptc.targets.bundle.manifest import ENTRY_POINT, emit_manifest
from promptc.targets.python.literals import header
from promptc.targets.python.names import package_name

_LAUNCHER = '''\
"""Starts the server from this folder, whether or not it is installed."""

import os
import runpy
import sys

sys.path[0] = os.path.join(os.path.dirname(os.path.abspath(__file__)), "src")
runpy.run_module("{}", run_name="__main__", alter_sys=True)
'''
_NEEDED = ("name", "version", "requires-python", "dependencies")


def emit_bundle(server: ServerHead, package: Mapping[str, bytes]) -> bytes:
    files = {path: data for path, data in package.items() if path.startswith("src/")}
    # With extras or a build, uv would need the network even where the server does not.
    project = tomllib.loads(package["pyproject.toml"].decode())["project"]
    needed = {"project": {key: project[key] for key in _NEEDED}}
    files["pyproject.toml"] = tomli_w.dumps(needed).encode()
    launcher = _LAUNCHER.format(package_name(server.name))
    files[ENTRY_POINT] = f"{header()}\n{launcher}".encode()
    files["manifest.json"] = emit_manifest(server)
    buffer = io.BytesIO()
    # Not compressed, as the bytes would then depend on the machine's zlib.
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            member = zipfile.ZipInfo(path)
            member.create_system, member.external_attr = 3, 0o100644 << 16
            archive.writestr(member, files[path])
    return buffer.getvalue()
