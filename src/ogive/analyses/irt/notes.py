"""What a calibration says of itself: notes on the whole fit, and each item's status."""

import numpy as np

from ogive.analyses.fit import among
from ogive.analyses.irt.checks.sample import Sample
from ogive.analyses.irt.slope_prior import PLENTY_OF_ANSWERS
from ogive.analyses.irt.strategy import SLOPE_LIMIT, Ending, Plan
from ogive.analyses.statuses import Status, StatusLog
from ogive.arrays import Flags
from ogive.latent import louis
from ogive.optimise.priors import ASYMPTOTE_SHAPES
from ogive.wording import counted, listing, people


def notes_on_fit(plan: Plan, ending: Ending, sample: Sample) -> list[str]:
    maximum, count, notes = ending.maximum, len(plan.curves.models), []
    if not maximum.converged:
        notes.append(
            f"The fit did not converge in {counted(maximum.cycles, 'cycle')}, so the estimates are not final. "
            "Try a simpler model, the default priors, or a larger max_cycles."
        )
    if silent := sample.data.weights.people - sample.people:
        lacking = "no group, or no score" if len(plan.items) > count else "no score"
        notes.append(f"Left out for having {lacking} on any fitted item: {people(silent)}.")
    if len(plan.items) > count:
        notes.append(f"The reference group is {sample.groups.names[0]!r}.")
    if (
        doubtful := np.flatnonzero((ending.restrained | maximum.point.problem.runaways(maximum.point.values))[count:])
    ).size:
        names = listing(repr(sample.groups.names[1 + code]) for code in doubtful)
        notes.append(f"The data do not settle the mean and variance of the group {names}. They were kept finite.")
    if abs(ending.scale.sd) / maximum.point.values[count:, 0].min(initial=1) < 0.1:  # in the widest group
        notes.append("Ability has almost no variance: these items show no common trait, and scores will mean little.")
    if louis.approximates(maximum.point):
        notes.append(
            "With this many items, standard errors are approximate: each item's own, plus doubt about the scale."
        )
    if sample.data.weights.sampling is not None:
        notes.append("With sampling weights, standard errors are sandwich estimates, and AIC and BIC are rough.")
    return notes


def remark_on_items(plan: Plan, ending: Ending, fitted: Flags, log: StatusLog) -> None:
    point, anchored = ending.maximum.point, plan.curves.known
    log.add(fitted & (not ending.maximum.converged), Status.NOT_CONVERGED)
    kinds = listing(sorted({each.model.name for each, own in zip(plan.curves.models, anchored, strict=True) if own}))
    log.add(
        among(anchored, fitted),
        Status.ANCHOR,
        f"The bank's values and models ({kinds}) are held for {{}}, so ability is on the bank's scale.",
    )
    believed = np.zeros(plan.items.used.shape, bool)
    for place in plan.beliefs:
        believed[place] = True
    log.add(among(believed.any(axis=1), fitted), Status.USER_PRIOR, "Your priors apply to {}.")
    for name, shapes in ASYMPTOTE_SHAPES.items():
        log.add(
            among((point.problem.priors.covered & ~believed & plan.items.named(name)).any(axis=1), fitted),
            Status.PRIOR_ON_LOWER_ASYMPTOTE if name == "c" else Status.PRIOR_ON_UPPER_ASYMPTOTE,
            f"The asymptote {name} has a weak Beta({shapes[0]:g}, {shapes[1]:g}) prior.",
        )
    if prior := ending.slope_prior:
        slopes, unshrunk, errors = prior.evidence(point)
        log.add(among(np.abs(slopes - unshrunk) > errors / 2, fitted), Status.SLOPE_SHRUNK)
        log.notes.append(
            f"With under {PLENTY_OF_ANSWERS:,} answers, an item's slope is drawn toward the others' (a prior with "
            f"centre {prior.centre / abs(ending.scale.sd):.2f} and spread {prior.spread / abs(ending.scale.sd):.2f})."
        )
    if plan.sparse_nominal.any():
        log.notes.append(f"With under {PLENTY_OF_ANSWERS:,} answers, a nominal item has a weak prior.")
    log.add(
        among(ending.restrained, fitted),
        Status.WEAK_PRIOR,
        "A weak prior keeps {} finite, as the data alone may not. Look for repeated items or rare answers.",
    )
    log.add(
        among(point.problem.runaways(point.values), fitted),
        Status.NO_FINITE_ESTIMATE,
        f"The estimates for {{}} ran off, and were stopped (for a slope, at {SLOPE_LIMIT:g} logits).",
    )
