"""Plays the demo and photographs it for the README. Needs rsvg-convert and the DejaVu fonts."""

import asyncio
import os
import subprocess
import tempfile
from html import escape

from tests.support import ROOT
from tests.ui.driver import terminal
from tui.cli.demo import prepare_demo

SIZE = (124, 26)
CELL_WIDTH, CELL_HEIGHT, MARGIN = 12, 23, 12


def photograph(t, name):
    backs, glyphs = [], []
    for row, strip in enumerate(t.app.screen._compositor.render_strips()):
        cells = [(character, segment.style) for segment in strip for character in segment.text]
        for column, (character, style) in enumerate(cells):
            ink, paper = style.color.name, style.bgcolor.name
            if style.reverse:
                ink, paper = paper, ink
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            backs.append(
                f'<rect x="{x}" y="{y}" width="{CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{paper}"/>'
            )
            look = ' font-weight="bold"' * bool(style.bold)
            look += ' text-decoration="underline"' * bool(style.underline)
            glyphs.append(f'<text x="{x}" y="{y + 18}" fill="{ink}"{look}>{escape(character)}</text>')
    width, height = 2 * MARGIN + SIZE[0] * CELL_WIDTH, 2 * MARGIN + SIZE[1] * CELL_HEIGHT
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="20" '
        f'font-family="DejaVu Sans Mono"><rect width="100%" height="100%" fill="{t.app.colours.background}"/>'
        f"{''.join(backs + glyphs)}</svg>"
    )
    file = ROOT / "docs" / "images" / f"{name}.png"
    subprocess.run(["rsvg-convert", "--output", file], input=picture.encode(), check=True)


async def play():
    settings, catalog, _ = prepare_demo(fresh=True, read_only=False)
    async with terminal(settings, catalog.root, size=SIZE, page="runs") as t:

        async def shoot(name, *texts):
            await t.sees(*texts)
            t.app.clear_notifications()
            await t.settles()
            await t.until(lambda: not t.app.screen.query("Toast"))
            photograph(t, name)

        await t.sees("5 runs")
        await t.press("j", "j", "j")
        await shoot("runs", "GPU OOM", "socket time-out")
        await t.press("enter")
        await shoot("logs", "OutOfMemoryError")
        await t.until(lambda: not any(run.live for run in t.runs))
        await t.press("4")
        await shoot("results", "tokens/s per GPU")
        await t.press("1")
        await t.finds("hightpt_2")
        await t.press("escape")
        await shoot("siblings", "admits")


with tempfile.TemporaryDirectory() as home:
    os.environ.update(XDG_STATE_HOME=home, XDG_CONFIG_HOME=home)
    asyncio.run(play())
