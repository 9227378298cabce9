"""What a heading hints at. A hint raises a question or orders the answers to one; it never settles a reading alone."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from skinlab.importing.layout import BOOKKEEPING, INPUT, TEXT
from skinlab.study.spelling import name_key


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_RATERS = _vocabulary(
    """annotator annotators annot anno ann rater raters reviewer coder labeler labeller worker workers workerid grader
    judge expert evaluator assessor human person participant user reader observer marker turker doctor teacher
    respondent volunteer contributor examiner referee clinician tagger scorer username annotatorid raterid
    anotador annotateur annotatore evaluador avaliador bewerter"""
)
_MODELS = _vocabulary("gpt chatgpt gemini llama mistral mixtral qwen deepseek llm openai anthropic geval sonnet")
_PEOPLE_OR_MODELS = _vocabulary("claude gemma")
_PROGRAMS = (
    _vocabulary("judge bot ai auto automatic automated machine pred predicted prediction grader") | _PEOPLE_OR_MODELS
)
_PEOPLE = _vocabulary("human humans expert manual gold truth true actual reference expected person people gt")
_VALUES = _vocabulary(
    """value score scores label labels rating ratings grade annotation annotations judgment judgement judgments vote
    votes verdict winner choice preference preferred decision class code rank assessment result tag evaluation"""
)
_DERIVED = _vocabulary(
    """mean avg average median mode sum total std sd stdev var variance min max diff difference delta abs majority
    consensus final adjudicated adjudication resolved agreed agree agreement agrees disagree disagreement match matches
    aggregate aggregated agg combined merged kappa unanimous conflict mismatch maj validated"""
)
_KEY = _vocabulary("gold golden truth gt")
_COUNTERS = _vocabulary(
    """count counts num number n len length size year age step steps attempt attempts position version pct percent
    retries errors turns words chars clicks views likes minutes secs sec hours days epochs passed failed order"""
)
_DESCRIPTIONS = _vocabulary(
    """name title category brand price topic difficulty language lang model system method condition turn round source
    domain dataset subset task batch type variant setting seed epoch run trial phase fold level genre pre post before
    after baseline flag flagged checked done verified selected include included duplicate valid stars"""
)
_IDS = _vocabulary("id ids idx uid uuid guid key index hash item qid pid sid docid hitid url file filename image")
_DIMENSION_NAMES = _vocabulary("dimension criterion criteria aspect metric attribute measure trait rubric")
_QUALITIES = _vocabulary(
    """accuracy accurate adequacy clarity clear coherence coherent complete completeness complexity concise conciseness
    consistency consistent correct correctness coverage creativity empathy engagement engaging facts factual factuality
    faithful faithfulness fluency fluent grammar grammatical grammaticality grounded groundedness hallucination harm
    harmful harmless helpful helpfulness honesty informative informativeness insult meaning naturalness novelty
    obscene offensive overall politeness quality readability relevance relevant safe safety sentiment simplicity
    specificity spam stance structure style surprise threat tone toxic toxicity useful usefulness valence arousal
    verbosity hate anger joy fear sadness disgust bias content organization vocabulary syntax humor sarcasm"""
)
_ABSTRACT_NOUN = re.compile(r".{3,}(ness|ity|ence|ance|ency|acy|tion|sion|ment|ful|ive|able|ible|ous|ism|less)")
_NAMES_LIKE_NOUNS = _vocabulary(
    "florence lawrence laurence clarence terence constance prudence felicity charity reference"
)
_QUESTION_STEMS = _vocabulary(
    "q dq question item unit case subject patient dim criterion turn sentence sent step task topic is has day week"
)
_SYSTEMS = _vocabulary("model system method condition variant generated generator written")
_SOURCES = _vocabulary("article document passage context instruction source") | {*INPUT}
_ANY_PROGRAM = _vocabulary("llm ai bot model")  # which may have written an answer as well as judged it
_ABOUT_RATERS = _vocabulary("country region city channel ip browser trust tainted")
_LONGEST_NAME = 4  # words


@lru_cache(maxsize=10_000)
def words(heading: str) -> tuple[str, ...]:
    """The words and numbers of a heading, in lower case: "raterA_2" has rater, a and 2."""
    return tuple(word.casefold() for word in _WORD.findall(heading))


def splits(heading: str) -> list[tuple[str, str]]:
    """Every way to part a heading in two between its words."""
    found = list(_WORD.finditer(heading))
    return [(heading[: left.end()], heading[right.start() :]) for left, right in pairwise(found)]


def _has(heading: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(heading))


def is_model(name: str) -> bool:
    """Whether no person would have this name. "Claude" could be one; "claude-3" and plain "judge" could not."""
    if name_key(name) in ("judge", "llm_judge"):
        return True
    if _has(name, _PEOPLE):
        return False
    return _has(name, _MODELS) or re.search(r"gpt|(claude|gemma).?(v?\d|opus|haiku)", name, re.I) is not None


def is_person_or_model(name: str) -> bool:
    """For example "Claude", "Gemma Jones" or "claude_score"."""
    return _has(name, _PEOPLE_OR_MODELS) and not is_model(name)


def models_among(raters: Iterable[str]) -> list[str]:
    """The raters whose names are a model's, provided that a person is left."""
    names = list(raters)
    models = [name for name in names if is_model(name)]
    either = [name for name in names if is_person_or_model(name)]
    others = [name for name in names if name not in (*models, *either)] if models and either else []
    # Where people go by "human" or "expert 1", nobody goes by a first name.
    if others and all(may_be_rater(name) or may_be_person(name) for name in others):
        models += either
    return models if len(models) < len(names) else []


