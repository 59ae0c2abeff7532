"""`calibrate`: its options, and the further fits that booklets and drifting anchors call for."""

from collections.abc import Mapping

from ogive.analyses.banks.bank import ItemBank, as_bank
from ogive.analyses.banks.marking import marked, partitions_for, with_pretest_items
from ogive.analyses.irt.anchors import anchor_table
from ogive.analyses.irt.assembly import calibration_of
from ogive.analyses.irt.booklets import booklets_of, within_groups
from ogive.analyses.irt.fitting import CalibrationRequest, SingleFit
from ogive.analyses.irt.groups import Membership
from ogive.analyses.irt.result import Calibration
from ogive.analyses.model_choice import Baselines, ModelNames
from ogive.analyses.uncertainty import chi_square_p
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses, as_responses
from ogive.errors import InputError, choice, positive_integer
from ogive.files import PathLike
from ogive.latent.threads import thread_count
from ogive.messages import Message

_ALIKE = 0.05  # the p from which booklets are taken to have had equal groups
_CLEARLY_HIGHER = 1.1  # the ratio of two gains in log-likelihood from which booklets are taken to have been routed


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
    """Estimate item parameters by marginal maximum likelihood, with ability integrated out.

    data
        `Responses`, or a table or array of scores.
    model
        rasch, 1pl, 2pl, 3pl, 4pl, graded, gpcm, pcm, rsm or nominal: one name, a name for each item, or a dict for
        some. By default an item with two scores gets the 2pl, and any other the graded model.
    group, reference
        A column's name or a value for each person; each group gets a mean and a variance. The reference group sets
        the scale, and is the first in sorted order unless named. Booklets get their own means and variances, unless
        the data show them to be alike.
    anchors, keep_drifting
        A bank. Its items are held at its values, so that the others land on its scale, and the new bank keeps its
        reporting scale and population. Anchors that have clearly drifted are freed, unless they are to be kept.
    not_reached
        Answers that were not reached are "missing" here, though wrong in scores; or "wrong" here too.
    link
        "logit" or "probit", for the binary and graded models.
    baseline
        The option that a nominal item's others are set against, in place of the key.
    fixed
        Asymptotes to hold, as in {"c": 0.25} or {"Item 3": {"c": 0.2}}.
    priors
        By default there are weak priors on asymptotes and on items that would run to infinity, and the slopes of
        items with under 1,000 answers are drawn together. None turns all three off. A dict such as
        {"a": ("lognormal", 0, 0.5), "b": ("normal", 0, 2), "c": ("beta", 5, 17)} replaces them where it speaks.
    max_cycles
        The most EM cycles. A fit that needs more says so in `converged` and in its notes.
    threads
        How many to use; all, by default. The result is the same for any number.
    client
        A Dask client. The data is then a folder of Parquet files, or `Partitions`, and stays on the workers.

    Returns a `Calibration`. Its `parameters()` has the estimates, its `bank` scores people, and its `notes` say what
    was done that you might not expect.

    >>> random = np.random.default_rng(0)
    >>> right = random.normal(size=(500, 1)) > random.logistic(size=(500, 8))  # simulated
    >>> fit = ogive.calibrate(right.astype(int), "2pl")
    >>> fit.converged, fit.parameters().columns
    (True, ['item', 'parameter', 'category', 'estimate', 'se', 'lower', 'upper'])
    """
    if client is not None and group is not None:
        raise InputError(Message("On a cluster, a calibration has one group. Leave out {group}."))
    base = None if anchors is None else as_bank(anchors)
    cluster = None if client is None else Cluster.of(partitions_for(base, data) if base else data, client)
    if cluster or base is None:
        data = cluster.pooled() if cluster else as_responses(data)
    elif not isinstance(data, Responses):
        data = base.read_answers(data)
    if base and (cluster or not any(item.key for item in data.columns)):  # a sitting's own key says what counts in it
        data = with_pretest_items(base, data)
    groups = Membership.of(data, group, reference)
    request = CalibrationRequest(
        data if base is None or cluster else marked(base, data, all_or_none=True),
        cluster,
        base,
        model,
        link,
        baseline,
        {} if fixed is None else fixed,
        priors,
        choice("not_reached", not_reached, ("missing", "wrong")) == "missing",
        positive_integer("max_cycles", max_cycles),
        thread_count((threads or 1) if cluster else threads),
    )
    fit = request.fit(groups)
    fit, booklets = (None if cluster else _by_booklet(request, groups, fit)) or (fit, None)
    table = anchor_table(base, fit, keep_drifting=keep_drifting)
    if base and not keep_drifting and (drifting := table.filter("drifting")["item"].to_list()):
        fit = request.fit(booklets or groups, drifting)
    return calibration_of(fit, base, table, groups if booklets else None)


def _by_booklet(
    request: CalibrationRequest, groups: Membership, together: SingleFit
) -> tuple[SingleFit, Membership] | None:
    """The fit with a mean and a variance for each booklet, unless by a likelihood-ratio test they are alike."""
    data = request.data
    found = booklets_of(data.columns, len(data), [data.items[index] for index in together.places_in_bank])
    if found is None or (booklets := within_groups(found.who_had_which, groups)) is None:
        return None
    try:
        apart = request.fit(booklets)
    except InputError:  # their common items do not vary, so the other fit's notes say that nothing links them
        return None
    gain = (apart.loglik - together.loglik) / together.sample.people
    df = apart.outcome.model.free_count - together.outcome.model.free_count
    differ = chi_square_p(2 * max(gain, 0) * data.weights.effective, df) < _ALIKE
    # If common items predict the booklet better than separate populations fit, the answers chose it (multistage).
    routed = found.routing_gain > _CLEARLY_HIGHER * gain
    return (apart, booklets) if differ and not routed else None
