"""The one YAML reader. Values remember their line, and oversized input is refused early.

Aliases share one object: treat what is returned as read-only. PyYAML is imported with the first file that
is parsed, since the UI has another process parse all that its first screen needs.
"""

from pathlib import Path

from tui.errors import FileError
from tui.yamlfile.values import (
    MAX_BYTES,
    MAX_DEPTH,
    Document,
    Duplicate,
    KeyPath,
    LimitError,
    Map,
    Seq,
    line_of,
    plain_copy,
)

__all__ = [
    "MAX_BYTES",
    "MAX_DEPTH",
    "Document",
    "Duplicate",
    "KeyPath",
    "LimitError",
    "Map",
    "Seq",
    "line_of",
    "plain_copy",
]

# What `load` has parsed, and from which bytes.
loaded: dict[Path, tuple[bytes, Document]] = {}


def load(path: Path) -> Document:
    """Reads one of sweeptop's own files. Their schema gives the types, so `ref: 1.10` keeps its zero."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FileError(str(path), 1, f"cannot be read: {error.strerror}") from error
    known = loaded.get(path)
    if known is None or known[0] != data:
        known = loaded[path] = data, parse(data, str(path), keep_spelling=True)
    return known[1]


def parse(data: bytes, name: str, *, keep_spelling: bool = False) -> Document:
    from tui.yamlfile import parser

    return parser.parse(data, name, keep_spelling)


def salvage(data: bytes, name: str) -> tuple[Document, dict[str, tuple[int, FileError]]]:
    """Reads a mapping that does not parse as a whole, one top-level key at a time.

    Returns the keys that parse, and the line and fault of each that does not.
    """
    from tui.yamlfile import parser

    return parser.salvage(data, name)
