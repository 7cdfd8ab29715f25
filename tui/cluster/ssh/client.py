"""A stream through paramiko, by the route and with the keys that the user's ssh config names."""

import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress

from paramiko import Channel, SSHException, Transport

from tui.cluster.ask import Ask
from tui.cluster.errors import CONNECTION, ConnectFailed
from tui.cluster.ssh.config import Host, route
from tui.cluster.ssh.hostkeys import KnownHost
from tui.cluster.ssh.login import Keyring, Login
from tui.cluster.streams import SHELL_COMMAND, ProcessStream, deadline, last_words

# Without a handler, its errors would be printed across the UI.
logging.getLogger("paramiko").addHandler(logging.NullHandler())

_SESSION_SECONDS = 30


class _Transport(Transport):
    known: KnownHost

    @property
    def preferred_keys(self) -> tuple[str, ...]:
        return tuple(sorted(super().preferred_keys, key=self.known.rank))


class Client:
    def __init__(self, destination: str, config: str | None, ask: Ask | None) -> None:
        self._destination = destination
        self._config = config
        self._ask = ask
        self._keyring = Keyring()

    def open(self) -> "SshStream":
        return SshStream(route(self._destination, self._config), self._keyring, self._ask)


class SshStream:
    def __init__(self, hosts: list[Host], keyring: Keyring, ask: Ask | None) -> None:
        self._closers: list[Callable[[], object]] = []
        self._proxy: ProcessStream | None = None
        transport: Transport | None = None
        try:
            for host in hosts:
                transport = self._greet(host, self._reach(host, transport), ask)
                Login(transport, host, keyring, ask).run()
            assert transport
            with deadline(_SESSION_SECONDS, self.close):
                self._channel = transport.open_session(timeout=_SESSION_SECONDS)
                self._channel.exec_command(SHELL_COMMAND)
        except BaseException as error:
            said = last_words(self._proxy.errors()) if self._proxy else ""
            self.close()
            if isinstance(error, OSError | EOFError | SSHException):
                raise _unreachable(host, error, said) from None
            raise
        self.recv = self._channel.recv
        self.sendall = self._channel.sendall

    def _reach(self, host: Host, through: Transport | None) -> socket.socket | Channel:
        if through:
            tunnel = through.open_channel(
                "direct-tcpip", host.address, ("127.0.0.1", 0), timeout=host.connect_seconds
            )
            # It ends with the socket under it. Closing it says goodbye first, which raises on paramiko's own
            # thread if that socket is gone, and waits if it is frozen.
            tunnel.close = lambda: None  # type: ignore[method-assign]
            return tunnel
        if command := host.get("proxycommand"):
            self._proxy = ProcessStream(
                [os.environ.get("SHELL") or "sh", "-c", f"exec {host.filled(command)}"]
            )
            self._closers.append(self._proxy.close)
            return self._proxy.socket
        connection = socket.create_connection(host.address, host.connect_seconds)
        self._closers.append(connection.close)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _greet(self, host: Host, connection: socket.socket | Channel, ask: Ask | None) -> Transport:
        transport = _Transport(connection)
        self._closers.append(transport.close)
        transport.known = KnownHost(host)
        transport.use_compression(host.enabled("compression"))
        # paramiko can deadlock in a rekey that it starts itself, so that is left to the server.
        transport.packetizer.REKEY_BYTES = transport.packetizer.REKEY_PACKETS = 2**40
        # A proxy may first wait for a login in the browser.
        seconds = _SESSION_SECONDS if self._proxy and not host.get("connecttimeout") else host.connect_seconds
        transport.banner_timeout = seconds
        transport.start_client(timeout=2 * seconds)
        transport.known.verify(transport.get_remote_server_key(), ask)
        return transport

    def failure(self) -> ConnectFailed | None:
        if self._channel.recv_stderr_ready() and self._channel.exit_status not in (0, -1):
            said = last_words(self._channel.recv_stderr(1 << 16))
            return ConnectFailed(
                CONNECTION, f"The login shell ended: {said}", "Check that you can log in with ssh."
            )
        return None

    def close(self) -> None:
        for close in self._closers:
            with suppress(OSError, EOFError, SSHException):
                close()


def _unreachable(host: Host, error: BaseException, proxy_said: str) -> ConnectFailed:
    remedy = f"Check the network or VPN, and that `ssh {host.alias}` works."
    if proxy_said:
        problem = f"its ProxyCommand said: {proxy_said}"
    elif isinstance(error, socket.gaierror):
        problem, remedy = "its name is not known", f"Check `host:` in the settings. {remedy}"
    elif "banner" in str(error) or not str(error):
        problem = "no SSH server answered"
    else:
        problem = getattr(error, "strerror", None) or getattr(error, "text", None) or str(error)
    return ConnectFailed(CONNECTION, f"Could not reach {host.label}: {problem.rstrip('.')}.", remedy)
