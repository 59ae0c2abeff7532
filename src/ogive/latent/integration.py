"""`Integration`: all that the EM algorithm and the standard errors need to know of people's answers and abilities.

Neither of those sees an ability, so neither knows how many there are. `grid/` implements this for one.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, Protocol, Self, TypeVar

from ogive.arrays import Floats
from ogive.latent.model import LatentModel
from ogive.optimise.loss import Loss, Quadratic
from ogive.optimise.newton import NewtonStep


class Expectation(Protocol):
    """The result of an E-step. The two losses add up to minus the expected complete-data log-likelihood, Q.

    At the values where it was taken, Q has the gradient of the marginal log-likelihood (Fisher's identity).
    """

    @property
    def loglik(self) -> float:
        """The marginal log-likelihood."""

    @property
    def item_loss(self) -> Loss: ...

    @property
    def population_loss(self) -> Loss: ...


AnyExpectation = TypeVar("AnyExpectation", bound=Expectation)


class Accelerator(Protocol):
    """A way to lengthen one M-step. The EM loop finds the same maximum without one."""

    quadratic: Quadratic
    """That of `item_loss`. An accelerator needs the same derivatives, so it finds this on the way."""

    def lengthened(self, steps: Sequence[NewtonStep], stepped: Sequence[Floats]) -> list[Floats]:
        """Values beyond those that the `steps` reached: the items' and, if it is estimated, the population's."""


class Integration(ABC, Generic[AnyExpectation]):
    """People's answers, with a rule for integrating their abilities out."""

    @property
    @abstractmethod
    def answer_count(self) -> float:
        """How many answers there are, weighted."""

    @abstractmethod
    def expect(self, model: LatentModel) -> AnyExpectation:
        """The E-step."""

    @abstractmethod
    def score_products(self, model: LatentModel, *, whole: bool, of_means: bool) -> Floats:
        """The missing information: Σ weight x Cov(s), the posterior covariance of each person's score (gradient) s.

        With `of_means` it is Σ weight² x E(s) E(s)ᵀ instead, the middle of a sandwich. If `whole`, it is square in the
        parameters of `model.estimable`. Otherwise it is one square for each item and group, as that array has rows.
        """

    def refined(self, model: LatentModel, expectation: AnyExpectation) -> Self:
        """Itself if it is accurate enough for this model, and otherwise a rule that is."""
        return self

    def accelerator(self, model: LatentModel, expectation: AnyExpectation) -> Accelerator | None:
        return None
