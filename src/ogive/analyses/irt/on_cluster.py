"""Calibration and scoring where the people are on a cluster. The loop and the kernels are the usual ones."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, TypeVar

import polars as pl

from ogive.analyses.banks import scoring
from ogive.analyses.banks.contents import BankContents
from ogive.analyses.banks.marking import marked
from ogive.analyses.banks.matching import match_items
from ogive.analyses.item_model import ItemModel
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats
from ogive.data.partitions import Cluster
from ogive.data.responses import Responses
from ogive.latent.grid.packing import Packed, pack

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class PackedOnWorkers:
    """`People` whose parts are futures of `Packed`, one for each file."""

    client: Any
    parts: list[Any]

    @classmethod
    def of(
        cls, cluster: Cluster, curves: ItemParameters, anchors: BankContents | None, reached_only: bool
    ) -> "PackedOnWorkers":
        anchors = anchors and replace(anchors, covariances=dict)
        return cls(cluster.client, cluster.held(_packed, curves, anchors, reached_only))

    def summed(self, work: Callable[[Packed], _Result]) -> _Result:
        """In the files' order, so that sums come to the same bits on any cluster."""
        return reduce(operator.add, self._each(work))

    @cached_property
    def totals(self) -> Floats:
        return self.summed(lambda packed: packed.totals)

    @cached_property
    def most_answered(self) -> int:
        return max(self._each(lambda packed: packed.most_answered))

    def _each(self, work: Callable[[Packed], _Result]) -> list[_Result]:
        return list(self.client.gather(self.client.map(work, self.parts, pure=False)))


def score(cluster: Cluster, bank: BankContents, method: str, bounds: tuple[float, float]) -> pl.DataFrame:
    parts = cluster.gathered(_scored, replace(bank, covariances=dict), method, bounds)
    table = pl.concat(scores for scores, _ in parts)
    return table if parts[0][1] else table.with_columns(person=pl.int_range(1, len(table) + 1).cast(pl.String))


def _packed(data: Responses, curves: ItemParameters, anchors: BankContents | None, reached_only: bool) -> Packed:
    data = data if anchors is None else marked(anchors, data, all_or_none=True)
    items = [item.reached(len(data)) if reached_only else item for item in map(data.item, curves.names)]
    for index, match in ({} if anchors is None else match_items(anchors, items, len(data))).items():
        items[index] = match.item
    return pack(list(map(ItemModel.coded, curves.models, items)), data.weights, curves.items.categories)


def _scored(data: Responses, bank: BankContents, method: str, bounds: tuple[float, float]) -> tuple[pl.DataFrame, bool]:
    return scoring.score(bank, data, method, bounds, 1), data.id_column is not None
