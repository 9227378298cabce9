"""What looks wrong about a reading that nobody stated. Each check gives a sentence, or "" if it has no doubt."""

from collections.abc import Collection, Sequence
from itertools import combinations, permutations

import numpy as np

from skinlab.importing import headings
from skinlab.importing.columns import NO, YES, Column, Holds, families, grid, of_one_rater, sharing_labels
from skinlab.study.answer_key import Array
from skinlab.study.spelling import label_key
from skinlab.text import joined

_ROWS_COMPARED = 2_000
_MOST_COMPARED = 12  # columns, when one is sought that follows from the others
_FEWEST_ROWS = 8
_FEWEST_PAIRS = 30
_BARELY = 0.25  # as a correlation or a kappa, as is the next
_PLAINLY = 0.5
_SURPRISING = 5  # so many expected cases, and none seen
_LABEL_WORDS = (
    YES | NO | {*"good bad positive negative neutral entailment contradiction tie unsure other none neither".split()}
)
_TOTALS = {"count", "total", "n", "votes", "annotators", "raters", "sum"}


class Doubt(Exception):
    """The table is not plainly of the shape that it was taken for. The text says why."""


def _named(columns: Sequence[Column]) -> str:
    return joined(f'"{column.name}"' for column in columns)


def about_headings(columns: Sequence[Column]) -> str:
    """Why a table is no table of labels under headings at all."""
    first, *rest = columns
    if len(rest) > 1 and {label_key(c.name) for c in rest} == first.counts.keys() and all(c.is_numeric for c in rest):
        return "it looks like a confusion matrix. Give the labels themselves, item by item."
    return ""


def lack_headings(columns: Sequence[Column]) -> bool:
    """Whether the first row looks like the rows under it."""
    keys = [label_key(column.name.partition(" (")[0]) for column in columns]
    is_own_label = [c for c, key in zip(columns, keys, strict=True) if len(c.counts) > 1 and key in c.counts]
    # A few rows may not repeat their column's first label, but then the first row repeats its own.
    if 2 * len(set(keys)) <= len(keys) and all(any(key in column.counts for column in columns) for key in set(keys)):
        return True
    return len(is_own_label) >= max(len(columns) / 2, 2)


def about_raters(columns: Sequence[Column], judges: Collection[str]) -> str:
    """Why these columns may not each hold one rater's labels."""
    people = [c for c in columns if c.name not in judges and not headings.is_model(c.name) and c.counts]
    if len(columns) < 2:
        return ""
    if votes := vote_counts(people):
        return f"{_named(votes)} look like counts of votes, not like raters."
    return _about_headings(people, columns) or _about_each(people, columns) or _about_outsiders(people, columns)


def _about_headings(people: Sequence[Column], columns: Sequence[Column]) -> str:
    """Headings that read as questions, and not as names."""
    names = [column.name for column in columns]
    if grid(names) or of_one_rater(names):
        return "its headings seem to name both a rater and a dimension."
    questions = [column for column in people if headings.may_be_dimension(column.name)]
    are_mostly_questions = len(people) > 1 and 2 * len(questions) >= len(people)
    if are_mostly_questions or any(headings.is_quality(column.name) for column in questions):
        return f"{_named(questions)} may be what was asked, not who answered."
    if len({qualities for name in names if (qualities := headings.qualities(name))}) > 1:
        return "its headings name different qualities, so they may not all rate the same thing."
    phrases = [column for column in people if headings.is_phrase(column.name) and not headings.stem(column.name)]
    if len(people) > 1 and 2 * len(phrases) > len(people):
        return f"{_named(phrases)} may not be raters' names."
    return ""


def _about_each(people: Sequence[Column], columns: Sequence[Column]) -> str:
    """A column that holds no labels, or that follows from the others."""
    for column in people:
        if fault := _no_rater(column, people):
            return f'"{column.name}" {fault}, and may not be a rater.'
    for column in people:
        if how := derivation(column, [other for other in columns if other is not column]):
            return f'"{column.name}" is {how}, and may not be a rater.'
        if is_consensus(column, [other for other in people if other is not column]):
            return f'"{column.name}" always sides with most of the others, and may be their consensus.'
    return ""


