from hypothesis import given
from hypothesis import strategies as st

from tui.text import did_you_mean, figure, plain

PIECES = ["\x1b", "[", "]", "31m", "0;", "\x07", "\x9b", "\\", "\r", "\n", "\t", "é", "\u202e", "\ud800", "a"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_nothing_that_a_terminal_obeys_is_left_and_no_line_is_lost(text):
    left = plain(text)
    assert left.replace("\n", "").replace("\t", "").isprintable()
    assert left.count("\n") == text.count("\n")


def test_an_escape_goes_with_its_arguments():
    assert plain("\x1b[1;31mred\x1b[0m \x1b]52;c;c2VjcmV0\x07[rank0] é") == "red [rank0] é"


def test_the_start_of_a_name_suggests_that_name():
    keys = ["dsr1-fp8-h200-trt", "dsr1-fp8-gb200-dynamo-sglang"]
    assert did_you_mean("dsr1-fp8-gb200", keys) == " Did you mean 'dsr1-fp8-gb200-dynamo-sglang'?"


def test_figures_have_about_four_digits():
    assert list(map(figure, (None, 0.456, 12.34, 12345.6))) == ["", "0.46", "12.3", "12,346"]
