"""Says which of an ordered list of rules a line matches first."""

import hashlib
import re
from functools import lru_cache
from typing import Any, Dict, List, Match, NamedTuple, Optional, Pattern

_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)")
_DIGITS = b"0123456789"
_VARYING = _DIGITS + b"abcdef-"  # counters, times and request ids
SHAPES_KEPT = 20000
_LONGEST_SHAPE = 1000


def decode(raw: bytes) -> str:
    """A line as text, without colours."""
    if b"\x1b" in raw:
        raw = _ESCAPE.sub(b"", raw)
    return raw.decode("utf-8", "replace").replace("\0", "").replace("\ufeff", "").rstrip()


def without_digits(raw: bytes) -> bytes:
    return raw.translate(None, _DIGITS)


def without_numbers(raw: bytes) -> bytes:
    return raw.translate(None, _VARYING)


def shape_of(raw: bytes) -> bytes:
    """Equal for lines that differ only in their numbers. Never long, since thousands are kept."""
    shape = without_numbers(raw)
    return shape if len(shape) <= _LONGEST_SHAPE else hashlib.sha256(shape).digest()


class Found(NamedTuple):
    """Where a rule matched a line."""

    rule: int
    text: str  # the whole line
    start: int
    end: int
    values: List[str]  # of the pattern's groups


class LineRule:
    """A pattern, and the plain texts of which a line must hold one before the pattern is tried."""

    def __init__(self, index: int, spec: Dict[str, Any]) -> None:
        self.index = index
        self.harmless: bool = spec.get("harmless", False)
        self.anchors = [_for_anchors(anchor) for anchor in spec["anchors"]]
        self._pattern = spec["pattern"] or "|".join(map(re.escape, spec["anchors"]))
        self._unless = spec.get("unless", "")
        # Whether lines of one shape may fare differently: "exit code 0" against "exit code 1".
        self._pattern_reads_numbers = _has_literal_digit(self._pattern)
        self._unless_reads_numbers = _has_literal_digit(self._unless)
        self.reads_numbers = self._pattern_reads_numbers or self._unless_reads_numbers

    def may_match_lines_like(self, text: str) -> bool:
        if not self._pattern_reads_numbers and not _compiled(self._pattern).search(text):
            return False
        return not self._unless or self._unless_reads_numbers or not _compiled(self._unless).search(text)

    def search(self, text: str) -> Optional[Match[str]]:
        found = _compiled(self._pattern).search(text)
        if found and self._unless and _compiled(self._unless).search(text):
            return None
        return found


def _for_anchors(text: str) -> bytes:
    """Without digits, so that lines of one shape hold the same anchors."""
    return without_digits(text.encode().lower())


def _has_literal_digit(pattern: str) -> bool:
    """A count of repeats is none, nor is the digit in a word such as c10d."""
    return bool(re.search(r"\d", re.sub(r"\{[\d,]+\}|(?<!\\)[a-z]\d+[a-z]", "", pattern)))


@lru_cache(maxsize=None)
def _compiled(pattern: str) -> Pattern[str]:
    """Most logs need only a few of the patterns, and compiling all takes longer than reading a small log."""
    try:
        return re.compile(pattern, re.IGNORECASE)
    except re.error:  # a user's pattern, in syntax newer than this Python
        return re.compile("(?!)")


class LineRules:
    """A harmless rule hides a line from the rules after it. No rule sees what `prefix` matches.

    A log repeats a few shapes of line, so the rules that are worth trying are worked out once for each.
    """

    def __init__(self, specs: List[Dict[str, Any]], prefix: str) -> None:
        self._prefix = re.compile(prefix)
        self._rules = [LineRule(index, spec) for index, spec in enumerate(specs)]
        self._anchors = {anchor for rule in self._rules for anchor in rule.anchors}
        self._by_shape: Dict[bytes, List[LineRule]] = {}

    def match(self, raw: bytes, shape: bytes) -> Optional[Found]:
        candidates = self._by_shape.get(shape)
        if candidates is None:
            if len(self._by_shape) >= SHAPES_KEPT:
                self._by_shape.clear()
            candidates = self._by_shape[shape] = self._candidates(raw)
        if not candidates:
            return None
        text = decode(raw)
        own = self._own_part(text)
        for rule in candidates:
            found = None if rule.harmless else rule.search(own)
            if found:
                if any(each.harmless and each.index < rule.index and each.search(own) for each in candidates):
                    return None
                skipped = len(text) - len(own)
                values = [value for value in found.groups() if value is not None]
                return Found(rule.index, text, skipped + found.start(), skipped + found.end(), values)
        return None

    def never_matches(self, shape: bytes) -> bool:
        """Whether a line of this shape has been seen, and no rule can match one."""
        return self._by_shape.get(shape) == []

    def _own_part(self, text: str) -> str:
        prefix = self._prefix.match(text)
        return text[prefix.end() :] if prefix else text

    def _candidates(self, raw: bytes) -> List[LineRule]:
        """The few rules worth trying on any line of this one's shape."""
        text = self._own_part(decode(raw))
        plain = _for_anchors(text)
        held = {anchor for anchor in self._anchors if anchor in plain}
        rules = [rule for rule in self._rules if not rule.anchors or not held.isdisjoint(rule.anchors)]
        _drop_last_harmless(rules)
        candidates = []
        for rule in rules:
            if rule.may_match_lines_like(text):
                candidates.append(rule)
                if not rule.reads_numbers:
                    break
        _drop_last_harmless(candidates)
        return candidates


def _drop_last_harmless(rules: List[LineRule]) -> None:
    """They have nothing to hide a line from."""
    while rules and rules[-1].harmless:
        rules.pop()
