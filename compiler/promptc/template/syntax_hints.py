"""Puts Jinja's syntax errors in plain words, with a hint for each usual slip."""

import re

_HANDLEBARS = re.compile(r"\{\{~?\s*(?:([#/>])\s*([\w-]+)\s*([\w.]*)|else)\s*~?\}\}")
_PLAIN_WORDS = {
    "Encountered unknown": "unexpected",
    "end of print statement": "}}",
    "end of statement block": "%}",
    "token ": "",
    " char ": " character ",
}
_LITERAL_HINT = "for literal braces, use {% raw %}...{% endraw +%}"
# By a pattern of Jinja's message. The first match wins.
_BY_REASON = {
    r"tag '(elseif|elsif)'": "write {% elif ... %}",
    r"tag '(break|continue)'": "choose the items first, as in {% for x in xs if x %}",
    r"tag '(end\w*|else|elif)'": "remove it, or open its block above",
    "end of comment": f"close it with #}}; {_LITERAL_HINT}",
    "end of raw": "close it with {% endraw %}",
    "end of template, expected 'end of print": f"close it with }}}}; {_LITERAL_HINT}",
}


def handlebars(template: str, offset: int) -> re.Match[str] | None:
    """The Handlebars tag around an offset."""
    tag = _HANDLEBARS.match(template, max(template.rfind("{{", 0, offset + 1), 0))
    return tag if tag and offset < tag.end() else None


def in_jinja(sign: str | None, word: str | None, subject: str | None) -> str:
    subject = subject or "value"
    if sign == ">":
        return f'{{% include "{word}" %}}'
    if word == "each":
        return f"{{% for item in {subject} %}}...{{% endfor %}}"
    if word == "unless":
        return f"{{% if not {subject} %}}...{{% endif %}}"
    return f"{{% if {subject} %}}...{{% else %}}...{{% endif %}}"


def explain(
    error: str, text: str, offset: int, is_expression: bool
) -> tuple[str, int, str]:
    """The message, the offset to blame and the hint for one of Jinja's errors."""
    reason, _, advice = re.sub(r" at \d+$", "", error).partition(". ")
    hint = _hint(reason, text, offset, is_expression)
    if wanted := re.search(r"'end(\w+)'", advice):
        block, is_at_end = wanted[1], "end of template" in reason
        if is_at_end or "tag 'end" in reason:
            hint = f"close the block with {{% end{block} %}}"
        if is_at_end:
            reason = f"this '{block}' is never closed"
            offset = _unclosed(text, block, offset)
    for jargon, plain in _PLAIN_WORDS.items():
        reason = reason.replace(jargon, plain)
    return reason[:1].lower() + reason[1:].removesuffix("."), offset, hint


def _hint(reason: str, text: str, offset: int, is_expression: bool) -> str:
    if re.match(r"&&|\|\|?|!", text[offset:]):
        return "write 'and', 'or' and 'not' as words"
    if re.match("=[^=]", text[offset:]):
        return "compare with =="
    if text.startswith("?", offset):
        return "write a ? b : c as b if a else c"
    if is_expression:
        form = "without braces" if re.search(r"\{[{%]", text) else "in Jinja"
        return f"write an expression {form}, such as depth == 'quick'"
    if re.search(r"else\s+\Z", text[:offset]):
        return "write {% elif ... %}"
    known = (hint for cause, hint in _BY_REASON.items() if re.search(cause, reason))
    return next(known, f"mend the tag; {_LITERAL_HINT}")


def _unclosed(template: str, tag: str, end: int) -> int:
    """Where the innermost open block of a kind starts."""
    starts = [end]
    for found in re.finditer(rf"\{{%[-+]?\s*((?:end)?{tag})\b", template):
        starts = [*starts, found.start(1)] if found[1] == tag else starts[:-1] or [end]
    return starts[-1]
