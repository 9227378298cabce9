"""The skincare catalogue: screen a file, lint a run, waive a finding, recommend, audit, and check product pages."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import pandas as pd

from skinlab.errors import SkinlabError
from skinlab.result import Result, for_view
from skinlab.skincare.audit import EXPORT, Audit, audit
from skinlab.skincare.cache import cached_table, content_key, is_cached
from skinlab.skincare.lint import RULES, WAIVED_BY, Lint, find_faults, lint, verdicts
from skinlab.skincare.names import Names, load_names
from skinlab.skincare.products import PAGE_COLUMNS, SKIN_TYPES, UNAVAILABLE, Availability, Formula, describe, with_pages
from skinlab.skincare.routines import Profile, Routine, Shelf
from skinlab.skincare.screening import HEADINGS, Match, catalogue_fields, screen
from skinlab.study.folder import PARTS, Study, now
from skinlab.study.holdout import record_looks
from skinlab.study.memory import remembered
from skinlab.study.ratings import Source
from skinlab.study.spelling import name_key
from skinlab.study.store import file_stem
from skinlab.study.table import read_table
from skinlab.text import listed

PAGES = "pages.csv"
WAIVER = "waiver"  # rule, item, dimension, evidence, recipe
_LIST_COLUMNS: dict[str, msgspec.json.Decoder[Any]] = {
    "matches": msgspec.json.Decoder(list[Match]),
    "listed": msgspec.json.Decoder(list[str]),
}


@dataclass(frozen=True)
class RulesReview(Result):
    """What the rules judge stored, counted in scores."""

    source: str
    run: str
    items: int
    accepted: int
    rejected: int
    abstained: int
    folder: str = for_view()


def screen_file(
    file: str | Path | pd.DataFrame,
    *,
    name: str | None = None,
    ingredients: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Find retinoids, strong AHAs, abrasives and other families in any retailer's export.

    Parameters
    ----------
    file
        A table with a row for each product.
    name, ingredients
        The columns of names and of ingredient lists, if their headings are unusual.
    sheet
        The workbook's sheet, if several hold a table.

    Returns
    -------
    DataFrame
        By row of the file: `present`, `absent` or `unknown` for each family, and `<family>_why`.

    Examples
    --------
    >>> import skinlab as sl
    >>> import pandas as pd
    >>> shop = pd.DataFrame({"name": ["Serum", "Mask"], "ingredients": ["Aqua, Glycerin, Retinol", "No Info"]})
    >>> sl.screen_file(shop)["retinoid"].tolist()
    ['present', 'unknown']
    """
    headings = {"name": [name] if name else HEADINGS["name"]}
    headings["ingredients"] = [ingredients] if ingredients else HEADINGS["ingredients"]
    table = read_table(file, expect=[*headings["name"], *headings["ingredients"]], sheet=sheet)
    chosen = {field: table.require(*known, option=f"--{field}") for field, known in headings.items()}
    others = table.cells.drop(columns=list(chosen.values()))
    return screen(others.assign(**{field: table.cells[column] for field, column in chosen.items()})).rename_axis("row")


def study_names(study: Study) -> Names:
    """The name lists, with the study's overrides. Only a skincare study has any."""
    if study.settings.rules != "skincare":
        raise SkinlabError(
            f'{study.name} has no skincare rules. For a catalogue, put rules = "skincare" in study.toml.'
        )
    return load_names(study.settings.skincare)


@remembered
def products(study: Study) -> pd.DataFrame:
    """Every item, screened and described: see `describe`."""
    return _unpacked(_packed_products(study)) if is_cached(study) else _with_pages(study, _described(study))


def _described(study: Study) -> pd.DataFrame:
    return describe(study.items, names=study_names(study))


def _with_pages(study: Study, described: pd.DataFrame) -> pd.DataFrame:
    return with_pages(described, study.table(PAGES, PAGE_COLUMNS))


@remembered
def _catalogue_key(study: Study) -> str:
    return content_key([study.items], study_names(study).fingerprint)


