import pytest
from rich.color import Color

from tests.support import ROOT
from tests.ui.driver import terminal
from tests.ui.stored import store_sweep
from tui.errors import SweeptopError
from tui.settings import Settings
from tui.ui.text import STATES
from tui.ui.theme_files import load_colours, user_theme_dir

DARK = (ROOT / "themes" / "dark.yaml").read_text()
TEXT = ("foreground", "muted", "accent", "passed", "running", "warning", "failed", "literal")


def luminance(colour):
    """As WCAG 2 defines it."""
    linear = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in Color.parse(colour).triplet.normalized
    )
    return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def contrast(*colours):
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def own_theme(content, name="mine.yaml"):
    user_theme_dir().mkdir(parents=True, exist_ok=True)
    (user_theme_dir() / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def with_colour(field, value):
    return DARK.replace(f'"{getattr(load_colours("dark"), field)}"', value, 1)


def colour_of(t, text):
    return next(s.style.color for s in t.segments if text in s.text)


@pytest.mark.parametrize("name", ["dark", "light", "high-contrast"])
def test_every_text_colour_can_be_read_on_every_background(name):
    colours = load_colours(name)
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    for behind in (colours.background, colours.surface, colours.cursor):
        for field in TEXT:
            assert contrast(getattr(colours, field), behind) >= 4.5, (field, behind)


async def test_the_16_colour_theme_uses_only_the_terminal_s_own_colours():
    store_sweep()
    async with terminal(Settings(theme="16-colour"), page="runs") as t:
        await t.sees("GPU OOM")
        used = {
            colour for s in t.segments if s.style for colour in (s.style.color, s.style.bgcolor) if colour
        }
        assert len(used) > 3 and all(colour.is_system_defined for colour in used)


async def test_with_no_color_glyphs_tell_states_and_the_cursor_apart(monkeypatch):
    assert len({glyph for glyph, _ in STATES.values()}) == len(STATES)
    monkeypatch.setenv("NO_COLOR", "1")
    store_sweep()
    async with terminal(page="runs") as t:
        await t.sees("✓64 ✗128 -256")
        await t.is_on("▾ dsr1")
        for colour in (c for s in t.segments if s.style for c in (s.style.color, s.style.bgcolor) if c):
            assert colour.is_default


async def test_a_user_s_theme_reloads_on_save_and_a_broken_save_keeps_the_last():
    store_sweep()
    own_theme(DARK)
    async with terminal(Settings(theme="mine"), page="runs") as t:
        await t.sees("GPU OOM")

        def saved_until(content, condition):
            return t.until(lambda: condition() or own_theme(content), "the theme to be read again")

        await saved_until(with_colour("failed", '"#FF00FF"'), lambda: colour_of(t, "OOM").name == "#ff00ff")
        await saved_until(with_colour("failed", "redd"), lambda: "Did you mean 'red'?" in t.toasts)
        assert colour_of(t, "✗").name == "#ff00ff"


async def test_the_palette_switches_the_theme():
    async with terminal() as t:
        await t.press(":")
        await t.picks("theme")
        await t.sees("high-contrast")
        await t.picks("light")
        background = load_colours("light").background
        await t.until(
            lambda: any(s.style.bgcolor.name == background for s in t.segments if "gptoss" in s.text)
        )


@pytest.mark.parametrize(
    "content",
    [
        DARK.replace("\n", "  \r\n\r\n").encode(),
        ("# thème\n" + DARK).encode("utf-8-sig"),
        DARK.encode("utf-16"),
        DARK.upper().encode(),
    ],
)
def test_a_theme_reads_the_same_however_it_was_saved(content):
    own_theme(content, "Mine.YML")
    assert load_colours("mine") == load_colours("dark")


def test_the_theme_in_the_manual_loads():
    own_theme((ROOT / "docs" / "settings.md").read_text().rpartition("```yaml")[2].partition("```")[0])
    assert load_colours("mine").failed == "bright_red"


def test_a_fault_in_a_theme_names_its_line_and_cause():
    own_theme(with_colour("failed", "#ff0000"))
    with pytest.raises(SweeptopError, match=r"mine.yaml:\d+: failed has no value.*# starts a comment"):
        load_colours("mine")
    own_theme(DARK.replace("accent:", "acent:"))
    with pytest.raises(SweeptopError, match=r"mine.yaml:\d+: .*Did you mean 'accent'"):
        load_colours("mine")
    with pytest.raises(SweeptopError, match="Did you mean 'light'"):
        load_colours("ligth")
