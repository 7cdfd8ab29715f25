"""A stream through the system's `ssh`, for a ControlMaster, Kerberos or a hardware key."""

import glob
import re
import subprocess
import tempfile
from contextlib import suppress
from typing import IO

from tui.cluster.errors import CONNECTION, HOST_KEY, LOGIN, ConnectFailed
from tui.cluster.ssh.config import resolve, ssh_arguments
from tui.cluster.streams import SHELL_COMMAND, ProcessStream, last_words

_OWN_FAILURE = 255


def _batch_config(config: str | None) -> IO[str]:
    """Options do not reach the ssh that ProxyJump starts, but a file does.

    Without BatchMode that one would send empty passwords, which count as failed logins.
    """
    included = [config] if config else ["~/.ssh/config", "/etc/ssh/ssh_config"]
    file = tempfile.NamedTemporaryFile("w", prefix="sweeptop-ssh-")  # noqa: SIM115
    file.write("BatchMode yes\n" + "".join(f'Include "{glob.escape(path)}"\n' for path in included))
    file.flush()
    return file


class OpenSshStream(ProcessStream):
    """It never prompts: the user logs in with ssh in another terminal, and this shares that connection."""

    def __init__(self, destination: str, config: str | None) -> None:
        host = resolve(destination, config)
        options = {
            "BatchMode": "yes",
            "ConnectTimeout": host.connect_seconds,
            "ClearAllForwardings": "yes",
            "PermitLocalCommand": "no",
            "LogLevel": "ERROR",
            # Ends a master that we start, once its server freezes.
            "ServerAliveInterval": 5,
            "ServerAliveCountMax": 2,
        }
        if host.get("remotecommand"):
            options["RemoteCommand"] = "none"
        if host.get("controlpersist") == "no":
            # Else we might become the master, and take the user's own sessions with us when we quit.
            options["ControlMaster"] = "no"
        self._by_hand = " ".join(["ssh", *(["-F", config] if config else []), destination])
        self._shares = bool(host.get("controlpath"))
        flags = [f"-o{name}={value}" for name, value in options.items()]
        self._batch_config = _batch_config(config) if host.get("proxyjump") else None
        config = self._batch_config.name if self._batch_config else config
        super().__init__([*ssh_arguments(destination, config, *flags), SHELL_COMMAND])

    def close(self) -> None:
        super().close()
        if self._batch_config:
            self._batch_config.close()

    def failure(self) -> ConnectFailed | None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        if self.process.returncode != _OWN_FAILURE:
            return None
        errors = self.errors()
        said = f"ssh said: {last_words(errors).rstrip('.')}."
        if re.search(rb"HAS CHANGED|has changed|REVOKED|revoked", errors):
            remedy = f"Ask the site whether its key has changed; `{self._by_hand}` shows the details."
            return ConnectFailed(HOST_KEY, said, remedy, needs_login=True)
        if b"Host key verification failed" in errors:
            remedy = f"Run `{self._by_hand}` once, to check and accept its key."
            return ConnectFailed(HOST_KEY, said, remedy, needs_login=True)
        if re.search(rb"Permission denied \(|authentication failures", errors):
            first = "" if self._shares else "Set ControlMaster and ControlPath for it in your ssh config. "
            remedy = f"{first}Log in with `{self._by_hand}` in another terminal, then retry."
            return ConnectFailed(LOGIN, said, remedy, needs_login=True)
        return ConnectFailed(CONNECTION, said, f"Check the network or VPN, and that `{self._by_hand}` works.")
