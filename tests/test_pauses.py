"""The settings, the theme and the masters are parsed in a second process while the UI is imported."""

import shutil
import subprocess
import sys

from tests.support import ROOT

OPEN = """
import sys
from pathlib import Path
from tui import pauses
from tui.catalog.catalog import Catalog

root = Path(sys.argv[1])
known = pauses.in_parallel(lambda: Catalog.parse_masters(root), meanwhile=lambda: None)
handed_over, own = Catalog.open(root, None, known), Catalog.open(root)
assert handed_over.masters[0] is next(each for _, each in known.values() if hasattr(each, "broken"))
assert [key.line for key in handed_over.keys.values()] == [key.line for key in own.keys.values()]
print(*(problem.line for problem in handed_over.master_problems))
print(pauses.in_parallel(lambda: 1 / 0, meanwhile=lambda: None))
"""


def test_a_broken_master_is_handed_over_with_its_lines_and_a_failure_gives_nothing(tmp_path):
    checkout = shutil.copytree(ROOT / "tests" / "checkouts" / "august", tmp_path / "checkout")
    master = checkout / "configs" / "nvidia-master.yaml"
    text = master.read_text()
    master.write_text(f"{text}broken-key:\n\timage: x\n")
    done = subprocess.run([sys.executable, "-c", OPEN, checkout], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == ([str(text.count("\n") + 2), "None"], "")


START = """
import sys
from pathlib import Path
from tui.cli.common import Options
from tui.cli.interactive import _parse_while_importing
from tui.catalog.catalog import Catalog
from tui.ui.theme_files import load_colours

options = Options(settings_option=Path(sys.argv[1]))
known = _parse_while_importing(options)
keys = Catalog.open(options.repo, None, known).keys
print(options.settings.theme, load_colours("light").dark, bool(keys), "yaml" in sys.modules)
options.settings_option.write_text("theme: dark")
print(Options(settings_option=options.settings_option).settings.theme)
"""


def test_the_first_screen_needs_no_parser_in_its_own_process_but_an_edit_is_read(tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text(f"theme: light\nrepo: {ROOT / 'tests' / 'checkouts' / 'august'}\n")
    done = subprocess.run([sys.executable, "-c", START, settings], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["light", "False", "True", "False", "dark"], "")


def test_settings_from_a_pipe_are_not_used_up_by_the_other_process():
    script = START.partition("keys =")[0] + "print(options.settings.theme)"
    command = [sys.executable, "-c", script, "/dev/stdin"]
    done = subprocess.run(command, input="theme: light\n", capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("light\n", "")
