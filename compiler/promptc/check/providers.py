"""Checks the signature of a user's function by reading its file, which is never run."""

import ast
import sys
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from promptc.base.diagnostics import Place, Source, SpecError
from promptc.base.files import Files
from promptc.check.library import Library
from promptc.ir.server import Provided
from promptc.ir.types import TypeName
from promptc.spec import models
from promptc.spec.parsing import read_source
from promptc.template.values import advice, suggest

Function = ast.FunctionDef | ast.AsyncFunctionDef
_TYPES: dict[str, TypeName] = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "date": "date",
}
_ALONE = {
    "provider": "only this file is copied; list packages in the server's dependencies",
    "filter": "only this file is copied; list packages in the server's dependencies",
    "check": "only this file is loaded; put what it needs into it, or install that",
}


def check_provider(
    model: models.Resource,
    variables: Sequence[str],
    optional: Collection[str],
    library: Library,
    beside: Path,
    place: Place,
) -> tuple[Provided, list[models.Argument]]:
    """The provider, and a declaration for each variable of the URI."""
    reference = model.provider or ""
    path, source, function = find_function(
        reference, library, beside, place, "provider"
    )
    declared = _parameters(function, source, variables, optional)
    relative = library.relative(path)
    return Provided(function.name, source.text, relative, model.timeout), declared


def find_function(
    reference: str, library: Library, beside: Path, place: Place, noun: str
) -> tuple[Path, Source, Function]:
    """What FILE.py:FUNCTION names. It is a "provider", a "filter" or a "check"."""
    code, (name, _, wanted) = f"invalid-{noun}", reference.rpartition(":")
    if not name.endswith(".py") or not wanted.isidentifier():
        hint = 'write it as "assets/logs.py:recent"'
        raise SpecError(code, f"a {noun} is FILE.py:FUNCTION", place, hint)
    files, path = library.project.files, library.project.resolve(name, beside, place)
    source = read_source(path, files)
    functions = _functions(source, path, files, noun)
    if wanted not in functions:
        message = f"{path.name} defines no function '{wanted}'"
        hint = "define it at the top of the file"
        raise SpecError(code, message, place, *advice(place, wanted, functions, hint))
    return path, source, functions[wanted]


def _at(source: Source, line: int, column: int, length: int = 1) -> Place:
    start = source.line_starts[min(line, len(source.line_starts)) - 1] + column
    return Place(source).inside(start, start + length)


def fault(
    source: Source,
    node: ast.stmt | ast.arg,
    message: str,
    hint: str,
    noun: str = "provider",
) -> SpecError:
    length = len(node.arg) if isinstance(node, ast.arg) else 3
    place = _at(source, node.lineno, node.col_offset, length)
    return SpecError(f"invalid-{noun}", message, place, hint)


def _imports_neighbour(node: ast.AST, path: Path, files: Files) -> bool:
    match node:
        case ast.ImportFrom(level=0, module=str(module)):
            modules = [module]
        case ast.Import(names):
            modules = [alias.name for alias in names]
        case _:
            return isinstance(node, ast.ImportFrom)
    tops = {module.partition(".")[0] for module in modules}
    return any(
        files.kind(path.with_name(f"{top}.py"))
        or files.kind(path.parent / top / "__init__.py")
        for top in tops - {path.stem, *sys.stdlib_module_names}
    )


def _functions(
    source: Source, path: Path, files: Files, noun: str
) -> dict[str, Function]:
    try:
        tree = ast.parse(source.text, feature_version=(3, 11))
        # As an import would: this also heeds a declared encoding, and finds more faults.
        with warnings.catch_warnings(action="ignore"):
            compile(source.text.encode(), "<provider>", "exec", dont_inherit=True)
    except (RecursionError, MemoryError):
        message = "this file nests too deeply for Python"
        raise SpecError("limit", message, Place(source), "simplify it") from None
    except SyntaxError as error:
        place = _at(source, error.lineno or 1, max((error.offset or 1) - 1, 0))
        message = f"invalid Python: {error.msg}"
        raise SpecError("syntax", message, place, f"a {noun} is Python 3.11") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and _imports_neighbour(node, path, files):
            message = f"a {noun} cannot import its neighbours"
            raise fault(source, node, message, _ALONE[noun], noun)
    return {node.name: node for node in tree.body if isinstance(node, Function)}


def _alternatives(annotation: ast.expr | None) -> list[ast.expr]:
    """The members of a union, without `None`."""
    match annotation:
        case None | ast.Constant(None):
            return []
        case ast.BinOp(left, ast.BitOr(), right):
            return _alternatives(left) + _alternatives(right)
        case ast.Subscript(owner, inner) if last_name(owner) == "Optional":
            return _alternatives(inner)
    return [annotation]


def last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]


def _declaration(annotation: ast.expr | None) -> dict[str, Any] | None:
    match _alternatives(annotation):
        case [ast.Subscript(owner, inner)] if last_name(owner) == "Literal":
            nodes = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            values = [getattr(node, "value", None) for node in nodes]
            for kind in (str, int):
                if all(type(value) is kind for value in values):
                    return {"type": _TYPES[kind.__name__], "choices": values}
        case [only] if last_name(only) in _TYPES:
            return {"type": _TYPES[last_name(only)]}
    return None


def with_defaults(signature: ast.arguments) -> list[ast.arg]:
    positional = [*signature.posonlyargs, *signature.args]
    keywords = [p for p, d in zip(signature.kwonlyargs, signature.kw_defaults) if d]
    return positional[len(positional) - len(signature.defaults) :] + keywords


def _parameters(
    function: Function,
    source: Source,
    variables: Sequence[str],
    optional: Collection[str],
) -> list[models.Argument]:
    returns = {ast.unparse(member) for member in _alternatives(function.returns)}
    is_nullable = function.returns is None or "None" in ast.unparse(function.returns)
    if is_nullable or not returns <= {"str", "bytes"}:
        message = f"{function.name}() must be declared to return str or bytes"
        raise fault(
            source, function, message, "return text, and declare it with -> str"
        )
    signature, defaulted = function.args, with_defaults(function.args)
    by_name = {p.arg: p for p in (*signature.args, *signature.kwonlyargs)}
    for parameter in (*signature.posonlyargs, *by_name.values()):
        is_filled = parameter.arg in variables and parameter.arg in by_name
        if parameter not in defaulted and (not is_filled or parameter.arg in optional):
            problem = "may leave out" if is_filled else "has no variable for"
            hint = "give the parameter a default"
            raise fault(source, parameter, f"the URI {problem} '{parameter.arg}'", hint)
    declared = []
    for name in variables:
        if name not in by_name:
            message = f"{function.name}() has no parameter for the URI's '{name}'"
            hint = f"add {name}: str" + (' = ""' if name in optional else "")
            raise fault(source, function, message, suggest(name, by_name, hint))
        keys = _declaration(by_name[name].annotation)
        if keys is None:
            hint = "annotate it as str, int, float, bool, date or a Literal"
            raise fault(source, by_name[name], f"a URI cannot fill '{name}'", hint)
        required = by_name[name] not in defaulted
        declared.append(
            models.Argument.model_construct(name=name, required=required, **keys)
        )
    return declared
