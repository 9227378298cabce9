"""Where the people disagree, what they then agreed, and the labelling guide that their decisions add up to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skinlab.analysis.disagreements import Harm
from skinlab.errors import SkinlabError
from skinlab.study.answer_key import Array, costly_pairs, implied, standing
from skinlab.study.folder import Study
from skinlab.study.guide import dimension_named, note_wording, require_answered, value_named
from skinlab.study.holdout import record_looks, sealed_items
from skinlab.study.memory import remembered
from skinlab.study.ratings import Source, labels
from skinlab.study.store import file_stem

DECISION = "adjudication"  # a logged event: item, dimension, values; `why` is the sentence
MOST_EXAMPLES = 3  # beside a sentence of the labelling guide


def _with_answers(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with the value that each stands for, as a code in `implied` and as a label in `answer`."""
    codes = implied(rows)
    on = rows["cell"].to_numpy() % len(study.dimensions)
    return rows.assign(implied=codes, answer=labels(codes, on, study.dimensions))


def _joined(texts: pd.Series, cells: pd.Series, mark: str) -> pd.Series:
    return (texts + mark).groupby(cells).sum().str.removesuffix(mark)


def _decided_rows(study: Study, run: str | None) -> pd.DataFrame:
    """A row for each acceptable value of each decision that holds."""
    rows = _with_answers(study, standing(study, "adjudication", study.run(run)))
    is_latest = rows["source"] == rows.groupby("cell")["source"].transform("last")
    return rows[is_latest & (rows["implied"] >= 0)]


def decisions(study: Study, run: str | None = None) -> pd.DataFrame:
    """The decisions that hold, by `cell`: item, dimension, `agreed` (the acceptable values) and `sentence`."""
    rows = _decided_rows(study, run)
    first = rows.drop_duplicates("cell").set_index("cell")
    agreed = _joined(rows["answer"], rows["cell"], " or ")
    return first[["item", "dimension"]].assign(agreed=agreed, sentence=first["reason"])


def decision(study: Study, item: str, dimension: str, run: str | None = None) -> tuple[list[str], str]:
    """The acceptable values of one cell and the sentence that settled it; none and "" if it is not settled."""
    rows = _decided_rows(study, run)
    rows = rows[(rows["item"] == item) & (rows["dimension"] == dimension)]
    return rows["answer"].tolist(), next(iter(rows["reason"]), "")


@remembered
def agenda(study: Study, run: str | None = None) -> pd.DataFrame:
    """List the cells on which the people disagree, the unsettled and most harmful first.

    Parameters
    ----------
    study
        A study in which at least two people rated some of the same cells.
    run
        For a run of text, whose text was rated. By default the current run.

    Returns
    -------
    DataFrame
        A row for each cell: `item`, `dimension` and everyone's `answers`. `harm` is 3 where one answer is a costly
        mistake if another is true, 2 on a safety dimension, and else 1. `distance` is the steps between the furthest
        answers. `agreed` and `sentence` are "" until `decide` has settled the cell.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.agenda(sl.Study.open("skincare")).columns.tolist()
    ['item', 'dimension', 'harm', 'distance', 'answers', 'agreed', 'sentence']
    """
    rows = _disputed_rows(study, study.run(run))
    cells, at = np.unique(rows["cell"], return_inverse=True)
    item, on = np.divmod(cells, len(study.dimensions))
    has_value = (rows["implied"] >= 0).to_numpy()
    was_given = np.zeros((len(cells), costly_pairs(study).shape[1]), dtype=bool)  # cell x code
    was_given[at[has_value], rows["implied"][has_value]] = True
    table = pd.DataFrame(
        {
            "item": study.items.index.take(item),
            "dimension": pd.Index(study.dimensions, dtype="str").take(on),
            "harm": _harm(study, on, was_given),
            "distance": _distance(study, on, was_given),
        },
        index=cells,
    )
    answers = _joined(rows["rater"] + ": " + rows["answer"].replace("", "rejects"), rows["cell"], "; ")
    table = table.assign(answers=answers).join(decisions(study, run)[["agreed", "sentence"]]).fillna("")
    order = np.lexsort((-table["distance"], -table["harm"], table["agreed"] != ""))
    return table.iloc[order].reset_index(drop=True)


def _disputed_rows(study: Study, run: str) -> pd.DataFrame:
    """The people's answers to each cell's latest question that they answered differently."""
    rows = _with_answers(study, standing(study, "human", run))
    # Reviews of two different scores answer two questions; a direct rating answers them all.
    has_direct_rating = rows["cell"].isin(rows["cell"][rows["reviewed_code"] < 0])
    rows = rows.assign(question=rows["reviewed_code"].mask(has_direct_rating, -1))
    rows = rows.drop_duplicates(["rater", "cell", "question"], keep="last")
    answers = rows.groupby(["cell", "question"])["implied"]
    rows = rows[answers.transform("min") != answers.transform("max")]
    return rows[rows["question"] == rows.groupby("cell")["question"].transform("last")]


def _harm(study: Study, on: Array, was_given: Array) -> Array:
    is_costly = np.zeros(len(on), dtype=bool)
    for dimension, truth, mistake in np.argwhere(costly_pairs(study)):
        is_costly |= (on == dimension) & was_given[:, truth] & was_given[:, mistake]
    is_safety = np.array([dimension.safety for dimension in study.dimensions.values()])[on]
    return np.select([is_costly, is_safety], [Harm.COSTLY, Harm.ON_SAFETY], Harm.DISAGREE)


