"""Slips that only the habits of the whole checkout show up."""

import pytest

from tests.checks.checkout import CONCS, FILES, RECIPE, edit, findings, line_of, places, recipe_path, write

LONELY = RECIPE.replace("sglang/", "lonely/")


@pytest.fixture
def many(root):
    """Five families of seven."""
    for path in map(recipe_path, range(1, len(CONCS) + 1)):
        text = FILES[path].replace(
            "      watchdog", """      graph-config: '{"graph_mode": 1}'\n      watchdog"""
        )
        write(root, {path.replace("sglang/", f"{folder}/"): text for folder in ("sglang", *"abcd")})
    return root


def add_lonely(root, old, new):
    write(root, {LONELY: (root / RECIPE).read_text().replace(old, new)})


def test_a_recipe_without_siblings_that_follows_the_rest_is_quiet(many):
    add_lonely(many, "interval: 50", "interval: 5")
    assert findings(many) == []


@pytest.mark.parametrize(
    ("rule", "old", "new", "at"),
    [
        ("misspelt", "watchdog-timeout", "watchdog-timout", "watchdog"),
        ("missing-key", "      disable-radix-cache: true\n", "", "    decode:"),
        ("misplaced", """graph-config: '{"graph_mode": 1}'""", "graph_mode: 1", "graph_mode"),
    ],
)
def test_a_slip_in_a_recipe_without_siblings(many, rule, old, new, at):
    add_lonely(many, old, new)
    found = [(f.file, f.line) for f in findings(many) if f.rule == rule]
    assert found == [(LONELY, line_of(many, LONELY, at))]


def test_a_worker_in_a_mode_of_its_own_may_differ_only_where_other_families_do(many):
    odd = RECIPE.replace("sglang/", "a/")
    edit(many, odd, "      tp-size: 4\n", "      tp-size: 4\n      ep-size: 4\n")
    line = edit(many, odd, "static: 0.8", "static: 0.5")
    (finding,) = findings(many)
    assert (finding.rule, places(finding)) == ("odd-recipe", [(odd, line)])
    edit(many, RECIPE.replace("sglang/", "b/"), "static: 0.8", "static: 0.7")
    assert not [finding for finding in findings(many) if finding.file == odd]
