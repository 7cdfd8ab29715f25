"""The Logs page, by keys, on real runs."""

import asyncio
import base64
import gc
import random
import re
import signal
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from rich.cells import cell_len
from textual import events
from textual.strip import Strip

from tests.logs.reading import append, numbered, stamp
from tests.runs.player import GPU_OOM, SOCKET_TIMEOUT, Benchmark
from tests.ui.driver import terminal

pytestmark = pytest.mark.slow

PREFILL, DECODE = "n1_prefill_w0.out", "n2_decode_w0.out"


@pytest.fixture
def bench(site):
    """Of a run that has started on this machine, and written nothing."""
    tracker, run = site.configure().launched()
    tracker.close()
    return Benchmark.of(run)


@asynccontextmanager
async def logs_page(site, size=(80, 24)):
    async with terminal(site.settings, site.checkout, size=size, page="runs") as screen:
        await screen.until(lambda: screen.app.session.board_state.runs, "the run")
        await screen.press("3")
        yield screen


async def choose(screen, words):
    await screen.press("o")
    await screen.type(words)
    await screen.press("enter")


async def ask(screen, key, text):
    await screen.press(key, "ctrl+u", *text, "enter")


def numbers_shown(screen, word="line"):
    return [int(number) for number in re.findall(rf"{word} (\d+) +[▐ ]│", screen.text)]


async def test_an_empty_page_says_what_to_do_and_survives_every_key(site):
    async with terminal(site.configure().settings, site.checkout, page="logs") as screen:
        await screen.sees("No runs yet", "Press 1 for Configs")
        await screen.press(*"ofeEnNw][rvySgGjkhl/&", "pageup", "pagedown")
        await screen.press("o")
        await screen.sees("There is no log yet.")


async def test_logs_appear_are_followed_paused_and_chosen(site, bench):
    async with logs_page(site, (160, 48)) as screen:
        await screen.sees("following")
        bench.write(PREFILL, f"{stamp(1)} [rank0] loads [/models/x] [b")
        bench.write(DECODE, f"{stamp(2)} HF_TOKEN=abcdefgh123")
        bench.write("n3_decode_w1.out", f"{stamp(3)} other worker")
        await screen.sees(
            "[rank0] loads [/models/x] [b", "HF_TOKEN=<hidden>", "decode w1", "all 2 decode logs"
        )

        await choose(screen, "all decode")
        await screen.sees_no("[rank0]")
        await screen.sees("other worker", "<hidden>")
        await screen.press("]")
        await screen.sees_no("other worker")
        await screen.sees("<hidden>")
        await screen.press("f")
        bench.write(DECODE, *numbered(2, 300))
        await screen.sees("paused", "line 20")
        assert "<hidden>" in screen.cursor_lines
        await screen.press("f")
        await screen.sees("300 line 300", "following")


async def test_enter_opens_the_cause_and_failures_are_walked_across_files(site, bench):
    bench.start()
    bench.begins(4)
    bench.write(PREFILL, *numbered(2, 5000))
    bench.worker_says(GPU_OOM)
    bench.write(PREFILL, *numbered(5002, 9000))
    bench.worker_says(SOCKET_TIMEOUT, "n2_decode_w0")
    async with terminal(site.settings, site.checkout, page="runs") as screen:
        await screen.until(
            lambda: [run for run in screen.app.session.board_state.runs if len(run.failures) == 2]
        )
        await screen.press("j", "enter")
        await screen.is_on("✗5001 ")
        await screen.sees("OutOfMemoryError", "1.06 GiB is free", "└ GPU OOM · prefill w0", "5002 line 5002")
        await screen.press("e")
        await screen.is_on("DistNetworkError")
        await screen.sees(DECODE, "socket time-out · line 2")
        await screen.press("E")
        await screen.is_on("✗5001 ")
        await choose(screen, "all")
        await screen.is_on("prefill w0")
        await screen.sees(f"{PREFILL}:5001")
        await screen.press("escape")
        await screen.sees("re-run")


async def test_a_cause_that_a_progress_bar_overwrote_is_shown_under_it(site, bench):
    bench.start()
    bench.begins(4)
    append(bench.logs / PREFILL, GPU_OOM.encode(), *(b"\r%d/10000" % n for n in range(10_001)), b"\n")
    async with terminal(site.settings, site.checkout, page="runs") as screen:
        await screen.until(lambda: [run for run in screen.app.session.board_state.runs if run.cause])
        await screen.press("j", "enter")
        await screen.is_on("10000/10000")
        await screen.sees("└ torch.OutOfMemoryError")


