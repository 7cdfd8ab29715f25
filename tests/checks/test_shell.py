import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tui.checks import shell

JOB = {"MODEL": "dsr1", "PRECISION": "fp4", "EMPTY": ""}


def is_refused(script):
    steps = shell.certain_steps(shell.parse(script), JOB)
    return any(shell.is_failure(step.command.text) for step in steps)


@pytest.mark.parametrize(
    "script",
    [
        'if [ "$MODEL" = glm5 ]; then :; else exit 1; fi',
        'if [[ $MODEL != "dsr1" ]] ||\n   [[ ${PRECISION} == fp? ]]; then\n  exit 2\nfi',
        'case "$MODEL" in\n  glm5|kimi*) echo ok ;;\n  *)\n    echo "no; really"\n    exit 1\n    ;;\nesac',
        'NAME="$MODEL-${EMPTY:-x}"\nif [[ $NAME == dsr1-x ]]; then exit 1; fi',
        "cat <<EOF\nfi\nit's text\nEOF\nif [[ -z $EMPTY ]]; then exit 1; fi # it's true",
        "die() {\n  if true; then exit 0; fi\n}\nif [[ -n $MODEL ]]; then exit 1; fi",
        "if [[ -f x ]]; then exit 1; fi\nif [[ $MODEL == dsr1 ]]; then\r\n  exit 1\r\nfi",
    ],
)
def test_an_exit_that_is_certain_is_found(script):
    assert is_refused(script)


@pytest.mark.parametrize(
    "script",
    [
        "if [[ $MODEL == dsr1 ]]; then :; else exit 1; fi",
        "if [[ $UNKNOWN == x ]]; then :; else exit 1; fi",
        "if [[ -d /models ]]; then MODEL=glm5; fi\nif [[ $MODEL != glm5 ]]; then exit 1; fi",
        "if [[ -d /models ]]; then exit 0; fi\nif [[ $MODEL != glm5 ]]; then exit 1; fi",
        "MODEL=$(lookup)\nif [[ $MODEL != glm5 ]]; then exit 1; fi",
        "die() { exit 1; }\nmake || { echo failed; exit 1; }\nmake || exit 1",
        "for x in $LIST; do exit 1; done",
        'srun bash -c "\n  exit 1\n"\n# exit 1',
        "case $MODEL in ds*) : ;; *) exit 1 ;; esac",
        "if [[ $MODEL =~ ^ds ]]; then :; else exit 1; fi",
        "if true; then\n" * 1000 + "exit 1",
    ],
    ids=lambda script: script[:30],
)
def test_an_exit_that_is_not_certain_is_not(script):
    assert not is_refused(script)


TESTS = st.recursive(
    st.sampled_from(
        ['$MODEL == "dsr1"', "$MODEL != ds*", '"$PRECISION" = fp8', "-z $EMPTY", '-n "${EMPTY:-}"']
    ),
    lambda inner: (
        st.builds("{} && {}".format, inner, inner)
        | st.builds("{} || {}".format, inner, inner)
        | st.builds("! ( {} )".format, inner)
    ),
    max_leaves=5,
)


@settings(max_examples=60)
@given(TESTS, TESTS)
def test_conditions_are_decided_as_bash_decides_them(first, second):
    script = f"if [[ {first} ]]; then :; elif [[ {second} ]]; then exit 1; fi"
    assert is_refused(script) == bool(subprocess.run(["/bin/bash", "-c", script], env=JOB).returncode)


WORDS = "if then elif else fi case in esac ;; ; \n { } ( ) [[ ]] ! && || == "
WORDS += "\" ' \\ # <<EOF EOF $MODEL A=1 exit 1 do done"


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=30))
def test_any_text_can_be_followed(words):
    script = " ".join(words)
    for step in shell.certain_steps(shell.parse(script), JOB):
        assert 1 <= step.command.line <= script.count("\n") + 1
