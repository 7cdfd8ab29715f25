"""Runs on the cluster, detached: carries out one run's command, and leaves a receipt.

`tui.relay.receipts` starts it from this source, so it needs only the standard library of Python 3.6.
Secrets arrive over stdin, and live only in the command's environment. A command has one of three roles:

submit    makes a Slurm job and returns
launcher  makes Slurm jobs and waits for them; any that it leaves are cancelled
process   is the run itself
"""

import json
import os
import re
import select
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from typing import IO, Any, Dict, List, Optional, Set

Json = Dict[str, Any]

HEARTBEAT_SECONDS = 10
LOOK_SECONDS = 0.5
# Between SIGTERM and SIGKILL, as Slurm's default is.
KILL_AFTER_SECONDS = 30
# For a stop file that a full disk left empty: long enough for a launcher to notice that its job is gone.
DEFAULT_GRACE_SECONDS = 15
# A child that the command left in the background may hold its output open.
LAST_OUTPUT_SECONDS = 2
# A controller can be away for a restart or a fail-over, and an allocation must be given back after it.
SLURM_PATIENCE_SECONDS = 3600
CANCEL_TRIES = 5
# Our clock is the login node's, and a submit time is the controller's.
CLOCKS_DIFFER_SECONDS = 5
TAIL_BYTES = 4000
# Fits the disk block that the receipt has already.
SHORT_TAIL_CHARACTERS = 500
LONGEST_LINE_BYTES = 1000000
# Half of the usual limit on open files.
MAX_PRESERVED_FILES = 500
PRESERVED_SUFFIXES = (b".log", b".out", b".err", b".json")
# A user's own filters and formats, which would mislead a launcher's Slurm commands, and ours.
SLURM_FILTERS = (b"SQUEUE_", b"SCANCEL_", b"SACCT_", b"SINFO_")

JOB_ID = re.compile(
    rb"(?:Granted|Pending) job allocation (\d+)|Submitted (?:batch job|llm-d job:) (\d+)|Job (\d+) submitted"
    rb'|"slurm_job_id": *"?(\d+)|^\++ JOB_ID=(\d+)\r?$|^Extracted JOB_ID: (\d+)',
    re.MULTILINE,
)
PARSABLE = re.compile(rb"^(\d+)(?:;\S+)?$", re.MULTILINE)
OUTPUT_DIR = re.compile(rb'"output_dir": *("(?:[^"\\]|\\.)*")|Logs: (/.*)/logs\s*$', re.MULTILINE)
# After these, the controller may still create the job.
NO_ANSWER = re.compile(rb"timed out|Zero Bytes|(?:send|receive) failure|Unexpected message|Connection reset")
UNKNOWN_OPTION = re.compile(rb"unrecognized|no such option|unknown (?:option|argument|flag)", re.IGNORECASE)
ENDED = re.compile("BOOT_FAIL|CANCELLED|COMPLET|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT")


def raw(text: str) -> bytes:
    """Under Python 3.6 and the C locale, only bytes carry accents to the system."""
    return text.encode("utf-8", "surrogateescape")


def inside(directory: str, name: str) -> bytes:
    return raw(os.path.join(directory, name))


def write(path: bytes, data: bytes, mode: int = 0o666) -> None:
    """Replaces the file whole. It is never edited in place, since workspaces share files by hard links."""
    partial = path + b"." + os.urandom(4).hex().encode()
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
        os.rename(partial, path)
    except OSError:
        with suppress(OSError):
            os.remove(partial)
        raise


def without_slurm_filters(env: Dict[bytes, bytes]) -> Dict[bytes, bytes]:
    return {name: value for name, value in env.items() if not name.startswith(SLURM_FILTERS)}


