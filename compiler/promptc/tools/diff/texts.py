"""Whether two parts of the IR can render differently, and in which words.

Both go by the compiled code, where comments, the spelling of tags and partials are gone.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from hashlib import sha256

from promptc.base.diagnostics import Place
from promptc.base.words import Piece, compare_words
from promptc.check.names import variable_name
from promptc.ir import code
from promptc.ir.code import Const, Template, Variable
from promptc.ir.server import Argument, Asset, Body, Condition, Message, Modifier, When

# The variables that a part takes from outside, each with a name that outlasts an edit.
Inputs = Mapping[Variable, str]


def changed_words(
    old: object, new: object, old_inputs: Inputs, new_inputs: Inputs
) -> list[Piece] | None:
    """`None` only if both are sure to give the same for the same values."""
    compiled = _Essence(new_inputs)
    if _Essence(old_inputs).of(old) == compiled.of(new):
        return None
    # Code also follows the types of its inputs, whose changes have rules of their own.
    if compiled.inputs_read <= {*old_inputs.values()}:
        written = _Essence({}, as_written=True)
        if written.of(old) == written.of(new):
            return None
    return compare_words(shown(old), shown(new))


class _Essence:
    """A part as plain values. A field counts unless it is left out here."""

    def __init__(self, inputs: Inputs, *, as_written: bool = False) -> None:
        self._inputs, self._as_written = inputs, as_written
        self._locals: dict[Variable, int] = {}
        self.inputs_read: set[str] = set()

    def of(self, part: object) -> object:
        match part:
            case Template() if self._as_written:
                return part.digest
            case When() if self._as_written:
                return part.fingerprint
            case code.Function(template=Template() as template) if self._as_written:
                return template.digest
            case Template(inner) | When(inner) | Body(inner):
                return self.of(inner)
            case code.Function(_, parameters, body):
                return self.of((parameters, body))
            # Its model and its tools have rules of their own.
            case Condition(when, body):
                return self.of((when, body))
            case Variable() if part in self._inputs:
                self.inputs_read.add(self._inputs[part])
                return self._inputs[part]
            case Variable():
                return self._locals.setdefault(part, len(self._locals))
            case Asset():
                return part.data, part.mime_type
            case Argument():
                own = variable_name(part.name)
                return next((n for v, n in self._inputs.items() if v.name == own), own)
            case Place() | code.Branch():
                return None
            case tuple():
                return [self.of(item) for item in part]
        if is_dataclass(part) and not isinstance(part, Const):
            values = (getattr(part, f.name) for f in fields(part) if f.compare)
            return type(part), *map(self.of, values)
        return part


def shown(part: object) -> str:
    """The text as it is sent, with tags where that depends on a value."""
    match part:
        case Body([Message(role="user", kind="text", when=None, cache=False) as only]):
            return shown(only.content)
        case Body(inner) | Template(inner) | code.Function(body=inner):
            return shown(inner)
        case Message(role=role, kind=kind, when=when):
            labels = [role, kind != "text" and kind, part.cache and "cache"]
            return _section(labels, when, part.content)
        case Condition(when, body):
            return _section([], when, body)
        case Modifier(action=action, position=position, when=when):
            return _section([action, position], when, part.content)
        case Argument(name=name):
            return name
        case Asset(data=data, mime_type=mime_type):
            return f"{mime_type} {shown(data)}"
        case bytes():
            return f"({len(part):,} bytes, SHA-256 {sha256(part).hexdigest()[:12]})"
        case str(text) | Const(str(text)):
            return text
        case tuple(items) | code.Concat(items):
            return "".join(map(shown, items))
        case code.Write(inner):
            return shown(inner)
        case code.Assign(targets, value):
            return _tag(f"set {_spelled(targets)} = {_spelled(value)}")
        case code.Capture(target, body):
            return _tag(f"set {target.name}", body) + _tag("endset")
        case code.For(targets, items, body):
            head = f"for {_spelled(targets)} in {_spelled(items)}"
            return _tag(head, body) + _tag("endfor")
        case code.If(arms):
            return "".join(
                _tag(f"{'elif' if i else 'if'} {_spelled(arm.test)}", arm.body)
                for i, arm in enumerate(arms[:-1])
            ) + (_tag("else", arms[-1].body) * bool(arms[-1].body) + _tag("endif"))
    return f"{{{{ {_spelled(part)} }}}}"


def _section(labels: Iterable[object], when: When | None, content: object) -> str:
    words = [*labels, when and f"when {_spelled(when.test)}"]
    return f"[{' '.join(str(word) for word in words if word)}] {shown(content)}\n"


def _tag(head: str, body: object = "") -> str:
    return f"{{% {head} %}}{shown(body)}"


def _spelled(node: object) -> str:
    """An expression, near enough to Jinja for a reader."""
    match node:
        case Variable(name) | code.Read(Variable(name)):
            return name
        case Const(value):
            return repr(value)
        case code.Printed(inner) | code.Apply(
            "value.or_fail" | "value.printed", [inner]
        ):
            return _spelled(inner)
        case code.Index(owner, Const(str(key))):
            return f"{_spelled(owner)}.{key}"
        case code.Unary("present" | "missing" as state, operand):
            return f"{_spelled(operand)} is {'un' * (state == 'missing')}defined"
        case code.Binary(operator, left, right):
            return f"({_spelled(left)} {operator} {_spelled(right)})"
        case code.Compare(left, links):
            return _spelled(left) + "".join(f" {o} {_spelled(v)}" for o, v in links)
        case code.Either(test, then, otherwise):
            return f"({_spelled(then)} if {_spelled(test)} else {_spelled(otherwise)})"
        case code.Apply(operation, [value, *rest], options) if "filter." in operation:
            given = f"({_spelled((*rest, *options))})".removesuffix("()")
            return f"{_spelled(value)} | {operation.partition('.')[2]}{given}"
        case code.Apply(operation, arguments, options):
            return f"{operation.partition('.')[2]}({_spelled(arguments + options)})"
        case code.FilterCall(own, arguments, options):
            file = f"{own.source}:{own.function} {shown(own.code.encode())}"
            return f"{own.name}({_spelled(arguments + options)}) from {file}"
        case code.Call(function, arguments):
            return f"{function.name}({_spelled(arguments)}): {shown(function)}"
        case tuple():
            return ", ".join(map(_spelled, node))
    if is_dataclass(node):
        return f"({_spelled(tuple(getattr(node, f.name) for f in fields(node)))})"
    return str(node)
