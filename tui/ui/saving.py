"""Files that the user asks for. They go beside the records, never into the checkout."""

from tui import paths
from tui.errors import SweeptopError


def save(name: str, text: str) -> str:
    """Returns the path."""
    path = paths.state_dir() / "saved" / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise SweeptopError(f"Cannot save {path}: {error.strerror}.") from error
    return str(path)