class LogPreserver:
    """Saves the logs that a launcher deletes. They are held open, since root may own them."""

    def __init__(self, folders: List[str], destination: bytes) -> None:
        self.folders = [raw(folder) for folder in folders]
        self.destination = destination
        self.held: Dict[bytes, IO[bytes]] = {}

    def hold_new_files(self) -> None:
        for folder in self.folders:
            for directory, _, names in os.walk(folder):
                for name in names:
                    self.hold(os.path.join(directory, name))

    def hold(self, path: bytes) -> None:
        is_wanted = path.endswith(PRESERVED_SUFFIXES) and path not in self.held
        if is_wanted and len(self.held) < MAX_PRESERVED_FILES and os.path.isfile(path):
            with suppress(OSError):
                self.held[path] = open(path, "rb")  # noqa: SIM115

    def save_deleted_files(self) -> None:
        for path, file in self.held.items():
            if os.path.exists(path):
                continue
            folder = next(folder for folder in self.folders if path.startswith(folder))
            copy = os.path.join(self.destination, os.path.relpath(path, folder))
            with suppress(OSError):
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                with open(copy, "wb") as saved:
                    shutil.copyfileobj(file, saved)
                modified = os.fstat(file.fileno()).st_mtime
                os.utime(copy, (modified, modified))