def _about_outsiders(people: Sequence[Column], columns: Sequence[Column]) -> str:
    """Columns whose heading or labels set them apart from the rest."""
    numbered = [column for family in families(people) for column in family]
    others = [c for c in people if c not in numbered and not headings.may_be_rater(c.name)]
    if numbered and others:
        return f"{_named(numbered)} look like raters, but {_named(others)} may be something else."
    if len(families(people)) > 1 and not all(headings.may_be_rater(column.name) for column in numbered):
        return f"{_named(numbered)} may not all be raters."
    sharing = sharing_labels(columns)
    strangers = [column for column in people if column not in sharing]
    if strangers and len(people) > 1 and not all(column.is_numeric for column in columns):
        return f'"{strangers[-1].name}" shares no labels with the other columns, and may not be a rater.'
    return _about_unknown_names([c for c in people if not headings.may_be_rater(c.name)], columns)


def _about_unknown_names(unknown: Sequence[Column], columns: Sequence[Column]) -> str:
    """A heading that says nothing may be a person's name, or a flag such as "cached"."""
    humans = [column for column in columns if "human" in headings.words(column.name)]
    for column in unknown:
        if humans and not headings.may_be_person(column.name) and not headings.may_be_judge(column.name):
            return f'beside {_named(humans)}, "{column.name}" may not be a rater.'
        if is_unrelated(column, [other for other in columns if other is not column]):
            return f'"{column.name}" is unrelated to the other columns, which agree, and may not be a rater.'
    for narrow, wide in permutations(unknown[:_MOST_COMPARED], 2):
        if narrow.counts.keys() == {"0", "1"} and len(wide.counts) > 3 and "0" not in wide.counts:
            return f"{_named([narrow, wide])} are on different scales, and may not both be raters."
    return ""


def _no_rater(column: Column, people: Sequence[Column]) -> str:
    if column.holds in (Holds.TIMES, Holds.COUNTER) or headings.may_be_counter(column.name):
        return "looks like a time or a counter"
    if headings.may_be_derived(column.name) or (headings.may_be_answer_key(column.name) and len(people) > 2):
        return "may follow from the other columns"
    if any(hint(column.name) for hint in (headings.may_describe_item, headings.keeps_books, headings.may_name_system)):
        return "may describe the item"
    others = [other for other in people if other is not column and not headings.may_be_judge(other.name)]
    if headings.is_bare_value(column.name) and others:
        return "may sum up the other columns"
    if headings.may_be_judge(column.name) and len(people) > 2:
        return "may be a model's"
    return ""


def vote_counts(columns: Sequence[Column]) -> list[Column]:
    """The columns that count the votes for one label each; none if nothing suggests it."""
    whole = [c for c in columns if c.is_numeric and c.holds is not Holds.COUNTER and _are_whole(c.numbers)]
    named = [c for c in whole if len(c.name) > 1 and _LABEL_WORDS.intersection(headings.words(c.name))]
    if not 2 <= len(whole) <= _MOST_COMPARED or len(whole[0].cells) < _FEWEST_ROWS:
        return named if len(named) == len(whole) > 1 else []
    votes = np.nan_to_num(np.column_stack([column.numbers[:_ROWS_COMPARED] for column in whole]))
    totals = [at for at, column in enumerate(whole) if _TOTALS | {"num", "of"} >= set(headings.words(column.name))]
    parts = [at for at in range(len(whole)) if at not in totals]
    for size in range(len(parts), max(len(parts) - 3, 1), -1):
        for chosen in combinations(parts, size):
            if _add_up(votes[:, chosen], votes[:, totals]):
                return [whole[at] for at in chosen]
    if len(named) == len(parts) > 1:
        return named
    # Raters go together, whereas a vote for one label is a vote less for the others.
    varying = votes[:, [at for at in parts if np.ptp(votes[:, at])]]
    if (
        len(votes) >= 10 * _SURPRISING
        and varying.shape[1] > 1
        and (varying == 0).any(axis=0).all()
        and varying.max() > 2
    ):
        between = np.corrcoef(varying.T)[np.triu_indices(varying.shape[1], 1)]
        if between.mean() < -0.5 / (varying.shape[1] - 1):
            return [whole[at] for at in parts]
    return []


def _are_whole(numbers: Array) -> bool:
    numbers = np.nan_to_num(numbers[:_ROWS_COMPARED])
    return bool((numbers >= 0).all() and not (numbers % 1).any())


