"""A recipe that is the odd one out among its siblings. Most such differences are meant, so most are hints."""

from collections import Counter, defaultdict
from itertools import chain

from tui.catalog.oddness import Group, Oddity, Signal, near_miss, varies_by_design
from tui.catalog.recipe import Recipe, role_of
from tui.catalog.setting import Key
from tui.catalog.siblings import families
from tui.catalog.values import canonical, mapping
from tui.checks.finding import Place
from tui.checks.rule import Slip, Slips, listed, on_checkout, on_recipe
from tui.checks.rules.sizes import is_queueing
from tui.checks.subjects import Checkout, Sheet
from tui.yamlfile import Map

_QUORUM = 3  # siblings that must agree before one that does not is odd, unless _AGREEING says otherwise
_MOST_WAYS = 5
_COMMON = 10  # recipes that must use a name before it counts as the right spelling
_MISSING = (Signal.MISSING_KEY, Signal.MISSING_COMPANION)
_VALUES = (Signal.LONE_VALUE, Signal.LONE_NUMBER, Signal.PREFILL_TWIN)
_STRAY = (Signal.STRAY_KEY, Signal.STRAY_BLOCK)
_LONE = (*_MISSING, Signal.LONE_VALUE, Signal.LONE_NUMBER, Signal.STRAY_KEY)
_AGREEING = {Signal.STRAY_KEY: 4} | dict.fromkeys((*_MISSING, Signal.LONE_VALUE, Signal.NEAR_MISS), 2)
_TUNING = (Signal.LONE_NUMBER, *_STRAY)  # not worth a word in a recipe that no key runs


def _groups(checkout: Checkout, folder: str) -> dict[str, Group]:
    """Each recipe's family. One that has none, perhaps by a slip, is set against its kind in the folder."""
    recipes = checkout.catalog.recipes_in(folder)
    groups: dict[str, Group] = {}
    for family in (family for family in families(recipes) if len(family) > 2):
        groups |= dict.fromkeys((recipe.name for recipe in family), Group(family))
    kinds = defaultdict(list)
    for recipe in recipes:
        kinds[recipe.selector and recipe.file, recipe.engine, recipe.disaggregated].append(recipe)
    for kind in (kind for kind in kinds.values() if len(kind) > 2):
        if loners := [recipe.name for recipe in kind if recipe.name not in groups]:
            groups |= dict.fromkeys(loners, Group(kind))
    return groups


def _group_of(checkout: Checkout, recipe: Recipe) -> Group | None:
    return checkout.once(_groups, recipe.file.rpartition("/")[0]).get(recipe.name)


def _oddities(checkout: Checkout, recipe: Recipe) -> list[Oddity]:
    group = _group_of(checkout, recipe)
    found = group.oddities(recipe) if group else []
    return [o for o in found if o.signal is Signal.NEAR_MISS or not varies_by_design(o.keys[0])]


def _is_clear(oddity: Oddity) -> bool:
    return not oddity.doubt and oddity.others >= _AGREEING.get(oddity.signal, _QUORUM)


def _slips(sheet: Sheet, signals: tuple[Signal, ...], advice: str) -> Slips:
    for oddity in (o for o in sheet.checkout.once(_oddities, sheet.recipe) if o.signal in signals):
        is_shown = _is_clear(oddity) and not (oddity.signal in _TUNING and sheet.is_retired)
        if is_shown or _is_edited(sheet):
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
    side = sheet.checkout.other_side
    other = side.recipe(sheet.recipe.name) if side else None
    return other is not None and other.value != sheet.recipe.value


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
    group = _group_of(sheet.checkout, sheet.recipe)
    ways = [
        oddity
        for oddity in sheet.checkout.once(_oddities, sheet.recipe)
        if oddity.doubt and oddity.others >= _QUORUM and oddity.signal in _LONE
        if group and not group.doubt(sheet.recipe, oddity)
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
    if (group := _group_of(sheet.checkout, recipe)) and group.others >= 2 * _QUORUM:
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


def _blocks(checkout: Checkout) -> dict[str, list[tuple[Recipe, Map]]]:
    """Every block of flags, by engine, and every block of environment variables."""
    blocks = defaultdict(list)
    for recipe in checkout.catalog.recipes:
        for role in recipe.roles:
            blocks[recipe.engine or ""].append((recipe, mapping(recipe.get(*recipe.flag_key(role)))))
            blocks["environment"].append((recipe, mapping(recipe.get("backend", f"{role}_environment"))))
    return blocks


def _is_typo(name: str, meant: str) -> bool:
    is_alike = name[:1] == meant[:1] and len(set(name) ^ set(meant)) <= 2  # much quicker than what follows
    return is_alike and canonical(name) != canonical(meant) and near_miss((name,), (meant,))


@on_checkout("misspelt", "hint", everywhere=True)
def name_is_a_letter_off_a_common_one(checkout: Checkout) -> Slips:
    """A slip that was copied into a whole new family, where no sibling shows it up."""
    for blocks in _blocks(checkout).values():
        uses = Counter(chain.from_iterable(block for _, block in blocks))
        common = [name for name, times in uses.items() if times >= _COMMON]
        pairs = ((name, other) for name in uses for other in common if abs(len(name) - len(other)) < 3)
        meant = {
            name: other for name, other in pairs if uses[other] > 4 * uses[name] and _is_typo(name, other)
        }
        for recipe, block in blocks:
            for name in sorted(meant.keys() & block.keys()):
                is_known = any(o.signal is Signal.NEAR_MISS for o in checkout.once(_oddities, recipe))
                if not is_known and meant[name] not in block:
                    place = Place(recipe.file, block.lines[name])
                    problem = f"{name} is spelt {meant[name]} in most recipes."
                    yield Slip(place, problem, "Check its spelling.", topic=name, recipe=recipe)