def _distance(study: Study, on: Array, was_given: Array) -> Array:
    lowest = was_given.argmax(axis=1)
    highest = was_given.shape[1] - 1 - was_given[:, ::-1].argmax(axis=1)
    is_ordered = np.array([dimension.ordered for dimension in study.dimensions.values()])[on]
    return np.where(is_ordered, highest - lowest, 1)


def arguments(study: Study, item: str, dimension: str, run: str | None = None) -> pd.DataFrame:
    """What each person said of one cell: rater, reviewed, verdict, answer, reason, cause."""
    rows = standing(study, "human", study.run(run))
    rows = _with_answers(study, rows[(rows["item"] == item) & (rows["dimension"] == dimension)])
    return rows[["rater", "reviewed", "verdict", "answer", "reason", "cause"]].reset_index(drop=True)


def decide(
    study: Study,
    item: str,
    dimension: str,
    values: Sequence[object],
    *,
    sentence: str,
    run: str | None = None,
    who: str | None = None,
    replacing: tuple[list[str], str] | None = None,
) -> None:
    """Settle one cell, or correct its decision. The answer key follows it, and each person's own label stays.

    The cell need not be one on which people disagree: one expert can overrule a suspect label this way.

    Parameters
    ----------
    study
        The study to change.
    item, dimension
        The cell.
    values
        Its acceptable values, the best first.
    sentence
        The rule that settles it, for the labelling guide.
    run
        For a run of text, whose text is meant. By default the current run.
    who
        For the log. By default your login.
    replacing
        The values and the sentence that you take the cell to have now, `([], "")` for none. If it has others,
        someone has decided meanwhile, and nothing is saved.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("to-settle", "skincare").study
    >>> sl.decide(study, "P001", "redness", [3, 2], sentence="Liquorice root earns a 3 only high in the list.")
    """
    with study.writing():
        require_answered(study)
        if item not in study.items.index:
            raise SkinlabError(f'The study has no item "{item}".')
        dimension = dimension_named(study, dimension)
        run = study.run(run)
        typed = [values] if isinstance(values, str) else values
        agreed = list(dict.fromkeys(value_named(study, dimension, value) for value in typed))
        sentence = sentence.strip()
        if not agreed or not sentence:
            raise SkinlabError("A decision needs at least one agreed value, and the sentence that settles the case.")
        if replacing is not None and (stored := decision(study, item, dimension, run)) != replacing:
            raise SkinlabError(
                f"Nothing was saved: {item} on {dimension} was settled somewhere else, perhaps in another tab, as "
                f"{' or '.join(stored[0])} (“{stored[1]}”). Record yours again to replace that decision."
            )
        record_looks(study)
        study.record(DECISION, who=who, why=sentence, item=item, dimension=dimension, values=agreed)
        source = _minutes(study, run if study.gives_text(run) else "")
        if source.name in study.sources:
            file = f"ratings/{file_stem(source.name)}.csv"
            old = study.table(file, ["item"])
            study.save(file, old[(old["item"] != item) | (old["dimension"] != dimension)])
        rows = {"reviewed": agreed, "verdict": "accept"} if len(agreed) > 1 else {"value": agreed}
        study.add_ratings(source, pd.DataFrame({"item": item, "dimension": dimension, "reason": sentence, **rows}))
        note_wording(study)


def _minutes(study: Study, run: str) -> Source:
    """The source of this quarter's decisions, which overrides earlier ones."""
    name = "-".join(filter(None, ["adjudication", study.quarter, run]))
    last = max((study.sources[other].round for other in study.names("adjudication")), default=0)
    return Source(name=name, kind="adjudication", run=run, round=last + 1)


def labelling_guide(study: Study, run: str | None = None) -> str:
    """Write out the rubric with the sentences that settled cases, for the next round of labelling.

    Parameters
    ----------
    study
        Any study.
    run
        For a run of text, whose decisions are meant. By default the current run.

    Returns
    -------
    str
        Plain text. No test item is given as an example.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.labelling_guide(sl.Study.open("skincare")).splitlines()[0]
    'Labelling guide: Skincare catalogue, 2026Q4'
    """
    decided = decisions(study, run)
    decided = decided[decided["sentence"] != ""]
    decided = decided.assign(is_sealed=decided["item"].isin(sealed_items(study)))
    lines = [f"Labelling guide: {study.name}, {study.quarter}"]
    for name, dimension in study.dimensions.items():
        lines += ["", f"{name} (version {dimension.version})"]
        if dimension.question:
            lines.append(dimension.question)
        lines += [f"  {value}: {dimension.guide.get(value, '')}".rstrip(": ") for value in dimension.values]
        rules = decided[decided["dimension"] == name].groupby("sentence", sort=False)
        if len(rules):
            lines += ["Decided:", *(_rule(str(sentence), cases) for sentence, cases in rules)]
    return "\n".join(lines) + "\n"


def _rule(sentence: str, cases: pd.DataFrame) -> str:
    shown = cases[~cases["is_sealed"]].head(MOST_EXAMPLES)
    if shown.empty:
        return f"  - {sentence}"
    return f"  - {sentence} ({'; '.join(shown['item'] + ': ' + shown['agreed'])})"
