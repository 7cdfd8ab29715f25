"""Remembers what a watch has read, so that the next start of sweeptop reads only what is new."""

import json
import os
import tempfile
import threading
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from tui import paths
from tui.relay import logfilter
from tui.relay.logfilter.summaries import summary_kind
from tui.secrets import redact

# All that a killed sweeptop has to read again.
_SAVE_SECONDS = 30
# Slurm jobs rarely outlast a week, so a checkpoint that was left alone for longer is of an ended run.
_KEEP_SECONDS = 7 * 86400

# The version, and each file's cursor and items by its name.
_Stored = tuple[str, dict[str, tuple[Any, list[Any]]]]


@dataclass
class _FileProgress:
    cursor: Any = None
    encoded: list[str] = field(default_factory=list)  # items as JSON, without secrets
    unsaved: list[Any] = field(default_factory=list)
    summaries: dict[str, Any] = field(default_factory=dict)

    def as_json(self) -> str:
        self.encoded += map(_encode, self.unsaved)
        self.unsaved.clear()
        items = [*self.encoded, *map(_encode, self.summaries.values())]
        return f"[{_encode(self.cursor)},[{','.join(items)}]]"


class Checkpoint:
    """One run's items and cursors, in one file that is replaced whole. Thread-safe.

    It is only a cache: one that cannot be read or written costs a second reading of the logs.
    """

    def __init__(self, name: str, spec_digest: str) -> None:
        self._path = paths.state_dir() / "checkpoints" / f"{quote(name, safe='')}.json"
        self._version = f"{spec_digest}-{_filter_version()}"
        self._files: dict[str, _FileProgress] = {}
        self._lock = threading.Lock()
        self._changed = False
        self._saved_at = time.monotonic()

    def load(self) -> dict[str, tuple[Any, list[Any]]]:
        """Each file's cursor and items. Nothing, if other signatures or another release wrote them."""
        try:
            version, files = msgspec.convert(json.loads(self._path.read_bytes()), _Stored)
        except (OSError, ValueError, msgspec.DecodeError):
            return {}
        if version != self._version:
            return {}
        for name, (cursor, items) in files.items():
            self.add(name, items, cursor)
        self._changed = False
        return dict(files)

    def add(self, name: str, items: Sequence[Any], cursor: Any) -> None:
        with self._lock:
            file = self._files.setdefault(name, _FileProgress())
            for item in items:
                if item["is"] == "start":
                    file = self._files[name] = _FileProgress()
                if kind := summary_kind(item):
                    file.summaries[kind] = item
                else:
                    file.unsaved.append(item)
            file.cursor, self._changed = cursor, True

    def save_if_due(self) -> None:
        if time.monotonic() > self._saved_at + _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        with self._lock:
            if not self._changed:
                return
            self._changed, self._saved_at = False, time.monotonic()
            files = ",".join(f"{json.dumps(name)}:{file.as_json()}" for name, file in self._files.items())
        folder = self._path.parent
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            _delete_expired(folder)
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
                draft.write(f"[{json.dumps(self._version)},{{{files}}}]")
            os.replace(draft.name, self._path)

    def delete(self) -> None:
        with self._lock:
            self._files, self._changed = {}, False
        with suppress(OSError):
            self._path.unlink()


def _encode(value: Any) -> str:
    return json.dumps(_without_secrets(value), separators=(",", ":"))


def _without_secrets(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [_without_secrets(each) for each in value]
    if isinstance(value, dict):
        return {key: _without_secrets(each) for key, each in value.items()}
    return value


@cache
def _filter_version() -> int:
    """A checksum of the log filter's source, which defines what cursors and items mean."""
    sources = sorted(Path(logfilter.__file__).parent.glob("*.py"))
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))


@cache  # once for each process
def _delete_expired(folder: Path) -> None:
    for file in folder.iterdir():
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _KEEP_SECONDS:
                file.unlink()
