"""Screen products for each family of ingredient that a rule cares about."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import pandas as pd

from skinlab.skincare.ingredients import INGREDIENT_WORD, Entry, IngredientList, likeness, read_list
from skinlab.skincare.names import Names, load_names
from skinlab.skincare.wording import PERCENT, fold, percent
from skinlab.study.spelling import GAPS, name_key

HEADINGS = {
    "name": ("name", "product_name", "productname", "product", "title", "product_title"),
    "ingredients": (
        *("ingredients", "ingredients_text", "ingredient_list", "ingredients_list", "inci", "composition"),
        *("inci_list", "ingredients_(inci)", "full_ingredients", "full_ingredient_list", "ingrédients"),
    ),
    "category": ("category", "product_type", "type", "label", "categories"),
    "texture": ("texture",),
    "brand": ("brand", "brand_name", "brands"),
    "spf": ("spf",),
    "price": ("price",),
    "status": ("status", "availability", "stock_status"),
    "url": ("url", "product_url", "link"),
}
FAMILIES = ("retinoid", "strong_aha", "benzoyl_peroxide", "abrasive", "photosensitiser", "rich_texture")
PRESENT, ABSENT, UNKNOWN = "present", "absent", "unknown"

_MORE_INGREDIENTS = re.compile(
    r"(?:(?:in|non_?)?(?:active|medicinal)|key|hero|star|main|drug|other)_?(?:ingredient|substance)(?:s|\(s\))?"
    r"|(?:key_?)?actives|drug_?facts"
)
_BESIDE = ("usable", "formula", "text", "matches", "listed", "aha_percent")
_POTENT_ACIDS = ("glycolic", "lactic", "mandelic")
_ACIDS = (*_POTENT_ACIDS, "malic", "tartaric")
_NOT_ITSELF = re.compile(
    r"(?:\s+acids?)?(?:[\s-]*+(?:free|like|alt|alternatives?|substitute|replacement)\b(?! acid)"
    r"|-? (?:and|or|&) [a-z]+[ -]free)"
)
_POLYMER = re.compile(r"[\sa-z/-]{0,40}(?<![a-z])(?:co|cross)polymer")
_REST_OF_NAME = re.compile(r"\s+(?:acids?|palmitate|acetate|propionate|linoleate|retinoate)\b")
_LONGER_NAME = re.compile(r"\s*\)?[\s-]*(?!crystal|bead|granul|powder)[a-z]")
_FILLER = (
    r"(?:acids?|acide|acido|complex|blend|peel|peeling|solution|toner|serum|cream|pads"
    r"|ahas?|bha|pha|at|pure|l|of|usp)\b"
)
_FIGURE_AFTER = re.compile(rf"(?:[\s()\[\]/:*<≤-]|{_FILLER}){{0,12}}?{PERCENT}")
_FOOT_OF_RANGE = re.compile(r"\d[\d.,]{0,6} ?%? ?(?:-|to) ?(?=\d[\d.,]{0,6} ?%\s*(?:\)|\Z))")
_FIGURE_BEFORE = re.compile(rf"{PERCENT}(?:[\s)]|(?:pure|vegan|natural|free|of|de|acide|acido|l-|w/w)){{0,6}}\Z")
# A label's warning, and an entry such as "Vitamins C, E and A". Praise of a plant oil's vitamins is neither.
_VITAMIN_A = re.compile(
    r"contains vitamin a\. consider"
    r"|(?:^|[,;] ?)vitamins? (?:[b-k]\d{0,2} ?(?:, and|[,&+/]|and) ?){1,8}a(?= ?(?:[,.;&+/)]|and\b|$))"
)
_OTHER_ACTIVE = re.compile(rf"(?:{INGREDIENT_WORD.pattern}|\b(?:bha|pha|vitamin [a-e]\d?|zinc|spf))[\s(]*\Z")
_NEXT_LIST = re.compile(r"\n *(?:water|aqua)\b")
# In a name, "No Filter Glycolic Peel" denies the next word only.
_DENIED_IN_NAME = re.compile(r"\b(?:no|non|without|sans|free (?:of|from)|alternative to|than)[ -][a-z]+(?: or [a-z]+)?")
_DECLARES = re.compile(r"\b(?:contains?|containing|(?:formulated|made|infused|enriched) with)\b[^,]{0,30}\Z")


class Match(NamedTuple):
    """Words that decided a family: `start` and `end` are their place in the product's `name` or its readable `text`."""

    family: str
    words: str
    field: str
    start: int
    end: int


@dataclass(frozen=True)
class _Mention:
    key: str  # of [ingredients] in names.toml
    where: str  # name, claim, list or prose
    start: int
    end: int
    percent: float | None
    part: int = -1
    position: int | None = None  # from 1; None where position means nothing
    trace: bool = False


