"""The one YAML reader. Values remember their line, and oversized input is refused early.

Values are built from the C parser's events, with no recursion, so that limits apply while reading.
Aliases share one object: treat what is returned as read-only.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from tui.errors import FileError

MAX_BYTES = 8_000_000
MAX_DEPTH = 64
MAX_VALUES = 1_000_000  # with every alias counted as a copy

KeyPath = tuple[str | int, ...]


class Map(dict[str, Any]):
    """A mapping. Keys are text as written; `lines` has the line of each."""

    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class Seq(list[Any]):
    """A sequence; `lines` has the line of each item."""

    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: list[int] = []


class Duplicate(NamedTuple):
    """A key written twice in one mapping. The last wins."""

    path: KeyPath
    line: int
    first_line: int
    same_value: bool


@dataclass(frozen=True)
class Document:
    file: str
    value: Any
    duplicates: tuple[Duplicate, ...] = ()


def line_of(value: Any, path: Iterable[str | int], default: int = 1) -> int:
    """The line that defines `path` below `value`, or that of its nearest parent which exists."""
    line = default
    for step in path:
        try:
            line, value = value.lines[step], value[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line


def load(path: Path, name: str | None = None) -> Document:
    """Reads a file; `name` is how messages call it."""
    name = name or str(path)
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_BYTES + 1), name)
    except OSError as error:
        raise FileError(name, 1, f"cannot be read: {error.strerror}") from error


def parse(data: bytes, name: str) -> Document:
    if len(data) > MAX_BYTES:
        raise FileError(name, 1, f"is larger than the limit of {MAX_BYTES // 1_000_000} MB")
    try:
        return _build(yaml.CSafeLoader(data), name)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise FileError(name, line, f"not valid YAML: {error.problem}{context}") from error
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise FileError(name, line, f"not text: {error.reason}. Save the file as UTF-8") from error


class _Open:
    """A mapping or sequence whose end has not been read yet."""

    __slots__ = ("anchor", "height", "key", "key_line", "line", "merges", "value", "values_before")

    def __init__(self, value: Map | Seq, anchor: str | None, line: int, values_before: int) -> None:
        self.value = value
        self.anchor = anchor
        self.line = line
        self.values_before = values_before
        self.height = 1
        self.key: str | None = None
        self.key_line = line
        self.merges: list[Map] = []


def _build(parser: Any, name: str) -> Document:
    documents = Seq()
    top = _Open(documents, None, 1, 0)
    parents: list[_Open] = []
    anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
    duplicates: list[Duplicate] = []
    values = 0
    for event in iter(parser.get_event, None):
        kind = type(event)
        line = event.start_mark.line + 1
        into = top.value
        if kind is yaml.ScalarEvent:
            if top.key is None and type(into) is Map:
                top.key, top.key_line = event.value, line
                continue
            value = _scalar(event.value) if event.implicit[0] else _tagged(event, name)
            values += 1
            if event.anchor:
                anchors[event.anchor] = (value, 1, 0)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            parents.append(top)
            if len(parents) > MAX_DEPTH:
                raise FileError(name, line, f"nests deeper than the limit of {MAX_DEPTH} levels")
            top = _Open(Map() if kind is yaml.MappingStartEvent else Seq(), event.anchor, line, values)
            values += 1
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            done, top = top, parents.pop()
            value, line, into = _merged(done) if done.merges else done.value, done.line, top.value
            top.height = max(top.height, done.height + 1)
            if done.anchor:
                anchors[done.anchor] = (value, values - done.values_before, done.height)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise FileError(name, line, f"the alias *{event.anchor} has no complete anchor above it")
            value, size, height = anchors[event.anchor]
            values += size
            top.height = max(top.height, height + 1)
            if len(parents) + height > MAX_DEPTH:
                raise FileError(name, line, f"aliases nest deeper than the limit of {MAX_DEPTH} levels")
        else:
            continue

        if values > MAX_VALUES:
            raise FileError(name, line, f"expands to more than the limit of {MAX_VALUES:,} values")
        if isinstance(into, Seq):
            into.append(value)
            into.lines.append(line)
            continue
        key, top.key = top.key, None
        if key is None:
            raise FileError(name, line, "a key must be plain text. Quote a value that starts with { or [")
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

    filled = [
        (value, line) for value, line in zip(documents, documents.lines, strict=True) if value is not None
    ]
    if len(filled) > 1:
        raise FileError(name, filled[1][1], "starts a second YAML document. Remove the --- above it")
    return Document(name, filled[0][0] if filled else None, tuple(duplicates))


def _merged(done: _Open) -> Map:
    """Own keys beat merged ones, and an earlier merge beats a later one."""
    assert isinstance(done.value, Map)
    result = Map()
    for source in (*reversed(done.merges), done.value):
        result.update(source)
        result.lines.update(source.lines)
    return result


_RESOLVER = Resolver()
_CONSTRUCTOR = SafeConstructor()
_TYPED = {f"tag:yaml.org,2002:{kind}" for kind in ("null", "bool", "int", "float")}
# YAML 1.1 reads 4:00:00 as 14400. People mean a time, so it stays text, and so do dates.
_BASE_60 = re.compile(r"[-+]?[0-9][0-9_]*:")


@lru_cache(maxsize=8192)
def _scalar(text: str) -> Any:
    tag = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    if tag not in _TYPED or _BASE_60.match(text):
        return text
    try:
        return SafeConstructor.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, text))
    except ValueError:  # such as 0x_, or thousands of digits
        return text


def _tagged(event: Any, name: str) -> Any:
    if event.tag in (None, "tag:yaml.org,2002:str"):
        return event.value
    if event.tag in _TYPED:
        return _scalar(event.value)
    raise FileError(name, event.start_mark.line + 1, f"the tag {event.tag} is not supported. Quote the value")
