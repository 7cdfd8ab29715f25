"""The application: makes the session and the pages, moves between them, and passes keys on."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, cast

from rich.text import Text
from textual import events

from tui import pauses
from tui.catalog.catalog import Catalog
from tui.catalog.masters.keys import Job
from tui.errors import SweeptopError
from tui.settings import Settings
from tui.ui.page import Page
from tui.ui.screen import BaseScreen
from tui.ui.state.session import PAGES, Session
from tui.ui.theme_files import theme_files, user_theme_dir
from tui.ui.themes import ThemedApp
from tui.ui.widgets.rows import message

if TYPE_CHECKING:
    from tui.cluster.ask import Question
    from tui.diagnosis.model import Cause
    from tui.runs.tracking.tracker import Tracker
    from tui.ui.configs.page import ConfigsPage
    from tui.ui.logs.page import LogsPage
    from tui.ui.runs.page import RunsPage

_WELCOME_SECONDS = 12


class Welcome(NamedTuple):
    """What the app's first task, such as starting the demo, leaves for the user."""

    text: str
    run_id: str | None = None  # to select


class SweeptopApp(ThemedApp, inherit_bindings=False):
    TITLE = "sweeptop"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self,
        settings: Settings,
        catalog: Catalog | SweeptopError,
        *,
        page: str = "configs",
        first_task: "Callable[[Tracker], Welcome] | None" = None,
        base: str | None = None,
    ) -> None:
        """Without a catalog, the Configs page shows why there is none, and runs can still be watched."""
        self.DEFAULT_MODE = page  # type: ignore[misc]
        super().__init__(settings.theme)
        self.animation_level = "none"
        self.session = Session(self, settings, catalog, navigator=self, ask=self._ask, base=base)
        self.session.board_state.on_change = self._board_changed
        for name in PAGES:
            self.add_mode(name, partial(self._make_page, name))
        self._first_task = first_task
        self._previous_page = page

    def _make_page(self, name: str) -> Page:
        """Imports a page's code when it is first opened, which keeps the start quick."""
        page_class = getattr(import_module(f"tui.ui.{name}.page"), f"{name.title()}Page")
        return cast(Page, page_class(self.session))

    def on_ready(self) -> None:
        """Starts all that the first screen does not need, once that is painted."""
        pauses.after_first_paint()
        self.session.start(then=self._records_loaded)
        self.set_interval(1, self._tick)
        self.session.watcher.watch([user_theme_dir()], lambda _: self.use_theme(self.theme_name))

    def _records_loaded(self) -> None:
        if self._first_task:
            work = partial(self._first_task, self.session.board_state.tracker)
            self.session.run_operation("setting up", work, self._welcome)

    async def _welcome(self, welcome: Welcome) -> None:
        self.session.notify.info(welcome.text, seconds=_WELCOME_SECONDS)
        if welcome.run_id and self.current_mode == "runs" and self.screen is self.page:
            await self.show_run(welcome.run_id)

    def on_unmount(self) -> None:
        self.session.close()

    def _fatal_error(self) -> None:
        """Reports a crash in place of Textual, which prints every local variable, secrets included."""
        from tui.debug import report_unexpected

        assert self._exception
        self.panic(Text(f"{report_unexpected('The screen', self._exception)} Your runs go on."))

    async def on_event(self, event: events.Event) -> None:
        is_typed_key = isinstance(event, events.Key) and not event.is_forwarded
        screen = self.screen if is_typed_key else None
        if not (isinstance(screen, BaseScreen) and await screen.press(cast(events.Key, event))):
            await super().on_event(event)

    @property
    def page(self) -> Page | None:
        """The page in view, under any dialogs. There is none while the app starts or ends."""
        if not self.is_running or self.current_mode not in self._screen_stacks:
            return None
        return next((screen for screen in self.screen_stack if isinstance(screen, Page)), None)

    def _board_changed(self) -> None:
        if self.page:
            self.page.update_from_board()

    def _tick(self) -> None:
        if self.page:
            self.page.tick()

    def _ask(self, question: "Question") -> str | None:
        from tui.ui.dialogs.login import ask_user

        return ask_user(self.session, question)

    # The session's navigator

    async def go_to(self, page: str) -> None:
        if page != self.current_mode:
            self._previous_page = self.current_mode
            await self.switch_mode(page)

    async def go_back(self) -> None:
        await self.go_to(self._previous_page)

    async def show_run(self, run_id: str) -> None:
        await self.go_to("runs")
        cast("RunsPage", self.page).show_run(run_id)

    async def show_log(self, run_id: str, cause: "Cause | None") -> None:
        await self.go_to("logs")
        cast("LogsPage", self.page).open_run(run_id, cause)

    async def show_key(self, name: str) -> None:
        (await self._configs_page()).show_key(name)

    async def show_job(self, job: Job) -> None:
        (await self._configs_page()).show_job(job)

    async def show_recipe(self, name: str) -> None:
        (await self._configs_page()).show_recipe(name)

    async def _configs_page(self) -> "ConfigsPage":
        await self.go_to("configs")
        return cast("ConfigsPage", self.page)

    # Themes

    def use_theme(self, name: str) -> None:
        try:
            self.apply_theme(name)
        except SweeptopError as error:
            self.session.notify.error(error)

    def refresh_css(self, animate: bool = True) -> None:
        super().refresh_css(animate)
        if self.page:
            self.page.restyle()

    # The actions of every page

    async def do_configs(self) -> None:
        await self.go_to("configs")

    async def do_runs(self) -> None:
        await self.go_to("runs")

    async def do_logs(self) -> None:
        await self.go_to("logs")

    async def do_results(self) -> None:
        await self.go_to("results")

    async def do_cluster(self) -> None:
        await self.go_to("cluster")

    async def do_back(self) -> None:
        await self.go_back()

    async def do_help(self) -> None:
        from tui.ui.dialogs.help import Help

        assert self.page
        await self.session.open(Help(self.session.keymap.actions(self.page.GROUPS)))

    async def do_palette(self) -> None:
        from tui.ui.dialogs.palette import open_palette

        assert self.page
        await open_palette(self.page)

    async def do_theme(self) -> None:
        from tui.ui.dialogs.input import Choice, Picker

        choices = [Choice(name, name, "in use" if name == self.theme_name else "") for name in theme_files()]
        picker = Picker("Theme, until you quit; `theme:` in the settings keeps it", choices)
        await self.session.open(picker, self.use_theme)

    def do_suspend(self) -> None:
        self.action_suspend_process()

    async def do_quit(self) -> None:
        if not self.session.under_way:
            self.exit()
            return
        from tui.ui.dialogs.base import Confirm

        doing = ", ".join(self.session.under_way)
        layout = message(f"sweeptop is still {doing}. What is not done by then stays undone.")
        await self.session.open(Confirm("Quit now?", layout, "quit"), lambda _: self.exit())
