"""What can go wrong between sweeptop and a cluster."""

from tui.errors import ActionFailed, SweeptopError


class LinkError(SweeptopError):
    """The cluster did not answer."""


class NotSent(LinkError):
    """The request never left, so it is safe to repeat."""


class OutcomeUnknown(LinkError):
    """The request may or may not have been carried out. A submit must not be repeated."""


class RemoteError(SweeptopError):
    """The cluster answered that it could not. `errno` is a name such as `ENOENT`, where there is one."""

    def __init__(self, message: str, errno: str | None) -> None:
        super().__init__(message)
        self.errno = errno


class SlurmError(SweeptopError):
    """A Slurm command failed. What was known before is stale, not wrong."""


class NoAccounting(SlurmError):
    """This cluster keeps no history of jobs."""


class Refused(ActionFailed):
    """Slurm turned a cancel down."""


class ConnectFailed(SweeptopError):
    """One attempt to connect failed, at `step`.

    With `needs_login`, only a person may try again: a blind retry could lock the account.
    """

    def __init__(self, step: str, reason: str, remedy: str, *, needs_login: bool = False) -> None:
        super().__init__(f"{reason} {remedy}")
        self.step = step
        self.reason = reason
        self.remedy = remedy
        self.needs_login = needs_login


# The steps of connecting, in order.
SSH_CONFIG, CONNECTION, HOST_KEY, LOGIN, PYTHON = "ssh config", "connection", "host key", "login", "python"