class _Verdict(NamedTuple):
    state: str
    why: str
    mentions: list[_Mention]


def catalogue_fields(products: pd.DataFrame, *, every_list: bool = True) -> pd.DataFrame:
    """The columns of HEADINGS as text, however the catalogue spells them, and blank where it has none.

    With `every_list`, further columns of ingredients, such as the actives, go ahead of the list under their headings.
    """
    own = {name_key(str(column)): column for column in products.columns}
    found = {field: next((own[h] for h in headings if h in own), None) for field, headings in HEADINGS.items()}
    columns = {field: "" if own is None else products[own].astype("str").fillna("") for field, own in found.items()}
    fields = pd.DataFrame(columns, index=products.index, dtype="str")
    for key in filter(_MORE_INGREDIENTS.fullmatch, own if every_list else ()):
        more = products[own[key]].astype("str").fillna("").str.strip()
        heading = key.replace("_", " ").capitalize()
        passage = f"{heading}: " + more.str.removesuffix(".") + ".\n\n"
        fields["ingredients"] = passage.mask(more.str.lower().isin(GAPS), "") + fields["ingredients"]
    return fields


def screen(products: pd.DataFrame, *, names: Names | None = None) -> pd.DataFrame:
    """Screen a table with `name` and `ingredients`, and optionally `category` and `texture`.

    The result has the same index and, for each of FAMILIES, a column of `present`, `absent` or `unknown` and a column
    `<family>_why`. Beside them are `name`, `text` (the list without markup), `usable`, `formula` (a key that equal
    formulas share, empty if the list is unusable), `matches` (the words to highlight, each a `Match`), `listed` (the
    ingredients, folded; a dash marks one that only a bullet names) and `aha_percent` (the stated total).
    """
    names = names or load_names()
    fields = catalogue_fields(products)[["name", "ingredients", "category", "texture"]]
    rows = list(zip(*(fields[column].tolist() for column in fields), strict=True))
    screened = {row: _screen_product(*row, names=names) for row in dict.fromkeys(rows)}
    columns = ["name", *FAMILIES, *(f"{family}_why" for family in FAMILIES), *_BESIDE]
    return pd.DataFrame([screened[row] for row in rows], index=products.index, columns=columns).astype({"usable": bool})


def formula_groups(items: pd.DataFrame) -> pd.Series:
    """A group for each row, shared by products with one formula. A product with no usable list keeps its own id."""
    lists = catalogue_fields(items)["ingredients"]
    keys = lists.map({raw: read_list(raw).formula for raw in lists.unique()}).astype(str)
    ids = items["item"] if "item" in items else items.index.to_series()
    return ("formula-" + keys).where(keys != "", ids.astype(str)).rename("group")


def _screen_product(name: str, raw: str, category: str, texture: str, *, names: Names) -> tuple[object, ...]:
    listed, title = read_list(raw), _DENIED_IN_NAME.sub(lambda denied: " " * len(denied[0]), fold(name[:300]))
    mentions = _mentions(title, listed, names)
    kinds = _kinds(title, names) | (_kinds(fold(category), names) & {"wash"})
    if "scrub" in category.lower():
        kinds |= {"exfoliating"}
    verdicts = {
        "retinoid": _retinoid(mentions, listed),
        "benzoyl_peroxide": _declared(mentions["benzoyl_peroxide"], listed),
        "abrasive": _abrasive(mentions, kinds, listed, names),
        "rich_texture": _rich(mentions["occlusive"], kinds, _kinds(fold(texture), names), names),
    }
    verdicts["strong_aha"], above_trace, total = _acids(mentions, title, listed, names)
    causes = (verdicts["retinoid"], verdicts["benzoyl_peroxide"], above_trace)
    verdicts["photosensitiser"] = max(causes, key=lambda verdict: (ABSENT, UNKNOWN, PRESENT).index(verdict.state))
    states, whys, matches = [], [], []
    for family in FAMILIES:
        state, why, found = verdicts[family]
        for mention in found:
            field, text = ("name", name) if mention.where == "name" else ("text", listed.text)
            matches.append(Match(family, text[mention.start : mention.end], field, mention.start, mention.end))
        if found:
            words = {" ".join(match.words.lower().split()): match.words for match in matches[-len(found) :]}
            why = f"{', '.join(' '.join(spelt.split()) for spelt in words.values())}: {why}"
        if state == ABSENT and listed.problem and not why.startswith("the texture"):
            state, why = UNKNOWN, listed.problem
        states.append(state)
        whys.append(why)
    entries = [entry.words for part in listed.parts for entry in part.entries]
    entries += [f"-{claim.words}" for claim in listed.claims]
    return (name, *states, *whys, not listed.problem, listed.formula, listed.text, matches, entries, total)