def may_be_judge(heading: str) -> bool:
    """For example "gpt4", "pred" or "judge_score"."""
    if is_model(heading):
        return True
    is_numbered = len(words(heading)) == 2 and len(words(heading)[1]) == 1
    is_models_label = "model" in words(heading) and _has(heading, _VALUES) and not stem(heading)
    return (_has(heading, _PROGRAMS) or is_models_label) and not _has(heading, _PEOPLE) and not is_numbered


def may_be_rater(heading: str) -> bool:
    """For example "annotator_2", "R1", "human" or "gpt4"."""
    is_short_form = re.fullmatch(r"[rahejcw][_ ]?\d\d?", heading, re.I) is not None
    return is_short_form or _has(heading, _RATERS | _MODELS | {"humans", "manual"})


def may_name_raters(heading: str) -> bool:
    """For example "worker_id" or "completed_by", over names."""
    is_signature = _has(heading, _vocabulary("by who email author subject assigned assignee"))
    return may_be_rater(heading) or (is_signature and not may_name_system(heading))


def may_be_person(heading: str) -> bool:
    """For example "human_label" or "gold"."""
    return _has(heading, _PEOPLE)


def may_be_value(heading: str) -> bool:
    """For example "label" or "fluency_score"."""
    return _has(heading, _VALUES)


def is_quality(heading: str) -> bool:
    """Whether a heading names something that raters are commonly asked about."""
    return _has(heading, _QUALITIES) or words(heading)[:2] in (("on", "topic"), ("off", "topic"))


def qualities(heading: str) -> frozenset[str]:
    """The words of a heading that name something that raters are commonly asked about."""
    return _QUALITIES.intersection(words(heading))


def may_be_dimension(heading: str) -> bool:
    """For example "fluency", "Q3", "is_spam" or a whole question."""
    parts = words(heading)
    if not parts or may_be_rater(heading):
        return False
    if is_quality(heading) or heading.endswith("?") or (len(parts) > _LONGEST_NAME and is_phrase(heading)):
        return True
    nouns = set(parts) - _VALUES - _NAMES_LIKE_NOUNS
    return (parts[0] in _QUESTION_STEMS and len(parts) > 1) or any(map(_ABSTRACT_NOUN.fullmatch, nouns))