async def test_moving_searching_and_filtering_reach_the_whole_file(site, bench):
    bench.write(PREFILL, *numbered(1, 30_000))
    async with logs_page(site) as screen:
        await screen.sees("line 30000")
        await choose(screen, PREFILL)
        await screen.sees("30000 line 30000")
        first = numbers_shown(screen)[0]
        await screen.press("pageup")
        await screen.until(lambda: numbers_shown(screen)[-1] == first - 1, "the page above")
        await screen.press("g")
        await screen.is_on(" 1 line 1 ")
        await screen.press("j", "j")
        await screen.is_on(" 3 line 3 ")

        await ask(screen, "/", "e 2.345$")
        await screen.is_on("20345 line 20345")
        await screen.press("n", "n", "N")
        await screen.is_on("21345 line 21345")
        await ask(screen, "/", "(")
        await screen.sees("'(' is not a regular expression")
        await ask(screen, "/", "absent")
        await screen.sees("No line matches 'absent'.")

        await ask(screen, "&", "0000$")
        await screen.until(lambda: numbers_shown(screen) == [10_000, 20_000, 30_000], "the filtered lines")
        bench.write(PREFILL, "line 39999", "line 40000")
        await screen.sees("30002 line 40000")
        assert "39999" not in screen.text
        await screen.press("escape", "escape")
        await screen.sees("line 39999")


async def test_long_lines_wrap_scroll_sideways_and_show_a_far_match(site, bench):
    words = " ".join(f"w{number}" for number in range(700))
    bench.write(PREFILL, "top", words, "bottom")
    async with logs_page(site) as screen:
        await screen.sees("w0 w1 w2", "bottom")
        assert "w25 " not in screen.text
        await screen.press("l")
        await screen.sees("w25 ", "→ 39")
        await ask(screen, "/", "w555")
        await screen.is_on("w554 w555 w556")
        await screen.press("w", "g")
        await screen.sees("top", "w0 w1 w2", "w100 ")
        seen = set()
        while "bottom" not in screen.cursor_lines:
            await screen.press("j")
            seen.update(re.findall(r"w\d+", screen.text))
        assert seen >= set(words.split()[100:])


async def test_rows_that_have_scrolled_away_wait_for_no_garbage_collection(site, bench):
    def strips():
        return sum(isinstance(each, Strip) for each in gc.get_objects())

    bench.write(PREFILL, *(f"line {number}." for number in range(2000)))
    async with logs_page(site, size=(80, 48)) as screen:
        await screen.sees("line 1999.")
        gc.collect()
        gc.disable()
        try:
            before = strips()
            await screen.press(*["pageup"] * 40)
            grown = strips() - before
        finally:
            gc.enable()
        assert "line 1999." not in screen.text and grown < 800  # of the 1,700 that were painted


async def test_a_selection_is_copied_through_osc_52_and_saved(site, bench, monkeypatch):
    bench.write(PREFILL, "one", "\x1b[31mtwo\x1b[0m password=hunter22", "three", "four")
    async with logs_page(site) as screen:
        await screen.sees("four")
        await choose(screen, PREFILL)
        await screen.sees("4 four")
        written = []
        monkeypatch.setattr(screen.app._driver, "write", written.append)
        await screen.press("k", "v", "k")
        await screen.sees("2 lines selected")
        await screen.press("y")
        copied = b"two password=<hidden>\nthree"
        assert f"\x1b]52;c;{base64.b64encode(copied).decode()}\a" in written

        async def saved(size):
            await screen.press("S")
            await screen.sees(f"Saved {size}")
            await screen.settles()
            return max(
                Path(site.dir.parent).glob("xdg*/state/sweeptop/saved/*"), key=lambda f: f.stat().st_mtime
            )

        await screen.press("v", "j")
        assert (await saved("2 lines")).read_bytes() == copied + b"\n"
        assert (await saved("4 lines")).read_bytes() == b"one\n" + copied + b"\nfour\n"