def _add_up(votes: Array, totals: Array) -> bool:
    """Whether the rows have one sum, or the sum that a column of totals states."""
    sums = votes.sum(axis=1)
    usual = np.median(sums)
    # Raters who nearly always give one label have one sum too, but their columns hardly vary.
    vary = (votes != np.median(votes, axis=0)).any(axis=1).mean() > 0.2 and (np.ptp(votes, axis=0) > 0).all()
    if not vary or usual * votes.shape[1] <= 2 or (votes == 0).any(axis=1).mean() < 0.2:
        return False
    is_stated = (totals == sums[:, None]).all(axis=0).any() and np.corrcoef(votes.T).min() < -0.3
    return bool(is_stated or (sums == usual).mean() > 0.9)


def derivation(column: Column, others: Sequence[Column]) -> str:
    """How a column follows from others, as in "the mean of a and b"; "" if it does not."""
    others = [other for other in others if other.counts]
    if not 2 <= len(others) <= _MOST_COMPARED or len(column.cells) < _FEWEST_ROWS:
        return ""
    target = column.numbers[:_ROWS_COMPARED]
    labels = _same_codes([column, *others]) if column.is_yes_or_no else np.empty((0, 0))
    for pair in combinations(range(labels.shape[1] - 1), 2):
        is_same = labels[:, pair[0] + 1] == labels[:, pair[1] + 1]
        if not others[pair[0]].is_yes_or_no and 0 < is_same.mean() < 1:
            says_yes = np.array([label_key(cell) in YES for cell in column.distinct])[column.codes[:_ROWS_COMPARED]]
            if (says_yes == is_same).all() or (says_yes != is_same).all():
                return f"whether {_named([others[at] for at in pair])} agree"
    numeric = [other for other in others if other.is_numeric]
    groups = {
        tuple(group)
        for size in (2, len(numeric) - 1, len(numeric))
        if size > 1
        for group in combinations(numeric, size)
    }
    for group in sorted(groups, key=lambda group: [other.name for other in group]) if column.is_numeric else ():
        if how := _formula(target, np.column_stack([other.numbers[:_ROWS_COMPARED] for other in group])):
            return f"the {how} of {_named(group)}"
    return ""


def _formula(target: Array, numbers: Array) -> str:
    whole = ~np.isnan(target) & ~np.isnan(numbers).any(axis=1)
    target, numbers = target[whole], numbers[whole]
    if len(target) < _FEWEST_ROWS or (np.ptp(numbers, axis=1) > 0).sum() < 3:
        return ""
    formulas = {
        "mean": numbers.mean(axis=1),
        "sum": numbers.sum(axis=1),
        "range": np.ptp(numbers, axis=1),
        "difference": numbers[:, 0] - numbers[:, -1],
        "negative difference": numbers[:, -1] - numbers[:, 0],
    }
    # A rater can equal a formula by chance on a few rows, but not where it leaves the raters' own labels.
    leaves = (target[:, None] != numbers).all(axis=1).sum() >= 3
    return next((how for how, result in formulas.items() if leaves and np.allclose(target, result, atol=0.051)), "")


def _same_codes(columns: Sequence[Column]) -> Array:
    """Rows x columns: one number for each label, whichever column has it, and -1 for a gap."""
    codes: dict[str, int] = {}
    recoded = []
    for column in columns:
        used = column.codes[:_ROWS_COMPARED]
        keys = [label_key(cell) for cell in column.distinct[: used.max() + 1]]
        recoded.append(
            np.array([codes.setdefault(key, len(codes)) if key in column.counts else -1 for key in keys])[used]
        )
    return np.column_stack(recoded)


def is_consensus(column: Column, others: Sequence[Column]) -> bool:
    """Whether a column is never outvoted, though the others dissent so often that a rater would have been."""
    return 2 <= len(others) <= _MOST_COMPARED and _is_never_outvoted(_same_codes([column, *others]))


def is_unrelated(column: Column, others: Sequence[Column]) -> bool:
    """Whether a column goes with none of the others, though two of those go together."""
    if not 2 <= len(others) <= _MOST_COMPARED or any(_closeness(column, other) >= _BARELY for other in others):
        return False
    is_measured = any(not np.isnan(_closeness(column, other)) for other in others)
    return is_measured and any(_closeness(*pair) > _PLAINLY for pair in combinations(others, 2))


