"""What a bank holds. `ItemBank` adds what can be done with it, and `bank_file` how it is stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from ogive.analyses.irt.groups import EVERYONE, Group
from ogive.analyses.item_parameters import ItemParameters
from ogive.arrays import Floats
from ogive.errors import InputError

IN_USE, PRETEST, RETIRED = STATUSES = ("in use", "pretest", "retired")


@dataclass(frozen=True)
class Reporting:
    """A scaled score is intercept + slope x ability, rounded to a multiple of `step` and kept within the limits."""

    intercept: float
    slope: float
    step: float | None = None
    lowest: float | None = None
    highest: float | None = None


@dataclass(frozen=True)
class Cut:
    """The lowest ability of a level, such as a pass."""

    name: str
    theta: float


@dataclass(frozen=True)
class ItemRecord:
    """What a bank knows of an item besides its curve."""

    key: str | None = None
    marked_by_file: bool = False
    """Whether the key only lists the answers that an export's own marks accepted, so that there may be more."""
    blank: str | None = None
    """What a blank on it meant in the calibration, "wrong" or "missing", and so means in scoring."""
    maximum: float | None = None
    """For a question that holds marks, its full marks."""
    status: str = IN_USE
    """A pretest item is in no score. A retired one still scores old answers, and is in no table of totals."""
    n: int | None = None
    """How many answers its parameters rest on."""
    attributes: Mapping[str, str | float] = field(default_factory=dict)


NOTHING_KNOWN = ItemRecord()


@dataclass(frozen=True, repr=False, eq=False)
class BankContents:
    curves: ItemParameters
    groups: tuple[Group, ...] = (Group(EVERYONE),)
    """The people that the items were calibrated on. The reference group is the first."""
    reporting: Reporting | None = None
    notes: tuple[str, ...] = ()
    base_population: Group | None = None
    """Where the scale comes from another bank, by anchors or a link, the population that that bank scores with."""
    records: Mapping[str, ItemRecord] = field(default_factory=dict)
    cuts: tuple[Cut, ...] = ()
    covariances: Callable[[], Mapping[str, Floats]] = dict
    """Gives the covariance matrix of each item's slope-intercept estimates. They take time, and scores need none."""

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds the covariances, and not the calibration that gives them, with its people's answers."""
        return vars(self) | {"covariances": partial(dict, self.covariances())}

    @property
    def population(self) -> Group:
        """The prior of every score. It does not follow the cohort, so the same answers always get the same score."""
        return self.base_population or self.groups[0]

    @property
    def key(self) -> dict[str, str] | None:
        """The right answers of the items that have any."""
        return {name: key for name in self.curves.names if (key := self.record(name).key)} or None

    def record(self, name: str) -> ItemRecord:
        return self.records.get(name, NOTHING_KNOWN)

    @property
    def in_use(self) -> ItemParameters:
        """The items that make up the test."""
        places = [place for place, name in enumerate(self.curves.names) if self.record(name).status == IN_USE]
        if not self.curves.known[places].any():
            raise InputError('No item of this bank is in use. Change that with with_status, as in {"Q20": "in use"}.')
        return self.curves if len(places) == len(self.curves.names) else self.curves.take(places)
