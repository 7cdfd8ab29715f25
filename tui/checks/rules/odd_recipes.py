"""A recipe that is the odd one out among its siblings. Most such differences are meant, so most are hints."""

import posixpath
from collections import defaultdict

from tui.catalog.oddness import Group, Oddity, Signal, near_miss, varies_by_design
from tui.catalog.recipe import Recipe, role_of
from tui.catalog.setting import Key
from tui.catalog.siblings import families
from tui.catalog.values import canonical, mapping
from tui.checks.finding import Place
from tui.checks.rule import Slip, Slips, listed, on_checkout, on_recipe
from tui.checks.rules.sizes import is_queueing
from tui.checks.subjects import Checkout, Sheet

_QUORUM = 3  # siblings that must agree before one that does not is odd, unless _AGREEING says otherwise
_MOST_WAYS = 5
_COMMON = 10  # recipes that must use a name before it counts as the right spelling
_MISSING = (Signal.MISSING_KEY, Signal.MISSING_COMPANION)
_VALUES = (Signal.LONE_VALUE, Signal.LONE_NUMBER, Signal.PREFILL_TWIN)
_STRAY = (Signal.STRAY_KEY, Signal.STRAY_BLOCK)
_LONE = (*_MISSING, Signal.LONE_VALUE, Signal.LONE_NUMBER, Signal.STRAY_KEY)
_AGREEING = {Signal.STRAY_KEY: 4} | dict.fromkeys((*_MISSING, Signal.LONE_VALUE, Signal.NEAR_MISS), 2)
_TUNING = (Signal.LONE_NUMBER, *_STRAY)  # not worth a word in a recipe that no key runs


def _groups(checkout: Checkout, folder: str) -> dict[str, list[Group]]:
    """Each recipe's family, and then all of its kind in the folder: a slip can put it outside its family."""
    recipes = checkout.catalog.recipes_in(folder)
    kinds = defaultdict(list)
    for recipe in recipes:
        kinds[recipe.selector and recipe.file, recipe.engine, recipe.disaggregated].append(recipe)
    groups = defaultdict(list)
    for members in dict.fromkeys(map(tuple, (*families(recipes), *kinds.values()))):
        group = Group(members)
        for recipe in members if len(members) > 2 else ():
            groups[recipe.name].append(group)
    return groups


def _groups_of(sheet: Sheet) -> list[Group]:
    groups = sheet.checkout.once(_groups, posixpath.dirname(sheet.recipe.file))
    return groups.get(sheet.recipe.name, [])


def _oddities(checkout: Checkout, recipe: Recipe) -> list[Oddity]:
    found: dict[object, Oddity] = {}
    for group in _groups_of(Sheet(checkout, recipe)):
        for oddity in group.oddities(recipe):
            if varies_by_design(oddity.keys[0]) and oddity.signal not in (Signal.NEAR_MISS, *_MISSING):
                continue
            known = found.get(which := (oddity.signal in _VALUES, oddity.path))
            if not known or (not _is_clear(known) and _is_clear(oddity)):
                found[which] = oddity
    return list(found.values())


def _is_clear(oddity: Oddity) -> bool:
    return not oddity.doubt and oddity.others >= _AGREEING.get(oddity.signal, _QUORUM)


def _slips(sheet: Sheet, signals: tuple[Signal, ...], advice: str) -> Slips:
    for oddity in sheet.checkout.once(_oddities, sheet.recipe):
        is_shown = _is_clear(oddity) and not (oddity.signal in _TUNING and sheet.is_retired)
        if oddity.signal in signals and (is_shown or _is_edited(sheet)):
            role, ends = role_of(oddity.keys[0]), tuple(Place(*end) for end in oddity.related)
            yield Slip(
                Place(sheet.recipe.file, oddity.line),
                f"{role}: {oddity.why}" if role else oddity.why,
                advice,
                ends,
                topic=oddity.path[-1],
                gist=".".join(oddity.path),
                only_if_new=not is_shown,
            )


def _is_edited(sheet: Sheet) -> bool:
    """Whether an edit may have made it odd. A recipe that is new, or left as it was, is odd by design."""
    base = sheet.checkout.base
    if base is None:  # this may be the base itself, against which the other side's slips are matched
        return True
    before = base.recipe(sheet.recipe.name)
    return before is not None and before.value != sheet.recipe.value


@on_recipe("misspelt", "warning")
def key_is_spelt_unlike_its_siblings(sheet: Sheet) -> Slips:
    yield from _slips(sheet, (Signal.NEAR_MISS,), "Spell it as they do.")


@on_recipe("missing-key", "hint")
def alone_lacks_a_key(sheet: Sheet) -> Slips:
    yield from _slips(sheet, _MISSING, "Add it, unless it is meant.")


@on_recipe("odd-value", "hint")
def alone_has_another_value(sheet: Sheet) -> Slips:
    yield from _slips(sheet, _VALUES, "Correct it, unless it is meant.")