@remembered
def _packed_products(study: Study) -> pd.DataFrame:
    """The products as the cache keeps them. Their lists are JSON, which only a fresh lint and a page need unpacked."""

    def pack() -> pd.DataFrame:
        described = _described(study)
        return described.assign(**{name: described[name].map(msgspec.json.encode) for name in _LIST_COLUMNS})

    return _with_pages(study, cached_table(study, "products", _catalogue_key(study), pack))


def _unpacked(packed: pd.DataFrame) -> pd.DataFrame:
    return packed.assign(**{name: packed[name].map(decoder.decode) for name, decoder in _LIST_COLUMNS.items()})


def _product_facts(study: Study) -> pd.DataFrame:
    """The products without their matched words and their ingredients one by one."""
    whole = _packed_products(study) if is_cached(study) else products(study)
    return whole.drop(columns=list(_LIST_COLUMNS))


def lint_run(study: Study, run: str | None = None) -> Lint:
    """Hold a run's scores against every skincare rule.

    Parameters
    ----------
    study
        A study whose study.toml has `rules = "skincare"`.
    run
        The run whose scores to use. By default the current one.

    Returns
    -------
    Lint
        Its `findings`, worst first, and those that are `blocking`.

    Examples
    --------
    >>> import skinlab as sl
    >>> result = sl.lint_run(sl.Study.open("skincare"))
    >>> result.blocking["kind"].iloc[0]
    'safety'
    """
    study_names(study)
    if not (run := study.run(run)):
        raise SkinlabError("The study has no run to lint. Add one with `skinlab score` or `skinlab import --as run`.")
    return _lint(study, run)


def lint_ahead(folder: Path, run: str | None) -> None:
    """Leave a large catalogue's screening and findings in its cache, for another process that will soon need them."""
    study = Study(folder)
    if is_cached(study) and (run := study.run(run)):
        _faults(study, run)


@remembered
def _lint(study: Study, run: str) -> Lint:
    faults = _faults(study, run)
    waivers = study.events(WAIVER)
    result = lint(_product_facts(study), _scores(study, run), list(study.dimensions), waivers=waivers, faults=faults)
    return replace(result, run=run, folder=study.argument)


def _faults(study: Study, run: str) -> pd.DataFrame:
    scores = _scores(study, run)[["item", "dimension", "value", "reason", "stale"]]

    def find() -> pd.DataFrame:
        return find_faults(products(study), scores, list(study.dimensions), study_names(study))

    if not is_cached(study):
        return find()
    key = content_key([scores, study.table(PAGES, PAGE_COLUMNS)], _catalogue_key(study), *study.dimensions)
    return cached_table(study, f"findings-{file_stem(run)}", key, find)


def _scores(study: Study, run: str) -> pd.DataFrame:
    rows = study.ratings(run)
    return rows[rows["status"] == "ok"]


def waive(
    study: Study,
    rule: str,
    item: str = "",
    *,
    why: str,
    dimension: str | None = None,
    run: str | None = None,
    who: str | None = None,
) -> pd.DataFrame:
    """Accept a product's findings under one rule, until its formula or the finding changes.

    Parameters
    ----------
    study
        A study whose study.toml has `rules = "skincare"`.
    rule, item
        As `lint_run` gives them. A finding about the whole run has no item.
    why
        The reason, which goes in the log.
    dimension
        Waive the finding on this dimension only.
    run
        The run whose scores to use. By default the current one.
    who
        Who decided. By default the login name.

    Returns
    -------
    DataFrame
        The findings that were waived.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("shop", "skincare").study
    >>> finding = sl.lint_run(study).blocking.iloc[-1]
    >>> sl.waive(study, finding["rule"], finding["item"], why="Checked by the chemist")["waived"].tolist()
    [True]
    """
    rule = name_key(rule)
    if rule not in RULES:
        raise SkinlabError(f'There is no rule "{rule}". The rules are {listed(RULES, len(RULES))}.')
    if not why.strip():
        raise SkinlabError("A waiver needs a reason. Give one with --why.")
    with study.writing():
        result = lint_run(study, run)
        recipes = _product_facts(study)["recipe"]
        found = result.findings[(result.findings["rule"] == rule) & ~result.findings["waived"]]
        chosen = found[found["item"] == item]
        if dimension:
            chosen = chosen[chosen["dimension"].map(name_key) == name_key(dimension)]
        if chosen.empty:
            places = listed(f"{row.item} {row.dimension}".strip() for row in found.itertuples())
            raise SkinlabError(f'"{result.run}" has no such finding to waive. Open under {rule}: {places or "none"}.')
        for finding in chosen[WAIVED_BY].to_dict("records"):
            study.record(WAIVER, who=who, why=why.strip(), recipe=recipes.get(item, ""), **finding)
    return chosen.assign(waived=True)


