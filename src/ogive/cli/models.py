"""The commands that fit one model."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import ogive
from ogive.cli.console import deliver, progress, say
from ogive.cli.reading import (
    BankKey,
    Criterion,
    Group,
    Output,
    PassMark,
    Reference,
    Scheduler,
    Source,
    listed,
    numbers,
    numbers_by_name,
    reads_answers,
)

Model = Annotated[str | None, Option(help="Such as 2pl, 3pl, graded or nominal: one, or one for each item.")]
Link = Annotated[str, Option(help="logit or probit.")]
Form = Annotated[str, Option(help="irt or slope-intercept.")]
Fixed = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Hold a parameter, as in c=0.25.")]
Priors = Annotated[bool, Option(help="Use the default priors.")]


@reads_answers
def classical(
    source: Source,
    output: Output = None,
    criterion: Criterion = None,
    pass_mark: PassMark = None,
    scheduler: Scheduler = None,
) -> None:
    """Give the classical statistics alone."""
    with source.opened(scheduler) as (data, client, inputs), progress():
        statistics = ogive.classical(data, criterion=criterion, pass_mark=pass_mark, client=client)
    say(statistics)
    tables = {f"{name}.csv": getattr(statistics, name) for name in ("items", "options", "persons", "test")}
    deliver(output, tables, inputs)


@reads_answers
def regress(
    source: Source,
    output: Output = None,
    model: Model = None,
    ability: Annotated[str, Option(help="zscore, total, rest, or a column.")] = "zscore",
    link: Link = "logit",
    method: Annotated[str, Option(help="ml or nls.")] = "ml",
    se: Annotated[str | None, Option(help="classical or sandwich.")] = None,
    covariates: Annotated[str | None, Option(help="Columns whose effects are added.")] = None,
    interactions: Annotated[str | None, Option(help="Columns whose effects change with ability.")] = None,
    baseline: Annotated[str | None, Option(help="A nominal item's baseline option.")] = None,
    cut: Annotated[float | None, Option(help="Count ratings above this as 1, and the rest as 0.")] = None,
    fixed: Fixed = None,
    priors: Priors = True,
    form: Form = "irt",
) -> None:
    """Fit each item's curve on an observed ability."""
    data = source.read()
    with progress():
        fit = ogive.regress(
            data if cut is None else data.dichotomized(cut),
            ability=ability,
            method=method,
            se=se,
            covariates=listed(covariates),
            interactions=listed(interactions) or False,
            baseline=baseline,
            **_shared(model, link, fixed, priors),
        )
        items = fit.by_item().hstack(fit.describe(form).drop("item"))
    say(fit)
    deliver(output, {"parameters.csv": fit.parameters(form), "items.csv": items}, data.sources)


@reads_answers
def calibrate(
    source: Source,
    output: Output = None,
    model: Model = None,
    group: Group = None,
    reference: Reference = None,
    anchors: Annotated[Path | None, Option(help="A saved bank whose items are held at its values.")] = None,
    keep_drifting: Annotated[bool, Option(help="Hold anchors even if they have drifted.")] = False,
    bank_key: BankKey = True,
    not_reached: Annotated[str, Option(help="Answers that were not reached: missing or wrong.")] = "missing",
    link: Link = "logit",
    fixed: Fixed = None,
    priors: Priors = True,
    form: Form = "irt",
    reporting: Annotated[str | None, Option(metavar="MEAN,SD", help="A reporting scale to store in the bank.")] = None,
    max_cycles: int = 1000,
    scheduler: Scheduler = None,
) -> None:
    """Estimate IRT parameters, and save them as an item bank."""
    mean_and_sd = None if reporting is None else numbers(reporting, "--reporting", 2)
    base = None if anchors is None else ogive.ItemBank.read(anchors)
    base = base if base is None or bank_key else base.without_key()
    with source.opened(scheduler, bank=base) as (data, client, inputs), progress():
        fit = ogive.calibrate(
            data,
            group=group,
            reference=reference,
            anchors=base,
            keep_drifting=keep_drifting,
            not_reached=not_reached,
            max_cycles=max_cycles,
            client=client,
            **_shared(model, link, fixed, priors),
        )
        bank = fit.bank.with_reporting(*mean_and_sd) if mean_and_sd else fit.bank
        files: dict[str, Any] = {"bank.json": bank.to_json()}
        if output and output.suffix.lower() != ".json":
            files |= {"parameters.csv": fit.parameters(form), "groups.csv": fit.group_parameters()}
            files |= {"item_fit.csv": fit.item_fit(), "model_fit.csv": fit.model_fit()} if client is None else {}
            files |= {"anchors.csv": fit.anchors} if base else {}
    say(fit)
    deliver(output, files, [*inputs, *filter(None, [anchors])])


@reads_answers
def dif(
    source: Source,
    group: Annotated[str, Option(help="The column that holds people's groups.")],
    output: Output = None,
    method: Annotated[str, Option(help="mh, logistic, 3pl, cumulative, adjacent, multinomial, lr or wald.")] = "mh",
    reference: Reference = None,
    purify: Annotated[
        bool, Option(help="Match on the ability that unflagged items show, and not on the total.")
    ] = True,
    anchors: Annotated[str | None, Option(help="The items to match on.")] = None,
    kind: Annotated[str, Option(help="uniform, nonuniform or both.")] = "both",
    model: Annotated[str | None, Option(help="The IRT model, for lr and wald.")] = None,
) -> None:
    """Check each item for fairness across groups."""
    data = source.read()
    with progress():
        result = ogive.dif(
            data, group, method, reference=reference, purify=purify, anchors=listed(anchors), kind=kind, model=model
        )
    say(result)
    deliver(output, {"dif.csv": result.items}, data.sources)


def _shared(model: str | None, link: str, fixed: list[str] | None, priors: bool) -> dict[str, Any]:
    """The options that `regress` and `calibrate` share, as the library takes them."""
    models, held = listed(model) if model and "," in model else model, numbers_by_name(fixed, "--fixed")
    return {"model": models, "link": link, "fixed": held, "priors": "default" if priors else None}
