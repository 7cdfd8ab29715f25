"""Builds values from the C parser's events, with no recursion, so that limits apply while reading."""

import re
from collections.abc import Callable
from functools import lru_cache
from sys import intern
from typing import Any, NamedTuple

import yaml
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from tui.errors import FileError
from tui.yamlfile.values import (
    MAX_ALIASED_CHARACTERS,
    MAX_BYTES,
    MAX_DEPTH,
    MAX_VALUES,
    Document,
    Duplicate,
    LimitError,
    Map,
    Seq,
)

_TOO_DEEP = f"nests deeper than the limit of {MAX_DEPTH} levels"


def parse(data: bytes, name: str, keep_spelling: bool) -> Document:
    if len(data) > MAX_BYTES:
        raise LimitError(name, 1, f"is larger than the limit of {MAX_BYTES // 1_000_000} MB")
    return _parse(data, _Reading(name, keep_spelling))


def salvage(data: bytes, name: str) -> tuple[Document, dict[str, tuple[int, FileError]]]:
    reading, whole = _Reading(name), Map()
    duplicates: list[Duplicate] = []
    broken: dict[str, tuple[int, FileError]] = {}
    heads = list(_TOP_LEVEL_KEY.finditer(data))
    read_to = 0
    for head, end in zip(heads, [*(head.start() for head in heads[1:]), len(data)], strict=False):
        reading.lines_above += data.count(b"\n", read_to, head.start())
        read_to = head.start()
        try:
            part = _parse(data[read_to:end], reading)
        except LimitError:
            raise
        except FileError as error:
            broken[head[1].decode()] = (reading.lines_above + 1, error)
            continue
        duplicates += part.duplicates
        if not isinstance(part.value, Map):
            continue
        for key, line in part.value.lines.items():
            if key in whole:
                duplicates.append(Duplicate((key,), line, whole.lines[key], whole[key] == part.value[key]))
            whole[key], whole.lines[key] = part.value[key], line
    return Document(name, whole, tuple(duplicates)), broken


_TOP_LEVEL_KEY = re.compile(rb"""^(?:\xef\xbb\xbf)?["']?(\w[\w.+/-]*)["']? *:""", re.MULTILINE)


class _Anchor(NamedTuple):
    """An anchored value, and how much each alias of it adds."""

    value: Any
    values: int
    characters: int
    height: int


class _Reading:
    """What the parts of one file share."""

    def __init__(self, name: str, keep_spelling: bool = False) -> None:
        self.name = name
        self.scalar: Callable[[str], Any] = _spelt_scalar if keep_spelling else _scalar
        self.lines_above = 0
        self.values = 0
        self.aliased_characters = 0
        self.anchors: dict[str, _Anchor] = {}

    def follow_alias(self, alias: str, line: int, depth: int) -> _Anchor:
        if alias not in self.anchors:
            raise FileError(self.name, line, f"the alias *{alias} has no complete anchor above it")
        anchor = self.anchors[alias]
        if depth + anchor.height > MAX_DEPTH:
            raise LimitError(self.name, line, f"aliases nest deeper than the limit of {MAX_DEPTH} levels")
        self.aliased_characters += anchor.characters
        if self.aliased_characters > MAX_ALIASED_CHARACTERS:
            limit = f"{MAX_ALIASED_CHARACTERS:,} characters"
            raise LimitError(self.name, line, f"its aliases copy more than the limit of {limit}")
        return anchor

    def position(self, mark: Any) -> int:
        """How many characters there would be before `mark` if every alias were a copy."""
        index: int = mark.index
        return index + self.aliased_characters


def _parse(data: bytes, reading: _Reading) -> Document:
    first = reading.lines_above + 1
    try:
        return _build(yaml.CSafeLoader(data), reading)
    except yaml.MarkedYAMLError as error:
        # An unclosed bracket or quote is noticed past the last line.
        last = first + data.rstrip().count(b"\n")
        line = min(error.problem_mark.line + first, last) if error.problem_mark else first
        if "nesting depth" in (error.problem or ""):  # libyaml scans ahead, and may meet its own limit first
            raise LimitError(reading.name, line, _TOO_DEEP) from error
        mark = error.context_mark
        context = f" ({error.context} from line {mark.line + first})" if mark else ""
        problem = _usual_cause(data, line - first) or f"{error.problem}{context}"
        raise FileError(reading.name, line, f"not valid YAML: {problem}") from error
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + first
        raise FileError(reading.name, line, f"not text: {error.reason}. Save the file as UTF-8") from error


_USUAL_CAUSES = (
    (rb"^ *\t", "a tab is used to indent. Use spaces"),
    (rb"^(<{7}|={7}|>{7})", "a merge conflict is left. Resolve it"),
    (rb"^```", "a Markdown fence was pasted in. Remove the ``` lines"),
    (rb"(^ *|[:-])\xc2\xa0", "a no-break space stands for a space. Type an ordinary one"),
)


def _usual_cause(data: bytes, index: int) -> str | None:
    """Names a common cause of a syntax error near line `index`. The parser is often a line or two late."""
    lines = data.split(b"\n", index + 1)
    for back, line in enumerate(reversed(lines[max(index - 2, 0) : index + 1])):
        for pattern, cause in _USUAL_CAUSES:
            if re.search(pattern, line):
                return ("", "on the line above, ", "two lines above, ")[back] + cause
    return None


