"""What a fit and triage would give, in a sentence, with the commands."""

import math

from skinlab.analysis.outlook import Outlook
from skinlab.text import command, counted, percent, plural, shortened
from skinlab.views.blocks import Block, NextStep, Paragraph, sentences

FITTED = "fitted"  # the name that commands suggest
COPY = "my-study"
CONFIRM_ORDER = "confirm their order, with --scale or with order_inferred = false in study.toml"
_WORTH_A_FIT = 0.01


def sentence(outlook: Outlook) -> str:
    """The forecast, and what it rests on."""
    basis = f"This forecast is cross-validated on {counted(outlook.items, outlook.noun)}."
    if outlook.order_inferred and not math.isnan(outlook.to_people):
        basis += f" It takes the scale's values as steps, so first {CONFIRM_ORDER}."
    return sentences(_fit(outlook), _triage(outlook), basis)


def forecast(outlook: Outlook) -> str:
    """The same for a reader who runs no commands."""
    text = sentences(_fit(outlook), _triage(outlook))
    if outlook.order_inferred and not math.isnan(outlook.to_people):
        text += " It assumes that the scale's values are steps."
    return text


def _fit(outlook: Outlook) -> str:
    if outlook.stored:
        return f"The study has a fitted judge already, “{shortened(outlook.stored)}”."
    several = len(outlook.judges) > 1
    members = f"the {len(outlook.judges)} judges" if several else shortened(outlook.judges[0])
    subject = f"Fitting {members} to the people's labels"
    if not outlook.best:
        return f"{subject} would give a kappa of about {outlook.fitted:z.2f}, with no model call."
    before = f"{outlook.before:z.2f} ({shortened(outlook.best)})" if several else f"{outlook.before:z.2f}"
    if not _helps(outlook):
        return f"{subject} would not lift kappa above {before}."
    return f"{subject} would lift kappa from {before} to about {outlook.fitted:z.2f}, with no model call."


def _triage(outlook: Outlook) -> str:
    if math.isnan(outlook.to_people):
        return "Triage could not yet spare the experts any work."
    nouns = plural(outlook.noun)
    share = f"about {percent(outlook.to_people)}" if outlook.to_people else "none"
    text = f"Triage would reach a kappa of {outlook.goal:.2f} with people rating {share} of the {nouns}"
    if outlook.has_costly_pairs:
        text += ", besides those on which a mistake would be costly"
    return f"{text}."


def commands(outlook: Outlook, folder: str = "") -> list[str]:
    """What to run. A table has no study, so its caller names the `folder` that its own `init` command makes."""
    folder = folder or outlook.folder
    can_triage = not math.isnan(outlook.to_people)
    if not folder or not (can_triage or _helps(outlook)):
        return []
    steps = []
    if outlook.bundled:
        steps.append(command("init", COPY, "--from", folder))
        folder = COPY
    if not outlook.is_split:
        steps.append(command("split", folder))
    if not outlook.stored:
        steps.append(command("fit", folder, "--name", FITTED))
    if can_triage:
        steps.append(command("triage", folder))
    return steps


def brief(outlook: Outlook) -> list[Block]:
    """The forecast; as a next step if there is something to run."""
    steps = commands(outlook)
    return [NextStep(sentence(outlook), steps) if steps else Paragraph(sentence(outlook))]


def full(outlook: Outlook) -> list[Block]:
    """There is no more to say."""
    return brief(outlook)


def _helps(outlook: Outlook) -> bool:
    return not outlook.best or not (outlook.kept or outlook.fitted < outlook.before + _WORTH_A_FIT)
