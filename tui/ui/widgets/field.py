"""One line to type in."""

from collections.abc import Callable

from textual import events
from textual.widgets import Input

from tui.text import plain


class Field(Input):
    def __init__(
        self,
        value: str = "",
        *,
        hint: str = "",
        secret: bool = False,
        changed: Callable[[str], None] | None = None,
    ) -> None:
        super().__init__(plain(value), placeholder=hint, password=secret, compact=True, select_on_focus=False)
        self.cursor_blink = False
        self._changed = changed
        self._reported = self.value

    def take(self, event: events.Key) -> bool:
        """Applies plain typing at once, so that it is in order with the Enter that follows it."""
        if event.is_printable and event.character:
            self.insert_text_at_cursor(event.character)
        elif event.key == "backspace":
            self.action_delete_left()
        elif event.key == "ctrl+u":
            self.action_delete_left_all()
        else:
            return False
        self.on_input_changed()
        return True

    def on_mount(self) -> None:
        self.cursor_position = len(self.value)

    def on_input_changed(self) -> None:
        if self._changed and self.value != self._reported:
            self._reported = self.value
            self._changed(self.value)