def judge_by_rules(
    study: Study, *, name: str = "rules", run: str | None = None, part: Literal["dev", "test", "all"] = "dev"
) -> RulesReview:
    """Store the rules' reviews of a run as a judge: the baseline that a model has to beat. Waivers play no part.

    Parameters
    ----------
    study
        A study whose study.toml has `rules = "skincare"`.
    name
        The name to store the judge under.
    run
        The run whose scores to use. By default the current one.
    part
        The items to review. Reviewing the test set is logged as a look at it.

    Returns
    -------
    RulesReview
        How many scores it accepted, rejected and left open.

    Examples
    --------
    >>> import skinlab as sl
    >>> study = sl.init("shop", "skincare").study
    >>> sl.judge_by_rules(study).source
    'rules'
    """
    if part not in (*PARTS, "all"):
        raise SkinlabError(f'"{part}" is not a part. Give dev, test or all.')
    with study.writing():
        result = lint_run(study, run)
        scores = _scores(study, result.run)
        wanted = study.parts.index if part == "all" else study.parts.index[study.parts == part]
        reviews = verdicts(products(study), scores[~scores["stale"] & scores["item"].isin(wanted)], result.findings)
        if reviews.empty:
            raise SkinlabError(f'"{result.run}" has no current scores in the part "{part}". Try --part all.')
        fingerprint = study_names(study).fingerprint
        source = Source(name=name, kind="judge", run=result.run, fingerprint=fingerprint, model="skincare rules")
        study.add_ratings(source, reviews, replace=True)
        record_looks(study)
    counts = reviews["verdict"].value_counts().to_dict()
    return RulesReview(
        source=name,
        run=result.run,
        items=reviews["item"].nunique(),
        accepted=counts.get("accept", 0),
        rejected=counts.get("reject", 0),
        abstained=counts.get("", 0),
        folder=study.argument,
    )


def shelf(study: Study, run: str | None = None, second: str | None = None) -> Shelf:
    """The published scores, ready to answer any profile: those that two runs agree on and that nothing blocks."""
    return _published(study, lint_run(study, run).run, second)


@remembered
def _published(study: Study, run: str, second: str | None) -> Shelf:
    from skinlab.analysis.ceiling import ceiling
    from skinlab.workflow.shipping.reconciliation import reconcile

    published = reconcile(study, run, second).published
    return _shelf(study, published, ceiling(study, "").unsure)


def _shelf(study: Study, scores: pd.DataFrame, disputed: Iterable[str] = ()) -> Shelf:
    return Shelf(_product_facts(study), scores, concerns=concerns(study), disputed=disputed, names=study_names(study))


def concerns(study: Study) -> list[str]:
    """What a customer may ask for help with: the study's dimensions, less the skin types."""
    return [name for name in map(name_key, study.dimensions) if name not in SKIN_TYPES]


def recommend(
    study: Study, profile: Profile, *, top: int = 3, run: str | None = None, second: str | None = None
) -> Routine:
    """Shortlist products for each step of one customer's routine, from published scores. No model is called.

    Parameters
    ----------
    study
        A study whose study.toml has `rules = "skincare"`.
    profile
        The customer.
    top
        How many products to offer for each step.
    run
        The run whose scores to use. By default the current one.
    second
        The run that must agree with it. By default its repeat.

    Returns
    -------
    Routine
        Its `shortlist`, and the steps that are `empty`, each with the reason.

    Examples
    --------
    >>> import skinlab as sl
    >>> routine = sl.recommend(sl.Study.open("skincare"), sl.Profile("dry", pregnant=True), top=1)
    >>> routine.shortlist["step"].iloc[0]
    'cleanser'
    """
    return shelf(study, run, second).recommend(profile, top=top)