@lru_cache(maxsize=10_000)
def _kinds(folded: str, names: Names) -> frozenset[str]:
    return frozenset(kind for kind, pattern in names.products.items() if pattern.search(folded))


def _mentions(title: str, listed: IngredientList, names: Names) -> dict[str, list[_Mention]]:
    mentions: dict[str, list[_Mention]] = defaultdict(list)
    for where, entries in (("name", [Entry(0, title)]), ("claim", listed.claims), ("prose", listed.prose)):
        for offset, words in entries:
            for key, start, end, figure in _named_in(words, names):
                if where != "prose" or figure or likeness(words) >= 0 or _DECLARES.search(words[:start][-60:]):
                    mentions[key].append(_Mention(key, where, offset + start, offset + end, figure))
    for number, part in enumerate(listed.parts):
        trace, ordered = False, part.ordered
        for position, (offset, words) in enumerate(part.entries, 1):
            for key, start, end, figure in _named_in(words, names):
                place = position if ordered else None
                mentions[key].append(_Mention(key, "list", offset + start, offset + end, figure, number, place, trace))
                trace |= key == "preservative" and ordered and start < 3 and not _in_blend(listed.text, offset)
            if "\n" in words and _NEXT_LIST.search(words):  # A kit whose parts have no headings.
                trace = False
    return mentions


def _in_blend(text: str, offset: int) -> bool:
    """A blend's own preservative is listed with the blend, so it says nothing of what follows."""
    return text[max(0, offset - 8) : offset].lower().rstrip().endswith("(and)")


@lru_cache(maxsize=100_000)
def _named_in(words: str, names: Names) -> tuple[tuple[str, int, int, float | None], ...]:
    """The key, place and stated percentage of each listed name in one entry."""
    found = []
    for match in names.ingredients.finditer(words):
        key, (start, end) = str(match.lastgroup), match.span()
        if key == "look_alike" or _NOT_ITSELF.match(words, end) or match[0].endswith("free"):
            continue
        if key in _ACIDS and _POLYMER.match(words, end):
            continue
        if key in ("grit", "crystal") and _LONGER_NAME.match(words, end):
            continue
        if key in ("stone", "seed", "occlusive") and words[end:].lstrip().startswith(("extract", "ester")):
            continue
        rest = _REST_OF_NAME.match(words, end)
        found.append((key, start, rest.end() if rest else end, _figure(words[max(0, start - 80) : start], words, end)))
    return tuple(found)


def _figure(before: str, words: str, end: int) -> float | None:
    """The percentage that belongs to a name: 30 for the AHA in both "BHA 2% AHA 30%" and "30% AHA 2% BHA"."""
    if (ahead := _FIGURE_BEFORE.search(before)) and percent(ahead[1]) < 100:  # "100% natural" is no strength.
        earlier = before[: ahead.start()]
        if not _OTHER_ACTIVE.search(earlier) or re.match(rf"[^%]*?(?<![a-z] ){PERCENT}\s*[a-z]", earlier):
            return percent(ahead[1])
    after = _FIGURE_AFTER.match(_FOOT_OF_RANGE.sub("", words[end : end + 200]))
    if not after or ("bha" in after[0] and "/" not in after[0]):
        return None
    return percent(after[1])


def _declared(mentions: list[_Mention], listed: IngredientList) -> _Verdict:
    """A family that counts at any position."""
    if found := [m for m in mentions if m.where == "list"]:
        return _Verdict(PRESENT, "in the list", found)
    exact = [m for m in mentions if m.key != "loose_retinoid"]
    found = [m for m in mentions if m.where == "claim" and listed.problem and (m.percent or m in exact)]
    if found := found or [m for m in exact if m.where != "name" and m.percent]:
        return _Verdict(PRESENT, "declared beside the list", found)
    if found := [m for m in mentions if m.where != "prose" or m in exact]:
        return _Verdict(UNKNOWN, f"named, but {listed.problem or 'not in the list'}", found)
    return _Verdict(ABSENT, "not in the list", [])


def _retinoid(mentions: dict[str, list[_Mention]], listed: IngredientList) -> _Verdict:
    verdict = _declared(mentions["retinoid"] + mentions["loose_retinoid"], listed)
    if verdict.state == ABSENT and _VITAMIN_A.search(listed.text.lower()):
        return _Verdict(UNKNOWN, "vitamin A is named among other vitamins, or in a warning", [])
    return verdict


