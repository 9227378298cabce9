"""Time screening, lint, a recommendation and the audit on simulated catalogues in which no two lists are alike."""

import time

import numpy as np
import pandas as pd

from skinlab.skincare.audit import audit
from skinlab.skincare.lint import lint
from skinlab.skincare.products import CONCERNS, SKIN_TYPES, describe
from skinlab.skincare.routines import STEPS, Profile, Shelf

DIMENSIONS = SKIN_TYPES + CONCERNS
COMMON = ["Glycerin", "Niacinamide", "Squalane", "Sodium Hyaluronate", "Phenoxyethanol", "Lactic Acid", "Retinol"]
ENDINGS = ["(Wild Herb) Leaf Extract", "Seed Oil", "Stearate", "Glycol", "Crosspolymer", "Acid"]


def simulated(size, seed):
    """Lists of about 900 characters with a bullet and a footer, and a different reason for every score but 0."""
    random = np.random.default_rng(seed)
    stems = ["".join(word) for word in random.choice(list("aeioubcdlmnprst"), (10_000, 9))]
    names = np.array([f"{stem.title()} {ENDINGS[at % 6]}" for at, stem in enumerate(stems)], dtype=object)
    lists, ids = [], [f"p{number}" for number in range(size)]
    for item in ids:
        own = [*names[(random.random(30) ** 3 * len(names)).astype(int)], *random.choice(COMMON, 4, replace=False)]
        lists.append(
            f"-{own[0]}: Helps the skin to look smoother in {item}.<br><br>Aqua, {', '.join(random.permutation(own))}."
            "<br><br><b>Formulated without:</b> Parabens, Mineral Oil, Retinyl Palmitate."
        )
    categories = random.choice([step for _, step in STEPS], size)
    items = pd.DataFrame({"name": ids, "ingredients": lists, "category": categories}, index=ids)
    scores = pd.MultiIndex.from_product([ids, DIMENSIONS], names=["item", "dimension"]).to_frame(index=False)
    values = random.choice(list("01234"), len(scores), p=[0.45, 0.05, 0.3, 0.17, 0.03])
    cited = random.choice([*COMMON, "Hyaluronic acid", "Shea butter"], len(scores))
    reasons = [f"{name} is high in the list and suits this kind of skin (note {at})." for at, name in enumerate(cited)]
    scores = scores.assign(value=values, reason=np.where(values == "0", "", reasons))
    return items.assign(spf=np.where(categories == "sunscreen", "30", "")), scores


def timed(function, *args):
    start = time.process_time()
    return function(*args), time.process_time() - start


def main():
    print(f"{'products':>9}{'screen s':>10}{'lint s':>8}{'shelf s':>9}{'recommend ms':>14}{'audit s':>9}")
    for size in (5_000, 50_000):
        items, scores = simulated(size, seed=size)
        products, screening = timed(describe, items)
        _, linting = timed(lint, products, scores, DIMENSIONS)
        shelf, shelving = timed(Shelf, products, scores)
        _, recommending = timed(shelf.recommend, Profile("dry", ("dryness", "fine_lines", "pores"), pregnant=True))
        _, auditing = timed(audit, shelf)
        print(f"{size:9,}{screening:10.2f}{linting:8.2f}{shelving:9.2f}{recommending * 1000:14.1f}{auditing:9.2f}")


if __name__ == "__main__":
    main()
