"""Processes that outlive the connection.

Each is known by a file, its handle, which the client names beforehand. So one whose start was never
acknowledged can be found again, and cannot be started twice.
"""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from typing import Dict, List, Optional

from tui.cluster.remote import commands
from tui.cluster.remote.ops import locate, native, operation, portable
from tui.cluster.remote.wire import Message

# Outlasts a TERM to its group, to note the exit code, and so that the group keeps a leader that we know.
_KEEPER = 'trap : TERM INT HUP; code_file=$1; shift; "$@"; echo $? >"$code_file"'
_EXIT = ".exit"
# How long a handle may stay empty while its process is being started.
_STARTING_SECONDS = 60


def _birth(pid: int) -> Optional[str]:
    """What tells a live process from any other that has had, or will have, its id."""
    if not os.path.isdir("/proc/self"):
        listed = subprocess.run(
            ["ps", "-o", "state=,lstart=", "-p", str(pid)],
            stdout=subprocess.PIPE,
            env={"LC_ALL": "C", "TZ": "UTC", "PATH": os.defpath},
        )
        state, _, since = listed.stdout.decode().strip().partition(" ")
        return None if state[:1] in ("", "Z") else since.strip()
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    boot = ""
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as boot_file:
        boot = boot_file.read().strip()
    return None if fields[0] == "Z" else f"{boot} {fields[19]}"


@operation
def spawn(argv: List[str], handle: str, log: str, env: Dict[str, str], cwd: Optional[str]) -> Message:
    path = locate(handle)
    for directory in map(os.path.dirname, (path, locate(log))):
        os.makedirs(directory, exist_ok=True)
    # dash would drop exported functions, such as `module`.
    shell = "bash" if shutil.which("bash") else "sh"
    program = portable(os.path.expanduser(native(argv[0])))
    keeper = [shell, "-c", _KEEPER, "sweeptop-run", portable(path) + _EXIT, program, *argv[1:]]
    with suppress(FileExistsError), open(path, "x") as file:
        try:
            with open(locate(log), "ab") as output:
                process = commands.start(
                    keeper, env, cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=output
                )
        except Exception:
            os.unlink(path)
            raise
        host, born = os.uname().nodename, _birth(process.pid)
        json.dump({"pid": process.pid, "host": host, "born": born, "started": time.time()}, file)
        threading.Thread(target=process.wait, daemon=True).start()
    return _describe(path)


def _describe(path: str) -> Message:
    try:
        with open(path) as file:
            text, written = file.read(), os.fstat(file.fileno()).st_mtime
    except FileNotFoundError:
        return {"state": "absent"}
    try:
        known = json.loads(text)
    except ValueError:
        return {"state": "running" if time.time() - written < _STARTING_SECONDS else "ended"}
    born = known.pop("born")
    if known["host"] != os.uname().nodename:
        state = "elsewhere"
    else:
        state = "running" if born and _birth(known["pid"]) == born else "ended"
    if state != "running":
        with suppress(FileNotFoundError, ValueError), open(path + _EXIT) as file:
            known.update(exit_code=int(file.read()), ended=os.fstat(file.fileno()).st_mtime)
            state = "ended"
    return {**known, "state": state}


@operation
def describe(handles: List[str]) -> Message:
    return {"processes": [_describe(locate(handle)) for handle in handles]}


@operation
def end(handle: str, grace: float) -> Message:
    path = locate(handle)
    process = _describe(path)
    if process["state"] == "running" and "pid" in process:
        # No new process gets this id while the group has a member.
        with suppress(ProcessLookupError):
            os.killpg(process["pid"], signal.SIGTERM)
            _await_end(path, grace)
            os.killpg(process["pid"], signal.SIGKILL)
            _await_end(path, 1)
    return _describe(path)


def _await_end(path: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while _describe(path)["state"] == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
