"""Hands the terminal to the user's editor."""

import os
import shlex
import subprocess
from contextlib import nullcontext
from pathlib import Path

from textual.app import App

from tui.errors import SweeptopError


def editor_command(path: Path, line: int) -> list[str]:
    editor = shlex.split(os.environ.get("EDITOR") or os.environ.get("VISUAL") or "") or ["vi"]
    name = os.path.basename(editor[0])
    if name in ("code", "codium", "cursor"):
        return [*editor, "--goto", f"{path}:{line}"]
    if name in ("hx", "subl", "zed"):
        return [*editor, f"{path}:{line}"]
    return [*editor, f"+{line}", str(path)]


def edit(app: App[None], path: Path, line: int) -> None:
    problem = None
    with nullcontext() if app.is_headless else app.suspend():
        try:
            subprocess.run(editor_command(path, line), check=False)
        except (OSError, ValueError) as error:
            problem = error  # raised once the terminal is ours again
    if problem:
        raise SweeptopError(f"Cannot start the editor: {problem}. Set $EDITOR.")