class Keeper:
    def __init__(self, request: Json) -> None:
        self.request = request
        self.directory: str = request["directory"]
        self.env = without_slurm_filters(dict(os.environb))
        self.env.update((raw(name), raw(value)) for name, value in request["env"].items())
        self.env[b"PWD"] = raw(request["cwd"])
        if request["first_on_path"]:
            self.env[b"PATH"] = raw(request["first_on_path"] + ":") + self.env.get(b"PATH", b"/usr/bin:/bin")
        self.began = time.time()
        self.tail = b""
        self.was_signalled = False
        self.stop_at: Optional[float] = None
        self.unread_manifests: List[str] = list(request["manifests"])
        self.preserver = LogPreserver(request["preserve"], inside(self.directory, "saved"))
        self.receipt_path = inside(self.directory, "receipt.json")
        self.receipt: Json = {"started": self.began, "jobs": [], "announced": {}}

    def prepare(self) -> None:
        """Writes the run's files and its first receipt. Where that fails, the command must not run."""
        for path, text, mode in self.request["files"]:
            os.makedirs(os.path.dirname(raw(path)), exist_ok=True)
            write(raw(path), raw(text), mode)
        os.makedirs(os.path.dirname(raw(self.request["log"])), exist_ok=True)
        os.makedirs(inside(self.directory, "logs"), exist_ok=True)
        write(self.receipt_path, raw(json.dumps(self.receipt)))

    def update_receipt(self, **news: Any) -> None:
        self.receipt.update(news)
        try:
            write(self.receipt_path, raw(json.dumps(self.receipt)))
        except OSError:
            # A full disk must not end the run. It has no room for a new file, but may let us overwrite one.
            short = dict(self.receipt, output=self.receipt.get("output", "")[-SHORT_TAIL_CHARACTERS:])
            with suppress(OSError), open(self.receipt_path, "r+b") as file:
                file.write(raw(json.dumps(short)))
                file.truncate()

    def take_signal(self, *_: object) -> None:
        self.was_signalled = True

    def other_cluster(self) -> str:
        """Words on a variable of the login that would send the job to a queue that squeue does not read."""
        for name in (b"SBATCH_CLUSTERS", b"SALLOC_CLUSTERS"):
            cluster = self.env.get(name)
            if self.request["role"] != "process" and cluster and cluster != self.env.get(b"SLURM_CLUSTERS"):
                words = "your login sets {} to '{}', where the job could not be followed. Unset it there"
                return words.format(name.decode(), cluster.decode("utf-8", "replace"))
        return ""

    def run_request(self) -> None:
        request = self.request
        self.tail = raw(self.other_cluster())
        try:
            status = 1 if self.tail else self.run(request["argv"])
            optional = request["optional"]
            if status and optional and raw(optional) in self.tail and UNKNOWN_OPTION.search(self.tail):
                status = self.run([word for word in request["argv"] if word != optional])
        except OSError as error:
            status = 127
            self.tail += raw(
                "{}: {}".format(os.fsdecode(error.filename or request["argv"][0]), error.strerror)
            )
        for path in request["scratch"]:
            with suppress(OSError):
                os.remove(raw(path))
        self.read_manifests()
        if request["role"] == "launcher":
            self.cancel_leftover_jobs()
        elif request["role"] == "submit" and not self.receipt["jobs"]:
            self.search_for_job(status)
        self.preserver.save_deleted_files()
        output = self.tail.decode("utf-8", "replace") if status or not self.receipt["jobs"] else ""
        self.update_receipt(phase="ended", exit=status, ended=time.time(), output=output)

    def run(self, argv: List[str]) -> int:
        self.tail = b""
        with open(raw(self.request["log"]), "ab", buffering=0) as log:
            child = subprocess.Popen(
                [raw(word) for word in argv],
                cwd=raw(self.request["cwd"]),
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            self.update_receipt(pid=child.pid)
            self.pump_output(child, log)
        return child.returncode

    def pump_output(self, child: Any, log: Any) -> None:
        """Copies the output until the command ends, and ends it when asked."""
        pipes = [child.stdout.fileno()]
        signals = [signal.SIGTERM, signal.SIGKILL]
        unfinished = b""
        last_read_by = None
        next_look = 0.0
        while True:
            if last_read_by is None and child.poll() is not None:
                with suppress(OSError):  # what it left in the background goes with it, as under Slurm
                    os.killpg(child.pid, signal.SIGTERM)
                last_read_by = time.time() + LAST_OUTPUT_SECONDS
            if last_read_by and (not pipes or time.time() > last_read_by):
                break
            ready = select.select(pipes, [], [], LOOK_SECONDS if pipes else 0.05)[0]
            data = os.read(pipes[0], 65536) if ready else b""
            if ready and not data:
                pipes = []
            unfinished += data
            whole = len(unfinished)
            if data and whole < LONGEST_LINE_BYTES:
                # Whole lines where possible, so that no secret or job id is cut in two.
                whole = max(unfinished.rfind(b"\n"), unfinished.rfind(b"\r")) + 1
            self.record(unfinished[:whole], log)
            unfinished = unfinished[whole:]
            if time.time() >= next_look:
                next_look = time.time() + LOOK_SECONDS
                self.read_manifests()
                self.preserver.hold_new_files()
            if signals and last_read_by is None and self.must_stop():
                with suppress(OSError):
                    os.killpg(child.pid, signals.pop(0))
                self.stop_at = time.time() + KILL_AFTER_SECONDS
        self.record(unfinished, log)
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
        self.must_stop()  # it may have ended by itself just after being asked

    def must_stop(self) -> bool:
        """Notes a cancel or the time limit in the receipt, and says whether its grace is over."""
        now, limit = time.time(), self.request["limit"]
        if self.stop_at is None:
            grace = self.requested_grace()
            if grace is not None:
                self.stop_at = now + grace
                self.receipt["stopped"] = "cancelled"
            elif limit and now > self.began + limit:
                self.stop_at = now
                self.receipt["stopped"] = "time-limit"
        return self.stop_at is not None and now >= self.stop_at

    def requested_grace(self) -> Optional[float]:
        """The seconds that a cancel gives the command to end by itself. None if there is no cancel."""
        try:
            with open(inside(self.directory, "stop"), "rb") as file:
                return float(file.read(TAIL_BYTES))
        except ValueError:
            return 0 if self.was_signalled else DEFAULT_GRACE_SECONDS
        except OSError:
            return 0 if self.was_signalled else None

    def record(self, text: bytes, log: Any) -> None:
        for secret in self.request["secrets"]:  # launchers run under `set -x`
            text = text.replace(raw(secret), b"<hidden>")
        self.tail = (self.tail + text)[-TAIL_BYTES:]
        with suppress(OSError):
            log.write(text)
        if self.request["role"] != "process":
            self.read_ids(text)

    def read_manifests(self) -> None:
        """Today's launcher names its job, and the job's directory, in files."""
        for path in list(self.unread_manifests):
            with suppress(OSError), open(raw(path), "rb") as file:
                text = file.read(LONGEST_LINE_BYTES)
                if JOB_ID.search(text) and text.rstrip().endswith(b"}"):
                    self.unread_manifests.remove(path)
                    self.read_ids(text)

    def read_ids(self, text: bytes) -> None:
        ids = [b"".join(groups) for groups in JOB_ID.findall(text)]
        if self.request["role"] == "submit":
            ids += PARSABLE.findall(text)
        for quoted, bare in OUTPUT_DIR.findall(text):
            with suppress(ValueError, OSError):
                self.update_receipt(output_dir=json.loads(quoted.decode()) if quoted else bare.decode())
                # Older srtctl leaves this to Slurm, which before 23.02 fails the job instead.
                os.mkdir(inside(self.receipt["output_dir"], "logs"))
        self.add_jobs([found.decode() for found in ids])

    def add_jobs(self, ids: List[str]) -> None:
        new: Set[str] = set(ids) - set(self.receipt["jobs"])
        if new:
            self.receipt["announced"].update(dict.fromkeys(new, time.time()))
            self.update_receipt(jobs=sorted(self.receipt["announced"], key=int))

    def slurm(self, *argv: str, patience: float = SLURM_PATIENCE_SECONDS) -> Optional[str]:
        """The command's output, once the controller answers."""
        env = without_slurm_filters(self.env)
        env[b"SLURM_TIME_FORMAT"] = b"%s"
        pause, deadline = 2, time.time() + patience
        while True:
            try:
                output = subprocess.check_output(argv, env=env, stderr=subprocess.DEVNULL, timeout=60)
                return output.decode("utf-8", "surrogateescape")
            except (OSError, subprocess.SubprocessError) as error:
                if isinstance(error, OSError) or time.time() + pause > deadline:
                    return None
            time.sleep(pause)
            pause = min(pause * 2, 120)

    def own_jobs(self) -> Dict[str, str]:
        """The state of each job of this run: named by its tag, started in its directory, or announced."""
        fields = "--format=%F\x1f%T\x1f%V\x1f%j %k\x1f%Z\x1e"
        queue = self.slurm("squeue", "--noheader", "--all", "--states=all", f"--user={os.getuid()}", fields)
        found: Dict[str, str] = {}
        for row in (queue or "").split("\x1e\n"):
            with suppress(ValueError):
                job, state, submitted, labels, cwd = row.split("\x1f")
                is_marked = self.request["tag"] in labels or (cwd + "/").startswith(self.directory + "/")
                if is_marked or self.was_announced(job, float(submitted)):
                    found[job] = state if ENDED.match(found.get(job, "COMPLETED")) else found[job]
        return found

    def was_announced(self, job: str, submitted: float) -> bool:
        """Ids are reused, so a job that was submitted after its id was announced is another one."""
        announced = self.receipt["announced"].get(job)
        return announced is not None and int(self.began) - 1 <= submitted <= announced + CLOCKS_DIFFER_SECONDS

    def search_for_job(self, status: int) -> None:
        """A submit that got no answer, or printed no id, may have made a job all the same."""
        if status <= 0 or NO_ANSWER.search(self.tail):
            self.update_receipt(output=self.tail.decode("utf-8", "replace"))
            for pause in (0, 2, 6):
                time.sleep(pause)
                self.add_jobs(list(self.own_jobs()))
                if self.receipt["jobs"]:
                    return

    def cancel_leftover_jobs(self) -> None:
        """Does the workflow's clean-up: some launchers never give their allocation back."""
        for _ in range(CANCEL_TRIES):
            states = self.own_jobs()
            self.add_jobs(list(states))
            self.receipt.setdefault("states", states)
            left = [job for job, state in states.items() if not ENDED.match(state)]
            # scancel also fails for a job that has just ended, so look again instead of insisting.
            if not left or self.slurm("scancel", *left, patience=0) is not None:
                return


def beat(held: int) -> None:
    while True:
        time.sleep(HEARTBEAT_SECONDS)
        with suppress(OSError):
            os.utime(held)


def main(request: Json) -> None:
    """Detaches and runs the request. If the run's directory cannot be written, prints the errno instead."""
    keeper = Keeper(request)
    signal.signal(signal.SIGTERM, keeper.take_signal)
    try:
        keeper.prepare()
    except OSError as error:
        print(error.errno)
        return
    if os.fork() == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # whoever started us reads to the end of our output
        threading.Thread(target=beat, args=(request["claim"],), daemon=True).start()
        keeper.run_request()
