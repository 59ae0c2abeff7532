"""What a calibration says of itself: notes on the whole fit, and each item's status."""

import numpy as np

from ogive.analyses.fit import for_all_items
from ogive.analyses.irt.estimation import CalibrationOutcome, diverged_groups
from ogive.analyses.irt.sample import Sample
from ogive.analyses.irt.slope_prior import PLENTY_OF_ANSWERS
from ogive.analyses.irt.specification import SLOPE_LIMIT
from ogive.analyses.statuses import Status, StatusLog
from ogive.arrays import Flags
from ogive.latent import louis
from ogive.messages import Message, Typed
from ogive.models.default_priors import ASYMPTOTE_SHAPES
from ogive.models.family import Role
from ogive.wording import counted, listing, people


def notes_on_fit(outcome: CalibrationOutcome, sample: Sample) -> list[str]:
    population, names, notes = outcome.model.population, sample.groups.names, list[str]()
    if not outcome.em.converged:
        remedy = Message("Try a simpler model, the default priors, or a larger {max_cycles}.")
        cycles = counted(outcome.em.cycles, "cycle")
        notes.append(f"The fit did not converge in {cycles}, so the estimates are not final. " + remedy)
    if silent := sample.weights.people - sample.people:
        lacking = "no group, or no score" if len(names) > 1 else "no score"
        notes.append(f"Left out for having {lacking} on any fitted item: {people(silent)}.")
    if len(names) > 1:
        notes.append(Message("The reference group is {}.", Typed(names[0])))
    if (doubtful := np.flatnonzero(outcome.restrained_groups | diverged_groups(outcome.model))).size:
        template = "The data do not settle the mean and variance of the group {}. They were kept finite."
        notes.append(Message(template, listing(Typed(names[code]) for code in doubtful)))
    if outcome.scale.sd**2 * population.moments()[0][:, 1].max() < 0.1**2:
        notes.append("Ability has almost no variance: these items show no common trait, and scores will mean little.")
    if louis.is_approximate(outcome.model):
        notes.append("With this many items, standard errors are approximate: each item's own, plus the scale's.")
    if sample.weights.sampling is not None:
        notes.append("With sampling weights, standard errors are sandwich estimates, and AIC and BIC are rough.")
    return notes


def log_item_statuses(outcome: CalibrationOutcome, fitted: Flags, log: StatusLog) -> None:
    """`fitted` flags, among all the data's items, those that the outcome is of."""
    choice, curves = outcome.choice, outcome.choice.specification.curves

    def add(flags: Flags | np.bool_, status: Status, note: str | None = None, *data: object) -> None:
        log.add(for_all_items(np.asarray(flags), fitted), status, note, *data)

    log.add(fitted & (not outcome.em.converged), Status.NOT_CONVERGED)
    models = listing(sorted({item.model.name for item, held in zip(curves.models, curves.known, strict=True) if held}))
    note = "The bank's values and models ({1}) are held for {0}, so ability is on the bank's scale."
    add(curves.known, Status.ANCHOR, note, models)
    add(choice.from_user.any(axis=1), Status.USER_PRIOR, "Your priors apply to {}.")
    for role, name, status in (
        (Role.LOWER_ASYMPTOTE, "c", Status.PRIOR_ON_LOWER_ASYMPTOTE),
        (Role.UPPER_ASYMPTOTE, "d", Status.PRIOR_ON_UPPER_ASYMPTOTE),
    ):
        default = curves.items.with_role(role) & choice.specification.local & ~choice.from_user & choice.use_defaults
        note = "The asymptote {1} has a weak Beta({2:g}, {3:g}) prior."
        add(default.any(axis=1), status, note, name, *ASYMPTOTE_SHAPES[role])
    if prior := choice.slope_prior:
        slopes, unshrunk, errors = prior.evidence(outcome.em.state)
        add(np.abs(slopes - unshrunk) > errors / 2, Status.SLOPE_SHRUNK)
        centre, spread = (figure / abs(outcome.scale.sd) for figure in (prior.centre, prior.spread))
        log.notes.append(
            f"With under {PLENTY_OF_ANSWERS:,} answers, an item's slope is drawn toward the others' (a prior with "
            f"centre {centre:.2f} and spread {spread:.2f})."
        )
    if choice.sparse_nominal.any():
        log.notes.append(f"With under {PLENTY_OF_ANSWERS:,} answers, a nominal item has a weak prior.")
    note = "A weak prior keeps {} finite, as the data alone may not. Look for repeated items or rare answers."
    add(choice.restrained, Status.WEAK_PRIOR, note)
    note = "The estimates for {} ran off, and were stopped (for a slope, at {:g} logits)."
    add(outcome.model.diverged, Status.NO_FINITE_ESTIMATE, note, SLOPE_LIMIT)
