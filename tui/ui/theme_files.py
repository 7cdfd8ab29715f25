"""Finds and reads theme files."""

import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict
from rich.color import ANSI_COLOR_NAMES

from tui import paths, schema, yamlfile
from tui.errors import FileError, SweeptopError
from tui.text import did_you_mean

_TERMINAL_COLOURS = ["default", *(name for name, number in ANSI_COLOR_NAMES.items() if number < 16)]


class Colours(Struct, frozen=True):
    background: str
    foreground: str
    surface: str
    cursor: str
    border: str
    muted: str
    accent: str
    passed: str
    running: str
    warning: str
    failed: str
    literal: str
    dark: bool = True


def user_theme_dir() -> Path:
    return paths.config_dir() / "themes"


def theme_files() -> dict[str, Path]:
    """By name. A user's theme replaces a built-in one of the same name."""
    files = (f for folder in (paths.bundled("themes"), user_theme_dir()) for f in sorted(folder.glob("*")))
    return {file.stem.lower(): file for file in files if file.suffix.lower() in (".yaml", ".yml")}


def load_colours(name: str) -> Colours:
    files = theme_files()
    if (file := files.get(name.strip().lower())) is None:
        hint = did_you_mean(name, files) or f" There are: {', '.join(files)}."
        raise SweeptopError(f"There is no theme '{name}'.{hint}")
    document = yamlfile.load(file)
    given = document.value if isinstance(document.value, dict) else {}
    for field, value in given.items():
        if value is None:
            problem = f'{field} has no value. Put a colour in quotes, as in "#7fb7ff": # starts a comment'
            raise FileError(str(file), yamlfile.line_of(given, [field]), problem)
    fields = asdict(schema.convert(document, Colours))
    dark = fields.pop("dark")
    for field, value in fields.items():
        fields[field] = colour = re.sub(r"[ -]", "_", value.strip().lower())
        if colour not in _TERMINAL_COLOURS and not re.fullmatch("#[0-9a-f]{6}", colour):
            hint = (
                did_you_mean(colour, _TERMINAL_COLOURS) or ' Write "#rrggbb", or a name such as bright_red.'
            )
            raise FileError(str(file), yamlfile.line_of(given, [field]), f"'{value}' is not a colour.{hint}")
    return Colours(dark=dark, **fields)