def _acids(
    mentions: dict[str, list[_Mention]], title: str, listed: IngredientList, names: Names
) -> tuple[_Verdict, _Verdict, float]:
    """Climb the AHA ladder: is the product a strong AHA, has it AHAs above trace, and what total does it state?"""
    acids = [m for key in (*_ACIDS, "citric", "aha") for m in mentions[key]]
    stated = [m for m in acids if m.percent is not None]
    total = max((_total([m for m in stated if m.part in (-1, part)]) for part in {m.part for m in stated}), default=0)
    figured = {(m.key, m.part) for m in stated}
    unstated = [m for m in acids if m.key in _ACIDS and not {(m.key, m.part), (m.key, -1), ("aha", -1)} & figured]
    in_list = {m.key for m in acids if m.where == "list"}
    doubtful = [
        m for m in unstated if not m.trace and (m.where == "list" or (m.where != "prose" and m.key not in in_list))
    ]
    traces = [m for m in unstated if m.trace]
    if total >= names.limits["strong_aha_percent"]:
        strong = _Verdict(PRESENT, f"a stated {total:g}%", stated)
    elif found := [m for m in doubtful if m.key in _POTENT_ACIDS and _leads(m, names)]:
        strong = _Verdict(PRESENT, f"ingredient {found[0].position}, ahead of any preservative", found)
    elif doubtful:
        strong = _Verdict(UNKNOWN, "no strength is stated, and the list does not settle it", doubtful)
    elif not total and (found := stated or traces) and _other_strength(found, acids, title, listed):
        unread = _Verdict(UNKNOWN, "a strength may be stated, in another form", found)
        return unread, unread, total
    elif stated:
        strong = _Verdict(ABSENT, f"a stated {total:g}%", stated)
    elif traces:
        strong = _Verdict(ABSENT, "trace, after the preservative", traces)
    else:
        strong = _Verdict(ABSENT, "not in the list", [])
    above_trace = stated and total >= names.limits["trace_percent"]
    return strong, _Verdict(PRESENT, f"a stated {total:g}%", stated) if above_trace else strong, total


def _other_strength(weak: list[_Mention], acids: list[_Mention], title: str, listed: IngredientList) -> bool:
    """Whether the name has an acid and a percentage, or an acid that seems weak is given in milligrams."""
    in_name = "%" in title and any(m.where == "name" and m.key in _ACIDS for m in acids)
    return in_name or any(re.match(r"[\s(]*[\d.,]+ ?mg", listed.text[m.end : m.end + 20]) for m in weak)


def _total(stated: list[_Mention]) -> float:
    """Each acid counts once however often it is named, and a figure for "AHA" is already a total."""
    most = {m.key: m.percent or 0 for m in sorted(stated, key=lambda m: m.percent or 0)}
    return round(max(most.pop("aha", 0), sum(most.values())), 6)


def _leads(mention: _Mention, names: Names) -> bool:
    return mention.position is not None and mention.position <= names.limits["leading"] and not mention.trace


def _abrasive(
    mentions: dict[str, list[_Mention]], kinds: frozenset[str], listed: IngredientList, names: Names
) -> _Verdict:
    if found := [m for m in mentions["stone"] if m.where in ("list", "claim")]:
        return _Verdict(PRESENT, "ground shell or stone", found)
    found = []
    for mention in (m for key in ("seed", "grit", "crystal") for m in mentions[key] if m.where == "list"):
        heading = listed.parts[mention.part].heading
        use = kinds | _kinds(heading, names) if heading else kinds
        if mention.key == "crystal":  # Sugar and salt dissolve unless there is plenty.
            counts = ("scrub" in use and not mention.trace) or ("exfoliating" in use and _leads(mention, names))
        else:
            counts = bool(use & {"scrub", "exfoliating"})
        if counts or (mention.key == "seed" and ("wash" in use or _leads(mention, names))):
            found.append(mention)
    if found:
        return _Verdict(PRESENT, "particles in a scrub or wash, or high in the list", found)
    if found := [m for m in mentions["seed"] if m.where != "prose" and m.position is None]:
        return _Verdict(UNKNOWN, "the list does not show how much", found)
    if "scrub" in kinds:
        return _Verdict(UNKNOWN, "named a scrub, but no known particle is listed", [])
    return _Verdict(ABSENT, "no scrubbing particles in the list", [])


def _rich(occlusives: list[_Mention], kinds: frozenset[str], texture: frozenset[str], names: Names) -> _Verdict:
    if "wash" in kinds and ("balm" in texture or "rich" not in texture):
        return _Verdict(ABSENT, "it is rinsed off", [])
    if texture & {"rich", "light"}:
        rich = "rich" in texture
        return _Verdict(PRESENT if rich else ABSENT, f"the texture is given as {'rich' if rich else 'light'}", [])
    if found := [m for m in occlusives if _leads(m, names)]:
        return _Verdict(PRESENT, "high in the list", found)
    if "balm" in kinds:
        return _Verdict(PRESENT, "a leave-on balm", [])
    if found := [m for m in occlusives if m.where == "list" and m.position is None]:
        return _Verdict(UNKNOWN, "the list does not show how much", found)
    return _Verdict(ABSENT, "nothing heavy is high in the list", [])
