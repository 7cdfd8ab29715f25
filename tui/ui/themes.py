"""Applies a theme: to Textual, and as the named styles that everything is drawn with."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import cast

from rich.console import Console
from rich.style import Style
from rich.theme import Theme as RichTheme
from textual.app import App
from textual.theme import Theme
from textual.widget import Widget

from tui.ui.theme_files import Colours, load_colours


def textual_theme(colours: Colours, name: str) -> Theme:
    """For what Textual draws itself: borders, inputs and toasts."""

    def css(colour: str) -> str:
        return colour if colour.startswith("#") else f"ansi_{colour}"

    back, fore = ("ansi_black", "ansi_white") if colours.dark else ("ansi_white", "ansi_black")
    return Theme(
        name=name,
        dark=colours.dark,
        ansi=not colours.background.startswith("#"),
        primary=css(colours.accent),
        accent=css(colours.accent),
        foreground=css(colours.foreground),
        background=css(colours.background),
        surface=css(colours.surface),
        panel=css(colours.surface),
        success=css(colours.passed),
        warning=css(colours.warning),
        error=css(colours.failed),
        variables={
            "border-blurred": css(colours.border),
            "text-muted": css(colours.muted),
            "ansi-background": back,
            "ansi-foreground": fore,
        },
    )


def styled_console(colours: Colours) -> Console:
    """A console that resolves the style names used in `Text`, such as `muted` and `failed`."""
    names = ("border", "muted", "accent", "passed", "running", "warning", "failed", "literal")
    styles = {name: Style(color=getattr(colours, name)) for name in names}
    if colours.muted == "default":
        styles["muted"] = Style(dim=True)
    styles["heading"] = Style(color=colours.accent, bold=True)
    styles["current"] = Style(color=colours.accent, bold=True, reverse=True)
    styles["tab"] = styles["heading"] + Style(underline=True)
    styles["odd"] = Style(color=colours.warning, bold=True)
    styles["alarm"] = Style(color=colours.failed, bold=True)
    styles["cursor"] = Style(reverse=True) if colours.cursor == "default" else Style(bgcolor=colours.cursor)
    return Console(theme=RichTheme(styles, inherit=False))


class ThemedApp(App[None], inherit_bindings=False):
    """An app whose colours come from a theme file."""

    def __init__(self, theme_name: str) -> None:
        # Without this, NO_COLOR would paint shades of grey over the terminal's own colours.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self._themes_applied = 0
        self.apply_theme(theme_name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._is_painted = False

    def on_ready(self) -> None:
        self._is_painted = True

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse the styles twice more before the first paint, to the same end."""
        if self._is_painted:
            super().refresh_css(animate)

    def batch_update(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Textual starts within a batch, and so would draw the first page whole only to drop it."""
        return super().batch_update() if self._is_painted else nullcontext()

    def apply_theme(self, name: str) -> None:
        self.colours = load_colours(name)
        if self.no_color:
            self.colours = load_colours("16-colour")
        self.styled = styled_console(self.colours)
        self.theme_name = name
        # Textual restyles only for a theme of another name.
        self._themes_applied += 1
        theme = textual_theme(self.colours, f"sweeptop-{self._themes_applied % 2}")
        self.register_theme(theme)
        self.theme = theme.name


def styles_of(widget: Widget) -> Console:
    """The console that resolves style names in the theme now in use."""
    return cast(ThemedApp, widget.app).styled
