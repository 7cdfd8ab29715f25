"""A checkout with edits that exist only in memory, and those edits as a unified diff."""

import codecs
import difflib
import posixpath
import re
from collections.abc import Iterator

from tui.catalog.catalog import Catalog
from tui.catalog.sources.source import EDITED, Source
from tui.catalog.sources.sparse import work_tree
from tui.errors import FileError, SweeptopError
from tui.runs.patches.yamltext import YamlText
from tui.secrets import redact

_CONTEXT_LINES = (3, 2, 1)  # fewer keep a secret out of the patch; `git apply` needs one
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Draft:
    def __init__(self, catalog: Catalog) -> None:
        self.before = catalog
        self._tree = work_tree(catalog.root)
        self._originals: dict[str, bytes | None] = {}
        self._texts: dict[str, YamlText] = {}

    def edit(self, file: str) -> YamlText:
        """The text of a file of the checkout, to be changed in place."""
        if file not in self._texts:
            data = self._originals[file] = self._tree.read(file)
            if data is None:
                raise SweeptopError(f"{file} is not a file of this checkout, so it cannot be patched.")
            try:
                self._texts[file] = YamlText(data.decode("utf-8-sig"))
            except UnicodeDecodeError as error:
                raise FileError(file, 1, "is not UTF-8, so it cannot be patched. Save it as UTF-8") from error
        return self._texts[file]

    def copy(self, file: str, new_file: str) -> None:
        self._originals[new_file] = None
        self._texts[new_file] = YamlText(self.edit(file).text)

    def exists(self, file: str) -> bool:
        return file in self._texts or (self.before.root / file).exists()

    def content(self, file: str) -> bytes:
        has_mark = (self._originals[file] or b"").startswith(codecs.BOM_UTF8)
        return self._texts[file].text.encode("utf-8-sig" if has_mark else "utf-8")

    @property
    def files(self) -> list[str]:
        """Those that differ from the checkout's."""
        return sorted(file for file in self._texts if self.content(file) != self._originals[file])

    def catalog(self) -> Catalog:
        """The checkout as it would be with the edits so far."""
        return self.before.with_source(
            _Overlay(self._tree, {file: self.content(file) for file in self.files})
        )

    def unedited(self) -> Catalog:
        """The base to check `catalog()` against: the two differ in the edited files alone."""
        return self.before.with_source(_Overlay(self._tree, {}))

    def diff(self) -> str:
        """What `git apply` takes, with paths from the repository's root."""
        return "".join(self._file_diff(file) for file in self.files)

    def _file_diff(self, file: str) -> str:
        original = self._originals[file]
        old, new = (_LINE.findall(data.decode()) for data in (original or b"", self.content(file)))
        for context in _CONTEXT_LINES:
            text = "".join(_diff_lines(self.before.project_prefix + file, old, new, context))
            if redact(text) == text:
                return text
        raise SweeptopError(
            f"The patch would show a secret that is written in {file}. "
            "Take the secret out of the file, or make this edit by hand."
        )


def _diff_lines(path: str, old: list[str], new: list[str], context: int) -> Iterator[str]:
    yield f"diff --git a/{path} b/{path}\n"
    if not old:
        yield "new file mode 100644\n"
    # After a name with a space, git wants a tab.
    before, after = (f"{side}/{path}\t" if " " in path else f"{side}/{path}" for side in "ab")
    for line in difflib.unified_diff(old, new, before if old else "/dev/null", after, n=context):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


class _Overlay(Source):
    """A working tree in which some files have other content, or are new."""

    def __init__(self, tree: Source, contents: dict[str, bytes]) -> None:
        self.root = tree.root
        self._tree, self._contents = tree, contents

    def read(self, path: str) -> bytes | None:
        return self._contents[path] if path in self._contents else self._tree.read(path)

    def entries(self, directory: str) -> tuple[list[str], list[str]]:
        files, folders = self._tree.entries(directory)
        added = [name for folder, name in map(posixpath.split, self._contents) if folder == directory]
        return list(dict.fromkeys((*files, *added))), folders

    def versions(self) -> dict[str, str]:
        return dict.fromkeys(self._contents, EDITED)
