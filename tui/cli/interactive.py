"""`sweeptop [DIR]` and `sweeptop demo`: the commands that open the UI."""

import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tui import pauses, yamlfile
from tui.cli.common import Options, shared_options
from tui.errors import SweeptopError
from tui.settings import Settings, settings_file

if TYPE_CHECKING:
    from tui.catalog.catalog import Catalog
    from tui.catalog.sources.files import ParsedFiles


@click.command()
@click.argument(
    "directory", metavar="[DIR]", required=False, type=click.Path(path_type=Path, file_okay=False)
)
@click.option("--base", metavar="REF", help="Show only what the checkout changes since a git ref.")
@shared_options
def browse(options: Options, directory: Path | None, base: str | None) -> None:
    """Open the UI on a checkout. The command's name can be left out."""
    pauses.before_start()
    from tui.catalog.catalog import Catalog

    options = replace(options, repo_option=directory or options.repo_option)
    known = _parse_while_importing(options)
    settings = options.settings
    catalog: Catalog | SweeptopError
    try:
        catalog = Catalog.open(options.repo, settings.srt_slurm, known)
    except SweeptopError as error:
        # Someone who names no checkout may only want to watch their jobs.
        if options.repo_option or base or settings.repo or not settings.clusters:
            raise
        catalog = error
    _require_terminal(options)
    _open(settings, catalog, page="runs" if isinstance(catalog, SweeptopError) else "configs", base=base)


@click.command()
@click.option("--fresh", is_flag=True, help="Forget earlier demo runs and edits, and start over.")
@shared_options
def demo(options: Options, fresh: bool) -> None:
    """Open the UI on a simulated sweep, which needs no cluster."""
    _require_terminal(options)
    pauses.before_start()
    from tui.cli.demo import prepare_demo

    prepared = prepare_demo(fresh=fresh, read_only=options.read_only)
    _open(prepared.settings, prepared.catalog, page="runs", first_task=prepared.start)


def _parse_while_importing(options: Options) -> "ParsedFiles | None":
    """Has another process parse the settings, the theme and the masters. Its faults are met again here."""
    from tui.catalog.catalog import Catalog
    from tui.ui.theme_files import load_colours

    def parse() -> "tuple[ParsedFiles, dict[Path, tuple[bytes, yamlfile.Document]]]":
        load_colours(options.settings.theme)
        return Catalog.parse_masters(options.repo), yamlfile.loaded

    if settings_file(options.settings_option).is_fifo():  # as from <(…), which can be read only once
        return None
    parsed = pauses.in_parallel(parse, meanwhile=lambda: import_module("tui.ui.app"))
    if parsed is None:
        return None
    masters, own_files = parsed
    yamlfile.loaded.update(own_files)
    return masters


def _require_terminal(options: Options) -> None:
    if options.as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise SweeptopError("The UI needs a terminal. For scripts, see the commands in `sweeptop --help`.")


def _open(settings: Settings, catalog: "Catalog | SweeptopError", **options: Any) -> None:
    from tui.ui.app import SweeptopApp

    if settings.signatures:
        from tui.diagnosis.signatures.load import load_signatures

        load_signatures(settings.signatures)  # a fault in them is told before the screen is taken
    app = SweeptopApp(settings, catalog, **options)
    app.run()
    raise SystemExit(app.return_code)
