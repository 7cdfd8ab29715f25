"""Logs in on a transport. A refused secret ends the attempt: a second try could lock the account."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from paramiko import AuthenticationException, BadAuthenticationType, PKey, SSHException, Transport

from tui.cluster.ask import Ask, Question
from tui.cluster.errors import LOGIN, ConnectFailed
from tui.cluster.ssh.config import Host
from tui.cluster.ssh.identities import Identities

_ANSWER_SECONDS = 600  # Someone may have to find their phone.
_MAX_QUESTIONS = 8
_CUT_OFF = "closed the connection during the login."
_SWITCHES = {
    "publickey": "pubkeyauthentication",
    "keyboard-interactive": "kbdinteractiveauthentication",
    "password": "passwordauthentication",
}
_PASSWORD = re.compile(r"password[^:]*:?\s*$", re.IGNORECASE)
_ONE_TIME = re.compile(r"one.?time|otp|token|code|pin\b|factor|oath|\bnew\b", re.IGNORECASE)


@dataclass
class Keyring:
    """What a link keeps in memory, so that a reconnect asks only for what cannot be used twice."""

    identities: Identities = field(default_factory=Identities)
    # By host. None once a password that worked has been refused: it may hide a one-time code.
    passwords: dict[str, str | None] = field(default_factory=dict)


class Login:
    def __init__(self, transport: Transport, host: Host, keyring: Keyring, ask: Ask | None) -> None:
        self._transport = transport
        self._host = host
        self._user = host.get("user")
        self._keyring = keyring
        self._ask = ask
        self._notes: list[str] = []
        self._keys: Iterator[PKey] = keyring.identities.offer(host, ask and self._passphrase, self._notes)
        self._prompts: list[str] = []
        self._instructions = ""
        self._password: str | None = None
        self._reused = False
        self._stopped: ConnectFailed | None = None

    def run(self) -> None:
        try:
            self._authenticate()
        except (SSHException, OSError, EOFError):
            if self._stopped or self._prompts:
                raise self._stopped or self._failure(_CUT_OFF) from None
            raise
        finally:
            if not self._transport.is_authenticated():
                self._keyring.identities.forget_skipped()
        if self._password is not None:
            self._keyring.passwords.setdefault(self._host.label, self._password)

    def _authenticate(self) -> None:
        try:
            offered = self._transport.auth_none(self._user)
        except BadAuthenticationType as answer:
            offered = answer.allowed_types
        wanted = (self._host.get("preferredauthentications") or ",".join(_SWITCHES)).split(",")
        methods: dict[str, Callable[[], list[str] | None]] = {
            "publickey": self._by_key,
            "keyboard-interactive": self._by_questions,
            "password": self._by_password,
        }
        left = [name for name in wanted if name in methods and self._host.enabled(_SWITCHES[name])]
        while not self._transport.is_authenticated():
            name = next((name for name in left if name in offered), None)
            if name is None:
                raise self._no_way_in(offered)
            further = methods[name]()
            if further is None or name != "publickey":
                left.remove(name)
            offered = further or offered

    # Each returns the methods that the host still wants, or None if this one led nowhere.

    def _by_key(self) -> list[str] | None:
        for refused, key in enumerate(self._keys):
            try:
                return self._transport.auth_publickey(self._user, key)
            except (SSHException, OSError, EOFError) as error:
                closed = not self._transport.is_active()
                if closed and refused:
                    raise self._failure(
                        "closed the connection while keys were being tried.",
                        "If you have many, name the right one with IdentityFile and IdentitiesOnly.",
                    ) from None
                if closed or "timeout" in str(error):
                    raise  # The network failed, not the key, so this may be tried again.
        return None

    def _by_questions(self) -> list[str] | None:
        self._transport.auth_timeout = _ANSWER_SECONDS
        asked = len(self._prompts)
        try:
            return self._transport.auth_interactive(self._user, self._answers)
        except AuthenticationException:
            if len(self._prompts) == asked and self._transport.is_active():
                return None
            raise self._stopped or self._refused() from None

    def _by_password(self) -> list[str] | None:
        self._transport.auth_timeout = _ANSWER_SECONDS
        password = self._answer("Password:", echo=False)
        try:
            return self._transport.auth_password(self._user, password, fallback=False)
        except AuthenticationException:
            raise self._refused() from None

    def _answers(self, title: str, instructions: str, prompts: Sequence[tuple[str, bool]]) -> list[str]:
        """On paramiko's thread. Instructions may come in a round of their own, before their prompt."""
        self._instructions += "".join(f"{text.strip()}\n" for text in (title, instructions) if text.strip())
        try:
            return [self._answer(prompt, echo) for prompt, echo in prompts]
        except ConnectFailed as failure:
            self._stopped = failure
            raise SSHException(failure.reason) from None  # ends the transport without an answer

    def _answer(self, prompt: str, echo: bool) -> str:
        is_password = not echo and _PASSWORD.search(prompt) and not _ONE_TIME.search(prompt)
        if (is_password and prompt in self._prompts) or len(self._prompts) >= _MAX_QUESTIONS:
            raise self._refused()
        self._prompts.append(prompt)
        first_password = is_password and self._password is None
        answer = self._keyring.passwords.get(self._host.label) if first_password else None
        if answer is None:
            answer = self._put(f"{self._host.label}\n{self._instructions}{prompt.strip()}", echo)
        else:
            self._reused = True
        self._instructions = ""
        if first_password:
            self._password = answer
        return answer

    def _passphrase(self, text: str) -> str:
        return self._put(text, echo=False)

    def _put(self, text: str, echo: bool) -> str:
        if not self._ask:
            raise self._failure(
                "asks for a password or a code, and there is no terminal to ask on.",
                "Run this on a terminal, use a key, or share a ControlMaster with `transport: openssh`.",
            )
        answer = self._ask(Question("text" if echo else "secret", self._host.alias, text))
        if answer is None:
            raise self._failure("asked a question that was dismissed.", "Retry when you are ready to log in.")
        if not self._transport.is_active():
            raise self._failure("stopped waiting for the answer.")
        return answer

    def _refused(self) -> ConnectFailed:
        if not self._transport.is_active():
            return self._failure(_CUT_OFF)
        if self._reused:
            self._keyring.passwords[self._host.label] = None
        return self._failure(
            "refused the password or code.", "Check it, then retry: sweeptop does not by itself."
        )

    def _no_way_in(self, offered: Sequence[str]) -> ConnectFailed:
        if any(method.startswith("gssapi") for method in offered):
            self._notes.append("For Kerberos, set `transport: openssh`.")
        usual = f"Check that `ssh {self._host.alias}` works: User, IdentityFile, your agent."
        problem = f"accepted none of your keys (it takes: {', '.join(offered)})."
        return self._failure(problem, " ".join([usual, *self._notes]))

    def _failure(self, problem: str, remedy: str = "Retry to log in again.") -> ConnectFailed:
        return ConnectFailed(LOGIN, f"{self._host.label} {problem}", remedy, needs_login=True)