def may_be_two_dimensions(columns: Sequence[Column]) -> bool:
    """Whether these are two columns that no heading marks as raters', and that hardly go together."""
    hints = (headings.may_be_rater, headings.may_be_judge, headings.may_be_person)
    if len(columns) != 2 or any(hint(column.name) for column in columns for hint in hints):
        return False
    return _closeness(*columns) < _BARELY


def _closeness(one: Column, other: Column) -> float:
    """The correlation of numbers, or the kappa of words; NaN with too few rows to tell, or only one label."""
    labels = _same_codes([one, other])
    numbers = np.column_stack([one.numbers[:_ROWS_COMPARED], other.numbers[:_ROWS_COMPARED]])
    are_numbers = one.is_numeric and other.is_numeric
    pairs = numbers[~np.isnan(numbers).any(axis=1)] if are_numbers else labels[(labels >= 0).all(axis=1)]
    if len(pairs) < _FEWEST_PAIRS or not np.ptp(pairs, axis=0).all():
        return np.nan
    if are_numbers:
        return float(abs(np.corrcoef(pairs.T)[0, 1]))
    shares = [np.bincount(side, minlength=pairs.max() + 1) / len(pairs) for side in pairs.T]
    chance = shares[0] @ shares[1]
    # With no label in common, they are spelt apart, which is another question.
    return float(((pairs[:, 0] == pairs[:, 1]).mean() - chance) / (1 - chance)) if chance else np.nan


def _is_never_outvoted(labels: Array) -> bool:
    labels = labels[(labels >= 0).all(axis=1)]
    first, others = labels[:, :1], labels[:, 1:]
    support = (others == first).sum(axis=1)
    largest = np.max([(others == others[:, [at]]).sum(axis=1) for at in range(others.shape[1])], axis=0, initial=0)
    if not len(labels) or (support < largest).any():
        return False
    dissent = (others != first).mean(axis=0)
    if others.shape[1] == 2:
        return bool(len(labels) * dissent.prod() >= _SURPRISING)
    return bool((support < others.shape[1]).sum() >= 10 * _SURPRISING and dissent.min() > 0.15)


def about_dimensions(columns: Sequence[Column], items: Array, raters: Column | None) -> str:
    """Why these columns may not each hold the raters' labels on one dimension."""
    columns = [column for column in columns if column.counts]
    if len(columns) < 2:
        return ""
    is_shared = np.bincount(items).max() > 1
    debated = [column for column in columns if column.varies_within(items)]
    debated_labels = {key for column in debated for key in column.counts}
    for column in columns:
        name = column.name
        if column.holds in (Holds.TIMES, Holds.COUNTER, Holds.TEXT) or headings.may_be_counter(name):
            return f'"{name}" looks like a time, a counter or free text, and may not be a dimension.'
        if headings.keeps_books(name) or (column.holds is Holds.NUMBERS and not _is_asked(name)):
            return f'"{name}" looks like a time or a measurement, and may not be a dimension.'
        if headings.may_be_derived(name) or headings.may_be_answer_key(name) or headings.may_be_judge(name):
            return f'"{name}" may not be the raters\' own answer.'
        if is_shared and column not in debated and not _is_asked(name):
            is_like_the_rest = column.counts.keys() <= debated_labels or column.is_yes_or_no or not debated
            if headings.may_describe_item(name) or headings.may_be_id(name) or not is_like_the_rest:
                return f'"{name}" never differs between raters and is unlike their labels, so it may describe the item.'
        elif headings.may_describe_item(name) and len(column.counts) > 1:
            return f'"{name}" may say what was rated, and may not be a dimension.'
        if raters and len(raters.distinct) > 1 and describes_rater(column, raters):
            return f'"{name}" never changes for a rater, so it may describe the rater.'
        if column.is_numeric and (how := derivation(column, [other for other in columns if other is not column])):
            return f'"{name}" is {how}, and may not be a dimension.'
    return ""


def _is_asked(heading: str) -> bool:
    return headings.may_be_value(heading) or headings.is_quality(heading)


def describes_rater(column: Column, raters: Column) -> bool:
    """Whether each rater has one cell throughout, such as an age, over enough rows for that to tell."""
    has_rows = len(raters.cells) >= 4 * len(raters.distinct)
    return has_rows and len(column.counts) > 1 and not column.varies_within(raters.codes)
