"""Where files come from: a working tree or a git ref. Paths are relative, and never lead outside."""

import os
import posixpath
import subprocess
import threading
import weakref
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from tui.catalog import git
from tui.errors import SweeptopError
from tui.yamlfile import MAX_BYTES

MAX_ENTRIES = 100_000
_NEVER_CONFIGS = ("node_modules", "site-packages", "__pycache__")
_MAX_LINKS = 8


class Unreadable(Exception):
    """A file exists but cannot be read. The message continues a sentence that starts with its name."""


def inside(path: str) -> str | None:
    """`path` in its shortest spelling, or None if it leads out of the tree."""
    path = posixpath.normpath(path)
    return None if path.startswith(("/", "../")) or path == ".." or "\0" in path else path


class Source(ABC):
    root: Path
    ref: str | None = None

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """None if there is no such file. Stops one byte past the YAML reader's limit."""

    @abstractmethod
    def entries(self, directory: str) -> tuple[list[str], list[str]]:
        """The names of the files and of the subdirectories in `directory`; "" is the root."""

    def files(self, directory: str) -> list[str]:
        return [posixpath.join(directory, name) for name in sorted(self.entries(directory)[0])]

    def walk(self, directory: str) -> list[str]:
        """Every file at or below `directory`, hidden ones aside."""
        found: list[str] = []
        pending, seen = [directory], 0
        while pending:
            parent = pending.pop()
            files, folders = self.entries(parent)
            seen += len(files) + len(folders)
            if seen > MAX_ENTRIES:
                raise SweeptopError(
                    f"{self.root / directory} holds more than the limit of {MAX_ENTRIES:,} files. "
                    "Name an InferenceX checkout, or the folder that holds the recipes."
                )
            prefix = parent and f"{parent}/"
            found += [prefix + name for name in files if name[0] != "."]
            pending += [prefix + name for name in folders if name[0] != "." and name not in _NEVER_CONFIGS]
        return sorted(found)


class WorkTree(Source):
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._prefix = os.path.join(self.root, "")

    def _real(self, path: str) -> str | None:
        real = os.path.realpath(self._prefix + path)
        return real if (real + os.sep).startswith(self._prefix) else None

    def read(self, path: str) -> bytes | None:
        if inside(path) is None or not os.path.isfile(self._prefix + path):
            return None
        real = self._real(path)
        if real is None:
            raise Unreadable("is a link that leads out of the checkout, so it is not read")
        try:
            with open(real, "rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1)
        except OSError as error:
            raise Unreadable(f"cannot be read: {error.strerror}") from error

    def entries(self, directory: str) -> tuple[list[str], list[str]]:
        files: list[str] = []
        folders: list[str] = []
        if inside(directory) is None or (real := self._real(directory)) is None:
            return files, folders
        try:
            with os.scandir(real) as listing:
                for _, entry in zip(range(MAX_ENTRIES + 1), listing, strict=False):
                    (folders if entry.is_dir(follow_symlinks=False) else files).append(entry.name)
        except OSError:
            pass  # what cannot be listed holds nothing that could be read
        return files, folders


class GitTree(Source):
    """`root` as it is at `ref`, read through one `git cat-file --batch`."""

    def __init__(self, root: Path, ref: str) -> None:
        self.root = root.resolve()
        self.ref = ref
        self.commit = git.resolve(self.root, ref)
        self._lock = threading.Lock()
        self._batch: subprocess.Popen[bytes] | None = None

    @cached_property
    def _blobs(self) -> dict[str, tuple[str, bool]]:
        """Each file's object, and whether it is a symbolic link."""
        blobs = {}
        for record in (git.run(self.root, "ls-tree", "-r", "-z", self.commit) or "").split("\0")[:-1]:
            about, path = record.split("\t", 1)
            mode, kind, name = about.split()
            if kind == "blob":
                blobs[path] = (name, mode == "120000")
        return blobs

    @cached_property
    def _directories(self) -> dict[str, tuple[list[str], list[str]]]:
        directories: dict[str, tuple[list[str], list[str]]] = {"": ([], [])}

        def listing(directory: str) -> tuple[list[str], list[str]]:
            if directory not in directories:
                parent, _, name = directory.rpartition("/")
                directories[directory] = ([], [])
                listing(parent)[1].append(name)
            return directories[directory]

        for path in self._blobs:
            parent, _, name = path.rpartition("/")
            listing(parent)[0].append(name)
        return directories

    def entries(self, directory: str) -> tuple[list[str], list[str]]:
        return self._directories.get(directory, ([], []))

    def read(self, path: str) -> bytes | None:
        for _ in range(_MAX_LINKS):
            if path not in self._blobs:
                return None
            name, is_link = self._blobs[path]
            data = self._object(name)
            if not is_link:
                return data
            target = inside(posixpath.join(posixpath.dirname(path), os.fsdecode(data)))
            if target is None:
                raise Unreadable("is a link that leads out of the checkout, so it is not read")
            path = target
        return None

    def _object(self, name: str) -> bytes:
        with self._lock:
            if self._batch is None or self._batch.poll() is not None:
                command = ["git", "-C", str(self.root), "cat-file", "--batch"]
                pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
                self._batch = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=nowhere, env=git.environment()
                )
                weakref.finalize(self, _stop, self._batch)
            batch = self._batch
            assert batch.stdin and batch.stdout
            batch.stdin.write(f"{name}\n".encode())
            batch.stdin.flush()
            header = batch.stdout.readline().split()
            if len(header) != 3:
                _stop(batch)
                raise Unreadable(f"is not in this clone at {self.ref}. Fetch that ref in full")
            size = int(header[2])
            data: bytes = batch.stdout.read(min(size, MAX_BYTES) + 1)
            if size > MAX_BYTES:
                _stop(batch)  # quicker than reading the rest
            return data[:size]


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.kill()