class _Open:
    """A mapping or sequence whose end has not been read yet."""

    __slots__ = ("anchor", "height", "key", "key_line", "line", "merges", "start", "value", "values_before")

    def __init__(
        self, value: Map | Seq, anchor: str | None, line: int, values_before: int, start: int
    ) -> None:
        self.value = value
        self.anchor = anchor
        self.line = line
        self.values_before = values_before
        self.start = start
        self.height = 1
        self.key: str | None = None
        self.key_line = line
        self.merges: list[Map] = []


def _build(parser: Any, reading: _Reading) -> Document:
    name, anchors, values, first = reading.name, reading.anchors, reading.values, reading.lines_above + 1
    documents = Seq()
    top = _Open(documents, None, 1, 0, 0)
    parents: list[_Open] = []
    duplicates: list[Duplicate] = []
    scalar_event, next_event, scalar = yaml.ScalarEvent, parser.get_event, reading.scalar
    into: Any = documents  # top.value
    for event in iter(next_event, None):
        kind = type(event)
        if kind is scalar_event and type(into) is Map:
            # Files repeat their keys, and one object for each makes every later look-up quicker.
            key, line = intern(event.value), event.start_mark.line + first
            kind = type(event := next_event())
            if kind is scalar_event and not (event.anchor or event.tag or key in into or key == "<<"):
                into[key] = scalar(event.value) if event.implicit[0] else intern(event.value)
                into.lines[key] = line
                values += 1
                continue  # most values, by a short way
            top.key, top.key_line = key, line
        if kind is scalar_event:
            value = scalar(event.value) if event.implicit[0] else _tagged(event, name, first)
            values += 1
            if event.anchor:
                anchors[event.anchor] = _Anchor(value, 1, len(event.value), 0)
            line = event.start_mark.line + first
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            line = event.start_mark.line + first
            parents.append(top)
            if len(parents) > MAX_DEPTH:
                raise LimitError(name, line, _TOO_DEEP)
            into = Map() if kind is yaml.MappingStartEvent else Seq()
            top = _Open(
                into, event.anchor, line, values, reading.position(event.start_mark) if event.anchor else 0
            )
            values += 1
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            done, top = top, parents.pop()
            value, line, into = _merged(done) if done.merges else done.value, done.line, top.value
            if done.height >= top.height:
                top.height = done.height + 1
            if done.anchor:
                characters = reading.position(event.end_mark) - done.start
                anchors[done.anchor] = _Anchor(value, values - done.values_before, characters, done.height)
        elif kind is yaml.AliasEvent:
            line = event.start_mark.line + first
            value, size, _, height = reading.follow_alias(event.anchor, line, len(parents))
            values += size
            top.height = max(top.height, height + 1)
        else:
            continue

        if values > MAX_VALUES:
            raise LimitError(name, line, f"expands to more than the limit of {MAX_VALUES:,} values")
        if isinstance(into, Seq):
            into.append(value)
            into.lines.append(line)
            continue
        if top.key is None:
            raise FileError(name, line, "a key must be plain text. Quote a value that starts with { or [")
        key, top.key = top.key, None
        if key == "<<":
            merges = value if isinstance(value, Seq) else [value]
            if not all(isinstance(merge, Map) for merge in merges):
                raise FileError(name, top.key_line, "<< merges a mapping, or a list of mappings")
            top.merges += merges
            continue
        if key in into:
            path = (*(len(p.value) if p.key is None else p.key for p in parents[1:]), key)
            duplicates.append(Duplicate(path, top.key_line, into.lines[key], into[key] == value))
        into[key] = value
        into.lines[key] = top.key_line

    reading.values = values
    filled = [
        (value, line) for value, line in zip(documents, documents.lines, strict=True) if value is not None
    ]
    if len(filled) > 1:
        raise FileError(name, filled[1][1], "starts a second YAML document. Remove the --- above it")
    return Document(name, filled[0][0] if filled else None, tuple(duplicates))


def _merged(done: _Open) -> Map:
    """Applies `<<`. A mapping's own keys beat merged ones, and an earlier merge beats a later one."""
    assert isinstance(done.value, Map)
    result = Map()
    for source in (*reversed(done.merges), done.value):
        result.update(source)
        result.lines.update(source.lines)
    return result


_RESOLVER = Resolver()
_CONSTRUCTOR = SafeConstructor()
_TYPED = {f"tag:yaml.org,2002:{kind}" for kind in ("null", "bool", "int", "float")}
_LONGEST_NUMBER = 100
# YAML 1.1 reads 4:00:00 as 14400. People mean a time, so it stays text, and so do dates.
_BASE_60 = re.compile(r"[-+]?[0-9][0-9_]*:")


@lru_cache(maxsize=8192)
def _scalar(text: str) -> Any:
    tag = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    if tag not in _TYPED or len(text) > _LONGEST_NUMBER or _BASE_60.match(text):
        return text
    try:
        return SafeConstructor.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, text))
    except (ValueError, LookupError):  # such as 0x_, or !!bool on another word
        return text


def _spelt_scalar(text: str) -> Any:
    value = _scalar(text)
    return text if type(value) in (int, float) and str(value) != text else value


def _tagged(event: Any, name: str, first: int) -> Any:
    if event.tag in (None, "tag:yaml.org,2002:str"):
        return event.value
    if event.tag in _TYPED:
        return _scalar(event.value)
    line = event.start_mark.line + first
    raise FileError(name, line, f"the tag {event.tag} is not supported. Quote the value")