def is_phrase(heading: str) -> bool:
    """For example "on_brand" or "bleu score": several words in lower case, as names seldom are."""
    long_words = [word for word in _WORD.findall(heading) if len(word) > 1 and not word.isdecimal()]
    capitals = sum(word[0].isupper() for word in long_words)
    is_prose = re.fullmatch(r"[\w\s.,:?'’()/-]+", heading) and len(long_words) > 1 and 2 * capitals <= len(long_words)
    return bool(is_prose) and not may_be_rater(heading) and not may_be_judge(heading)


def may_name_dimensions(heading: str) -> bool:
    """For example "metric", over cells that say fluency or coherence."""
    return _has(heading, _DIMENSION_NAMES) and not _has(heading, _VALUES)


def may_be_derived(heading: str) -> bool:
    """For example "mean", "final" or "abs_diff". Max alone may be a person."""
    return _has(heading, _DERIVED) and heading != "Max"


def may_be_answer_key(heading: str) -> bool:
    """For example "gold_label": a rater beside a judge, and a consensus beside people."""
    return _has(heading, _KEY)


def may_be_counter(heading: str) -> bool:
    """For example "word_count" or "n_votes"."""
    return _has(heading, _COUNTERS) and name_key(heading) != "n"


def may_be_id(heading: str) -> bool:
    """For example "story_id", or the unnamed first column."""
    is_number = words(heading)[-1:] in (("no",), ("nr",)) and len(words(heading)) > 1
    return not heading or is_number or _has(heading, _IDS) or name_key(heading) == "record_number"


def may_describe_item(heading: str) -> bool:
    """For example "model_a", "turn" or "source_text"."""
    if may_be_value(heading) or may_be_rater(heading) or is_quality(heading):
        return False
    return _has(heading, _DESCRIPTIONS | _SYSTEMS | {*TEXT, *INPUT})


def may_describe_rater(heading: str) -> bool:
    """For example "_country" or "_trust", as crowd platforms record them."""
    return _has(heading, _ABOUT_RATERS) and not may_be_value(heading) and not is_quality(heading)


def may_name_system(heading: str) -> bool:
    """For example "model" or "system_a_score": what was rated, not who rated it."""
    return _has(heading, _SYSTEMS) and not may_be_judge(heading) and not may_be_rater(heading)


def is_source(heading: str) -> bool:
    """For example "article" or "question_text": what an answer is about."""
    telling = set(words(heading)) - {"text", "user"}
    return bool(telling) and telling <= _SOURCES


def siblings(ratings: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
    """Those of the `others` that stand with a column of `ratings`, as run.reply does with run.winner.

    So does any key of an object that has a rating's key, and any heading that starts with a judge's.
    """
    ratings, others = list(ratings), list(others)
    keys = {name.rpartition(".")[2] for name in ratings if "." in name}
    parents = {name.rpartition(".")[0] for name in (*ratings, *others) if name.rpartition(".")[2] in keys}
    objects = tuple(f"{parent}." for parent in parents if parent)
    judges = {words(start) for name in ratings for start, _ in splits(name) if may_be_judge(start)}

    def is_a_judges(name: str) -> bool:
        parts = words(name)
        may_be_the_answer = len(parts) == 2 and parts[0] in _ANY_PROGRAM and parts[1] in TEXT
        return not may_be_the_answer and any(parts[:length] in judges for length in range(1, len(parts)))

    return tuple(name for name in others if name.startswith(objects) or is_a_judges(name))


def is_bare_value(heading: str) -> bool:
    """For example "label", which does not say whose."""
    return len(words(heading)) == 1 and may_be_value(heading)


def keeps_books(heading: str) -> bool:
    """For example "notes", "lead_time" or "WorkTimeInSeconds"."""
    return any(BOOKKEEPING.fullmatch(key) for key in (name_key(heading), "_".join(words(heading))))


def stem(heading: str) -> tuple[str, ...]:
    """What "annotator_1" and "annotator_2" share, or "rater A" and "rater B"; nothing for a heading with no number."""
    parts = words(heading)
    unnumbered = tuple(word for at, word in enumerate(parts) if not word.isdecimal() and (len(word) > 1 or at == 0))
    return unnumbered if len(unnumbered) < len(parts) else ()
