"""Worked examples from the few-shot set, and the guard that keeps dev and test items out of a prompt."""

import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.llm.questions import marked, plain, questions
from skinlab.llm.settings import ModelSettings, Role
from skinlab.study.answer_key import BAD, answer_key, implied, standing
from skinlab.study.folder import Study
from skinlab.study.holdout import families
from skinlab.study.memory import remembered
from skinlab.text import listed

MOST_BY_DEFAULT = 10
# Shorter texts can turn up in a guide by chance.
SHORTEST_WHOLE_ITEM = 20
SHORTEST_FIELD = 80


def twins(study: Study, item: str) -> pd.Index:
    """An item, the others in its group, and those that show the same text under another id."""
    family = families(study)
    return family.index[family == family[item]]


def worked_examples(study: Study, role: Role, settings: ModelSettings, *, text: bool) -> dict[str, str]:
    """Each example as the prompt gives it. They do not depend on the run being judged, so a judge stays the same."""
    few_shot = study.parts.index[study.parts == "fewshot"].tolist()
    named = list(dict.fromkeys(map(str, settings.examples or ())))
    # The scorer is the system under test, which a split must not change.
    takes_default = settings.examples is None and role == "judge"
    if strays := [item for item in named if item not in few_shot]:
        parts = listed(f"{item} ({study.parts.get(item, 'no such item') or 'no part'})" for item in strays)
        raise SkinlabError(
            f"The {role}'s examples must come from the few-shot set, and these do not: {parts}. "
            f"Take them out of [{role}] in study.toml, or move a dev item over with `skinlab promote`."
        )
    runs = _example_runs(study, settings) if text else [""]
    found: dict[str, str] = {}
    for item in few_shot if takes_default else named:
        if example := next(filter(None, (_example(study, item, run) for run in runs)), ""):
            _refuse_twins(study, role, item)
            found[item] = example
        elif not takes_default:
            raise SkinlabError(f"The example {item} has no current label from people. Label it, or take it out.")
        if takes_default and len(found) == MOST_BY_DEFAULT:
            break
    return found


def _example_runs(study: Study, settings: ModelSettings) -> list[str]:
    """The runs whose text an example may show, the preferred one first."""
    runs = [run for run in study.names("system") if study.gives_text(run)]
    return [study.run(settings.example_run), *runs] if settings.example_run else runs


def _refuse_twins(study: Study, role: Role, item: str) -> None:
    parts = study.parts[twins(study, item)]
    measured = parts[parts.isin(["dev", "test"])]
    if len(measured):
        raise SkinlabError(
            f"The example {item} shares a group or its text with {measured.index[0]}, which is in the "
            f"{measured.iloc[0]} set. That would inflate the figures. List other `examples` under [{role}] in "
            "study.toml."
        )


def _example(study: Study, item: str, run: str) -> str:
    """An item with the people's value on each dimension, the first value they rejected, and their first reason."""
    key = answer_key(study, run)
    first_cell = study.items.index.get_loc(item) * len(study.dimensions)
    labels = _few_shot_labels(study, run)
    labels = list(labels[labels["item"] == item].itertuples())
    lines = []
    for cell, (name, dimension) in enumerate(study.dimensions.items(), first_cell):
        value = key.value[cell]
        if value < 0:
            continue
        line = f"{name}: {dimension.values[value]}"
        agreeing = [row for row in labels if row.cell == cell and row.implied == value]
        rejections = [row for row in agreeing if row.verdict == "reject" and key.state[cell, row.reviewed_code] == BAD]
        if rejections:
            line += f" (they rejected {rejections[0].reviewed})"
        if reasons := [row.reason for row in [*rejections, *agreeing] if row.reason]:
            line += f". {reasons[0]}"
        lines.append(line)
    if not lines:
        return ""
    return questions(study, [item], run)[0].data + "\n" + marked("what the people decided", "\n".join(lines))


@remembered
def _few_shot_labels(study: Study, run: str) -> pd.DataFrame:
    rows = pd.concat([standing(study, kind, run) for kind in ("adjudication", "anchor", "human")])
    rows = rows[rows["item"].isin(study.parts.index[study.parts == "fewshot"])]
    return rows.assign(implied=implied(rows))


def refuse_pasted_items(study: Study, wording: str) -> None:
    """Instructions and guides may not quote a dev or test item either: all that it shows, or one long text of it."""
    wording = plain(wording)
    measured = study.parts[study.parts.isin(["dev", "test"])]
    shown = study.items.loc[measured.index, list(study.settings.shown)].to_numpy().tolist()
    outputs = [
        study.outputs(run).reindex(measured.index, fill_value="").tolist()
        for run in study.names("system")
        if study.gives_text(run)
    ]
    for item, row, *answers in zip(measured.index, shown, *outputs, strict=True):
        fields = [plain(text) for text in row]
        quotes_all = sum(map(len, fields)) >= SHORTEST_WHOLE_ITEM and all(text in wording for text in fields)
        quotes_one = any(len(text) >= SHORTEST_FIELD and text in wording for text in [*fields, *map(plain, answers)])
        if quotes_all or quotes_one:
            raise SkinlabError(
                f"The instructions or a guide quote {item}, which is in the {measured[item]} set. That would inflate "
                "the figures. State the rule in your own words, or make a dev item an example with `skinlab promote`."
            )