def audit_routines(
    study: Study,
    export: str | Path | pd.DataFrame | None = None,
    *,
    run: str | None = None,
    second: str | None = None,
    sheet: str | None = None,
) -> Audit:
    """Hold every profile's routine against the safety rules.

    Parameters
    ----------
    study
        A study whose study.toml has `rules = "skincare"`.
    export
        Another recommender's routines, to audit in place of skinlab's own: a row for each product offered, with
        item, skin_type, concerns, sensitive and pregnant. They are held against all the run's scores.
    run
        The run whose scores to use. By default the current one.
    second
        The run that must agree with it. By default its repeat.
    sheet
        The export's sheet, if it is a workbook with several.

    Returns
    -------
    Audit
        Its `findings`, and the `gaps` where a routine lacks a step or helps too little.

    Examples
    --------
    >>> import skinlab as sl
    >>> result = sl.audit_routines(sl.Study.open("skincare"))
    >>> result.routines, result.unsafe
    (1024, 0)
    """
    if export is None:
        return audit(shelf(study, run, second))
    run = study.run(run)
    scores = _scores(study, run) if run else pd.DataFrame(columns=["item", "dimension", "value"], dtype="str")
    return audit(_shelf(study, scores), read_table(export, expect=EXPORT, sheet=sheet))


def check_pages(
    study: Study, *, limit: int | None = None, delay: float = 1, timeout: float = 15, most_bytes: int = 5_000_000
) -> pd.DataFrame:
    """Visit the products' pages, and store what they show for lint to use.

    Parameters
    ----------
    study
        A study whose study.toml has `rules = "skincare"`. Its items need a `url` column.
    limit
        Visit this many, the longest unvisited first. By default all.
    delay
        Seconds between requests to one host.
    timeout
        Seconds for each request.
    most_bytes
        The largest page to read.

    Returns
    -------
    DataFrame
        For each product: item, url, availability, ingredients (same, different or unknown), detail and checked.

    Examples
    --------
    >>> import skinlab as sl
    >>> sl.check_pages(sl.Study.open("my-catalogue"), limit=200)  # doctest: +SKIP
    """
    from tqdm import tqdm

    from skinlab.skincare.pages import check_page
    from skinlab.skincare.site import Visitor

    with study.writing():  # A study that cannot keep the results is refused before any request.
        queue = catalogue_fields(study.items, every_list=False).assign(recipe=_product_facts(study)["recipe"])
        last = study.table(PAGES, PAGE_COLUMNS).groupby("item")["checked"].max()
    queue = queue[queue["url"] != ""].assign(last=last).sort_values("last", na_position="first", kind="stable")[:limit]
    if queue.empty:
        raise SkinlabError("No product has a url. Import the items again with a url column.")
    visitor = Visitor(delay=delay, timeout=timeout, most_bytes=most_bytes)
    rows = []
    try:
        for row in tqdm(queue.itertuples(), total=len(queue), unit="page", disable=None, leave=False):
            found = check_page(row.name, row.ingredients, row.url, visitor)
            rows.append((row.Index, row.url, *map(str, found), row.recipe, now()))
    finally:
        results = pd.DataFrame(rows, columns=PAGE_COLUMNS, dtype="str")
        with study.writing():
            study.save(PAGES, _with_earlier(results, study.table(PAGES, PAGE_COLUMNS)))
    return results.drop(columns="recipe")


def _with_earlier(results: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """A page that cannot be read today does not clear what was found on it before."""
    earlier = results[["item", "url"]].merge(stored.drop_duplicates("item", keep="last"), how="left").fillna("")
    kept = results.copy()
    is_unread = results["ingredients"] == Formula.UNKNOWN
    was_unavailable = (results["availability"] == Availability.UNKNOWN) & earlier["availability"].isin(UNAVAILABLE)
    kept.loc[is_unread & was_unavailable, "availability"] = earlier["availability"]
    differed = is_unread & (earlier["ingredients"] == Formula.DIFFERENT)
    for column in ("ingredients", "detail", "recipe"):
        kept.loc[differed, column] = earlier[column]
    return pd.concat([stored.loc[~stored["item"].isin(results["item"]), PAGE_COLUMNS], kept]).sort_values("item")