@on_recipe("stray-key", "hint")
def alone_has_a_key(sheet: Sheet) -> Slips:
    yield from _slips(sheet, _STRAY, "Remove it, unless it is meant.")


@on_recipe("capacity", "hint")
def admits_fewer_than_its_peers(sheet: Sheet) -> Slips:
    capacity = sheet.recipe.capacity
    if capacity and not is_queueing(capacity, max(sheet.recipe.concurrencies, default=0)):
        yield from _slips(sheet, (Signal.LOW_CAPACITY,), "Raise it, unless it is meant.")


@on_recipe("odd-recipe", "hint")
def stands_out_in_several_ways(sheet: Sheet) -> Slips:
    """No one way is clearly a slip, but a recipe that was copied from another family looks like this."""
    groups = _groups_of(sheet)
    ways = [
        oddity
        for oddity in sheet.checkout.once(_oddities, sheet.recipe)
        if oddity.doubt and oddity.others >= _QUORUM and oddity.signal in _LONE
        if not any(group.doubt(sheet.recipe, oddity) for group in groups if group.others == oddity.others)
    ]
    if len(ways) > _MOST_WAYS:  # it is another design, yet may lack what its siblings have learnt
        ways = [way for way in ways if way.signal in _MISSING]
    if ways:
        names = dict.fromkeys(f"{'no ' * (way.signal in _MISSING)}{way.path[-1]}" for way in ways)
        place, *ends = (Place(sheet.recipe.file, way.line) for way in ways)
        problem = f"The recipe differs from all its siblings in: {listed(names, 20)}."
        advice = "Look them over with `sweeptop diff`."
        yield Slip(place, problem, advice, tuple(ends), sheet.recipe.name)


def _lacked_by_two(checkout: Checkout, group: Group) -> list[Key]:
    size = len(group.members)
    return [key for key, held in group.held.items() if held == size - 2 and not varies_by_design(key)]


@on_recipe("missing-key", "hint")
def two_lack_a_key(sheet: Sheet) -> Slips:
    """A slip that was copied once. Where the two lack more, they are a design of their own."""
    recipe = sheet.recipe
    for group in (group for group in _groups_of(sheet)[:1] if group.others > 2 * _QUORUM - 1):
        lacked = [key for key in sheet.checkout.once(_lacked_by_two, group) if key not in recipe.settings]
        for key in lacked if len(lacked) <= 2 else ():
            sibling, usual = group.example(key, recipe)
            problem = (
                f"{usual.path[-1]} is missing; {group.others - 1} of its {group.others} siblings set it."
            )
            yield Slip(
                sheet.at(*usual.path),
                f"{role_of(key)}: {problem}" if role_of(key) else problem,
                "Add it, unless it is meant.",
                (Place(sibling.file, usual.line),),
                topic=usual.path[-1],
                gist=".".join(usual.path),
            )


def _names_in_use(checkout: Checkout) -> dict[str, dict[str, list[tuple[Recipe, int]]]]:
    """Where each flag of an engine, and each environment variable, is written."""
    uses: dict[str, dict[str, list[tuple[Recipe, int]]]] = defaultdict(lambda: defaultdict(list))
    for recipe in checkout.catalog.recipes:
        for role in recipe.roles:
            flags = mapping(recipe.get(*recipe.flag_key(role)))
            for name, line in flags.lines.items():
                uses[recipe.engine or ""][canonical(name)].append((recipe, line))
            for name, line in mapping(recipe.get("backend", f"{role}_environment")).lines.items():
                uses[""][name].append((recipe, line))
    return uses


def _may_be_typed_for(name: str, meant: str) -> bool:
    half = len(name) // 2 - 1  # a slip leaves one half of a word alone, which is quick to see
    alike = name[:half] == meant[:half] or (name[-half:] == meant[-half:] and name[:1] == meant[:1])
    return alike and name != meant and abs(len(name) - len(meant)) < 3 and near_miss((name,), (meant,))


@on_checkout("misspelt", "hint", everywhere=True)
def name_is_a_letter_off_a_common_one(checkout: Checkout) -> Slips:
    """A slip that was copied into a whole new family, where no sibling shows it up."""
    for uses in _names_in_use(checkout).values():
        common = [name for name, places in uses.items() if len(places) >= _COMMON]
        for name, places in uses.items():
            folders = (recipe.file.rpartition("/")[0] for recipe, _ in places)
            if len(set(folders)) > 1:
                continue
            meant = next((other for other in common if _may_be_typed_for(name, other)), None)
            for recipe, line in places if meant and len(uses[meant]) > len(places) else ():
                if not any(o.signal is Signal.NEAR_MISS for o in checkout.once(_oddities, recipe)):
                    problem = f"{name} is written only in this folder; other recipes have {meant}."
                    yield Slip(
                        Place(recipe.file, line), problem, "Check its spelling.", topic=name, recipe=recipe
                    )
