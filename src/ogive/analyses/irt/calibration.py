"""`calibrate`: its options, and the further fits that booklets and drifting anchors call for."""

from collections.abc import Mapping
from dataclasses import replace

from ogive.analyses.banks.bank import ItemBank, as_bank
from ogive.analyses.banks.marking import marked, partitions_for, with_pretest_items
from ogive.analyses.irt.booklets import booklets_of, within_groups
from ogive.analyses.irt.calibrated import Calibration
from ogive.analyses.irt.fitting import Request
from ogive.analyses.irt.groups import Membership
from ogive.analyses.model_choice import Baselines, ModelNames
from ogive.analyses.uncertainty import chi_square_p
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError, choice
from ogive.files import PathLike
from ogive.latent.threads import thread_count

_ALIKE = 0.05  # the p from which booklets are taken to have had equal groups
_CLEARLY_HIGHER = 1.1


def calibrate(
    data: Responses,
    model: ModelNames = None,
    *,
    group: object = None,
    reference: object = None,
    anchors: ItemBank | PathLike | None = None,
    keep_drifting: bool = False,
    not_reached: str = "missing",
    link: str = "logit",
    baseline: Baselines = None,
    fixed: Mapping[object, object] | None = None,
    priors: Mapping[object, object] | str | None = "default",
    max_cycles: int = 1000,
    threads: int | None = None,
    client: object = None,
) -> Calibration:
    """Estimate item parameters by marginal maximum likelihood.

    model
        One name, a name for each item, or a dict for some. By default each item gets the 2pl or the graded model.
    group, reference
        A column's name or a value for each person; each group gets a mean and a variance. The reference group sets
        the scale, and is the first in sorted order unless named. Booklets get their own means
        and variances, unless the data show them to be alike.
    anchors, keep_drifting
        A bank. Its items are held at its values, so that the others land on its scale, and the new bank keeps its
        reporting scale and population. Anchors that have clearly drifted are freed, unless they are to be kept.
    not_reached
        Answers that were not reached are "missing" here, though wrong in scores; or "wrong" here too.
    baseline
        The option that a nominal item's others are set against, in place of the key.
    fixed
        Asymptotes to hold, as in {"c": 0.25} or {"Item 3": {"c": 0.2}}.
    priors
        By default there are weak priors on asymptotes and on items that would run to infinity, and the slopes of
        items with under 1,000 answers are drawn together. None turns all three off. A dict such as
        {"a": ("lognormal", 0, 0.5), "b": ("normal", 0, 2), "c": ("beta", 5, 17)} replaces them where it speaks.
    threads
        How many to use; all, by default. The result is the same for any number.
    client
        A Dask client. The data is then a folder of Parquet files, or `Partitions`, and stays on the workers.
    """
    if client is not None and group is not None:
        raise InputError("On a cluster, a calibration has one group. Leave out group=.")
    base = None if anchors is None else as_bank(anchors)
    cluster = None if client is None else Cluster.of(partitions_for(base, data) if base else data, client)
    if cluster or base is None:
        data = cluster.pooled() if cluster else as_responses(data)
    elif not isinstance(data, Responses):
        data = base.read_answers(data)
    if base and (cluster or not any(item.key for item in data.columns)):  # a sitting's own key says what counts in it
        data = with_pretest_items(base, data)
    if not isinstance(max_cycles, int) or max_cycles < 1:
        raise InputError(f"max_cycles={max_cycles!r} must be a whole number, at least 1.")
    groups = Membership.of(data, group, reference)
    request = Request(
        data if base is None or cluster else marked(base, data, all_or_none=True),
        cluster,
        base,
        model,
        link,
        baseline,
        {} if fixed is None else fixed,
        priors,
        choice("not_reached", not_reached, ("missing", "wrong")) == "missing",
        max_cycles,
        thread_count((threads or 1) if cluster else threads),
    )
    fit = request.fitted(groups)
    fit, parts = (None if cluster else _by_booklet(request, groups, fit)) or (fit, groups)
    if base is not None:
        table = fit.displacements(base, keep_drifting=keep_drifting)
        if not keep_drifting and (drifting := table.filter("drifting")["item"].to_list()):
            fit = request.fitted(parts, drifting)
        fit = replace(fit, anchors=table)
    fit = fit if parts is groups else fit.with_booklets_pooled(groups)
    if cluster:
        fit.bank.covariances()  # while the workers are still there
    return fit


def _by_booklet(request: Request, groups: Membership, together: Calibration) -> tuple[Calibration, Membership] | None:
    """The fit with a mean and a variance for each booklet, unless by a likelihood-ratio test they are alike."""
    data = request.data
    anchors = request.base.curves.places_of(data.items) if request.base else {}
    found = booklets_of(data.columns, len(data), [data.items[index] for index in anchors])
    if found is None or (booklets := within_groups(found.who_had_which, groups)) is None:
        return None
    try:
        apart = request.fitted(booklets)
    except InputError:  # their common items do not vary, so the other fit's notes say that nothing links them
        return None
    gain = (apart.loglik - together.loglik) / together.sample_size
    p = chi_square_p(2 * max(gain, 0) * data.weights.effective, apart.free_parameters - together.free_parameters)
    # Both are likelihoods of the answers and the booklets together, so the higher says which led to which.
    routed = found.routing_gain > _CLEARLY_HIGHER * gain
    return (apart, booklets) if p < _ALIKE and apart.converged and not routed else None
