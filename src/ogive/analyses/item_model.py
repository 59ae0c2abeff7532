"""One item under one model: its categories, what they score, and how answers fall into them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.arrays import Floats, Integers
from ogive.data.column import number_label
from ogive.data.item import Coded, Item
from ogive.data.marking import canonical
from ogive.models.catalogue import Model, family_of
from ogive.models.family import Family, Role


@dataclass(frozen=True, eq=False)
class ItemModel:
    """Joins an `Item`, which has options and points, to a `Family`, which has categories. It has no estimates."""

    name: str
    model: Model
    points: Floats
    """What each category scores. They rise, except that a nominal item's baseline comes first."""
    options: tuple[str, ...] | None = None
    """The categories, where they are a keyed item's options rather than its scores."""
    mirror: float | None = None
    """For a reversed item, points = mirror - rating. Otherwise None."""
    covariates: tuple[str, ...] = ()

    @cached_property
    def family(self) -> Family:
        """Where slopes are held at 1, the gaps between points count. Otherwise only the categories' order does."""
        by_points = self.model.slope == "one" and len(self.points) > 1
        gaps = tuple(np.diff(self.points).tolist()) if by_points else (1.0,) * max(1, len(self.points) - 1)
        return family_of(self.model, gaps, len(self.covariates))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.options or tuple(map(number_label, self.points.tolist()))

    @property
    def key(self) -> str | None:
        """Where its categories are options, those that score."""
        pairs = zip(self.options or (), self.points, strict=False)
        return "|".join(option for option, points in pairs if points > 0) or None

    def parameter_names(self, *, irt: bool) -> list[tuple[str, str | None]]:
        """Each parameter's name and category, as users see them. In `irt` form, those of the curve are a and b."""
        labels, names = dict(enumerate(self.labels)), []
        for place, each in enumerate(self.family.parameters):
            name = self.covariates[each.term - 1] if each.term else each.name
            if irt and place in self.family.slope_of:
                name = "b"
            elif irt and self.family.slope_of and each.role is Role.LOADING:
                name = "a"
            names.append((name, None if each.category is None else labels.get(each.category)))
        return names

    def coded(self, item: Item) -> Coded:
        """Each person's category. Every answer given must be one of them; `banks.matching` sees to that for a bank."""
        if self.has_options_of(item):
            return item.answers
        return item.coded(np.maximum(self.categories_of(item), 0), len(self.points))

    def has_options_of(self, item: Item) -> bool:
        """Whether its categories are the item's options, in their order, so that no answer needs recoding."""
        return self.options is None and self.mirror is None and self.points.tolist() == item.points.tolist()

    def categories_of(self, item: Item) -> Integers:
        """For each of the item's options, its category here, or -1."""
        if self.options is not None:
            places = {canonical(option, in_order=False): place for place, option in enumerate(self.options)}
            places |= {option: place for place, option in enumerate(self.options)}
            spellings = (text if text in places else canonical(text, in_order=False) for text in item.options)
            return np.array([places.get(text, -1) for text in spellings])
        distances = np.abs(self.points_of(item)[:, None] - self.points)
        return np.where(distances.min(axis=1) < 1e-9, distances.argmin(axis=1), -1)

    def points_of(self, item: Item) -> Floats:
        """What each of the item's options scores, once it is reversed if this one is."""
        if self.mirror is None:
            return item.points
        return self.mirror - (item.points if item.mirror is None else item.mirror - item.points)
