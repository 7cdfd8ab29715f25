"""The comment that silences findings on its line: `# sweeptop: ignore[rule, other-rule]`."""

import re

_COMMENT = re.compile(r"\bsweeptop: *ignore\b(?: *\[([^\]]*)\]?)?", re.IGNORECASE)


def rule_name(written: str) -> str:
    return written.strip().lower().replace("_", "-")


def named_rules(line: str) -> list[str] | None:
    """None if the line has no such comment; empty if the comment names no rule, and so silences all."""
    comment = _COMMENT.search(line.partition("#")[2])
    return [rule_name(name) for name in re.findall(r"[^\s,]+", comment[1] or "")] if comment else None


def is_silenced(rule: str, line: str) -> bool:
    named = named_rules(line)
    return named is not None and (not named or rule in named)
