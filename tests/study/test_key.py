import pandas as pd

from skinlab import outcomes
from skinlab.study.ratings import Source

SCORES = (
    "[dimensions.redness]\nvalues = [0, 1, 2, 3, 4]\nordered = true\nnot_applicable = 0\ncostly = [[1, 3], [1, 4]]\n"
)
QUEUES = '[dimensions.queue]\nvalues = ["a", "b", "c"]\n'


def results(study, run):
    table = outcomes(study, run)
    return table["outcome"].where(table["why"] == "", table["why"]).tolist()


def test_reviews_carry_over_to_a_new_run(make_study, rate):
    study = make_study(SCORES, items=6)
    rate(study, "chemist", "human", [(3,), (3, 1), (3, 1), (2,), (2,), (2,)])
    rate(study, "new", "system", [3, 1, 3, 4, "error", None])
    assert results(study, "new") == ["pass", "pass", "fail", "unrated", "error", "missing"]
    assert outcomes(study, "new")["costly"].tolist() == [False, False, True, False, False, False]
    assert outcomes(study, "new")["at_risk"].tolist() == [False, True, True, False, False, False]


def test_people_vote_then_anchors_then_adjudication(make_study, rate):
    study = make_study(QUEUES, items=4)
    rate(study, "run", "system", "aaaa")
    rate(study, "ann", "human", "aaab")
    rate(study, "bob", "human", "abab")
    rate(study, "model", "judge", "cccc")
    rate(study, "clicks", "feedback", "cccc")
    assert results(study, "run") == ["pass", "open", "pass", "fail"]
    rate(study, "anchors", "anchor", [None, None, "b", "c"])
    rate(study, "panel", "adjudication", [None, None, None, ("b",)])
    rate(study, "panel", "adjudication", [None, None, None, ("a",)])
    assert results(study, "run") == ["pass", "open", "fail", "pass"]


def test_an_ordered_scale_takes_the_lower_median_where_it_applies(make_study, rate):
    study = make_study(SCORES, items=4)
    rate(study, "run", "system", [2, 2, 2, 2])
    rate(study, "ann", "human", [2, 1, 0, 0])
    rate(study, "bob", "human", [4, 3, 3, 3])
    rate(study, "cy", "human", [None, 4, None, 4])
    assert outcomes(study, "run")["truth"].tolist() == ["2", "3", "", "3"]


def test_each_person_votes_once_with_their_latest_round(make_study, rate):
    study = make_study(SCORES, items=2)
    rate(study, "run", "system", [3, 1])
    rate(study, "chemist", "human", [(3,), (3, 1)])
    rate(study, "chemist-again", "human", [(3, 2), (1, 2)], rater="chemist")
    assert results(study, "run") == ["fail", "fail"]


def test_a_text_passes_by_the_rule_and_only_as_it_was_rated(make_study, rate):
    rubric = "[pass_rule]\nfacts = 3\nfit = 2\n" + "".join(
        f"[dimensions.{name}]\nvalues = [1, 2, 3]\nordered = true\n" for name in ("facts", "fit")
    )
    study = make_study(rubric, items=4)
    for run, texts in (("v1", "abcd"), ("v2", "Xbcd")):
        study.save(f"outputs/{run}.csv", pd.DataFrame({"item": study.items.index, "text": list(texts)}))
        study.add_ratings(Source(name=run, kind="system"), pd.DataFrame())
    rate(study, "ann", "human", [3, 3, 2, 3], "facts", run="v1")
    rate(study, "ann", "human", [2, 3, None, None], "fit", run="v1")
    assert results(study, "v1") == ["pass", "pass", "fail", "open"]
    assert results(study, "v2") == ["unrated", "pass", "fail", "open"]
