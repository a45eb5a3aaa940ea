"""The runtime that a script needs, as one file: thirty in each skill would swamp a diff."""

from functools import cache

from promptc.targets.python.literals import header, string
from promptc.targets.python.runtime_files import runtime_for

_LOADER = '''\
"""The parts of promptc's runtime that this prompt needs, as one importable file."""

import sys
from importlib.machinery import ModuleSpec

__path__ = []
SOURCES = {}


class _Importer:
    def find_spec(self, name, path=None, target=None):
        if name.startswith(f"{__name__}."):
            stem = name.removeprefix(f"{__name__}.").replace(".", "/")
            for file in (f"{stem}.py", f"{stem}/__init__.py"):
                if file in SOURCES:
                    is_package = file.endswith("/__init__.py")
                    return ModuleSpec(name, self, origin=file, is_package=is_package)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        file = module.__spec__.origin
        exec(compile(SOURCES[file], file, "exec"), vars(module))  # noqa: S102


sys.meta_path.insert(0, _Importer())
'''


@cache
def runtime_file(*imports: str) -> tuple[bytes, list[str]]:
    """All that these imports reach, and the distributions that it requires."""
    files, requirements = runtime_for(imports)
    sources = (
        f"SOURCES[{string(path)}] = "
        + (repr(text) if "'''" in text else f"r'''{text}'''")
        for path, text in files.items()
    )
    lines = [header(), _LOADER, "# fmt: off", "\n\n".join(sources), ""]
    return "\n".join(lines).encode(), requirements