async def test_a_huge_line_truncation_and_deletion_each_leave_a_marker(site, bench):
    bench.write(PREFILL, "before")
    async with logs_page(site) as screen:
        await screen.sees("before")
        append(bench.logs / PREFILL, b"\xff" + b"x" * 10_000_000 + b"\n", "after")
        await screen.sees("\ufffdxxxx", "after")
        await screen.press("w")
        await screen.sees("[9,984,001 more bytes]")
        await screen.press("k")
        (bench.logs / PREFILL).write_text("anew\n")
        await screen.sees("was truncated or replaced", "anew")
        (bench.logs / PREFILL).unlink()
        await screen.sees("was deleted or moved", "anew")
        await screen.press("?")
        await screen.sees("Next failure")


async def test_a_job_started_by_hand_is_followed_over_ssh_across_a_dropped_link(site, shared_rig):
    log = site.dir / "by-hand.out"
    job_id = shared_rig.slurm("sbatch", "--parsable", "-o", str(log), "--wrap=echo line 0; sleep 600")
    site.configure(shared_rig, host="rig-jump")
    try:
        async with logs_page(site) as screen:
            await screen.sees("1 line 0")
            append(log, *numbered(1, 5))
            await screen.sees("line 5")
            shared_rig.signal_sessions(signal.SIGKILL)
            append(log, *numbered(6, 9))
            await screen.sees("✗ c")
            append(log, *numbered(10, 12))
            await screen.sees("line 12", "following")
            lines = [line.text for line in screen.app.page.pane.view.lines]
            assert lines == numbered(0, 12)
    finally:
        await asyncio.to_thread(shared_rig.slurm, "scancel", job_id)


@pytest.mark.parametrize("seed", range(4))
async def test_random_keys_on_changing_logs_never_break_the_page(site, bench, seed):
    rng = random.Random(seed)
    odd = [
        "",
        "漢字" * 90,
        "\x1b[1;35mcolour\ttab\x1b[0m",
        "word " * 900,
        f"{stamp(5)} ERROR e\u0301",
        GPU_OOM,
    ]
    keys = [*"jjkkhlgGfwveEnN[]y", "pageup", "pagedown", "/ e enter", "& w enter", "& ctrl+u enter"]
    for name in (PREFILL, DECODE):
        bench.write(name, *rng.choices([*odd, *numbered(1, 30)], k=600))
    async with logs_page(site) as screen:
        await screen.until(lambda: screen.app.page.pane.cursor)
        for _ in range(150):
            name, chance = rng.choice((PREFILL, DECODE)), rng.random()
            if chance < 0.2:
                bench.write(name, *rng.choices(odd, k=rng.choice((1, 3, 200))))
            elif chance < 0.23:
                (bench.logs / name).write_text("")
            elif chance < 0.27:
                await screen.pilot.resize_terminal(*rng.choice([(20, 5), (80, 24), (160, 48)]))
            for key in rng.choice(keys).split():
                screen.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await screen.pilot.pause(0.005)
            assert "nexpected" not in screen.app.page.pane.view.problem + screen.text
            assert {cell_len(line) for line in screen.lines} == {screen.app.size.width}, screen.text
        await screen.pilot.resize_terminal(80, 24)
        await ask(screen, "&", "")
        await choose(screen, PREFILL)
        bench.write(PREFILL, "still alive")
        await screen.press("G")
        await screen.sees("still alive")


@pytest.mark.parametrize("no_color", [False, True])
async def test_a_log_s_own_colours_are_kept_unless_no_color_is_set(site, bench, monkeypatch, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    append(bench.logs / PREFILL, "\x1b[31mscarlet\x1b[0m plain\n")
    async with logs_page(site) as screen:
        await screen.sees("scarlet plain")
        red, green, _ = next(s for s in screen.segments if s.text == "scarlet").style.color.get_truecolor()
        assert (red > green) != no_color


async def test_the_lines_of_one_log_are_gone_before_those_of_the_next_arrive(site, bench):
    bench.write(PREFILL, *numbered(1, 30))
    bench.write(DECODE, GPU_OOM)
    async with logs_page(site) as screen:
        await screen.until(lambda: screen.runs[0].cause)
        await choose(screen, PREFILL)
        await screen.sees("line 30")
        await screen.press("k")
        screen.app.page.open_run(screen.runs[0].id, screen.runs[0].cause)
        assert screen.app.page.pane.cursor is None
        await screen.is_on("OutOfMemory")
