import numpy as np
import pytest
from numpy.testing import assert_allclose

import ogive
from ogive.analyses import pairs


@pytest.mark.parametrize("gaps", [(0, 0, 0, 0), (0, 0.3, 0.8, 0.1)], ids=["complete", "gaps"])
def test_pairs_are_the_same_in_blocks_of_people(gaps, monkeypatch):
    """Scores that do not fit a byte are among them, and each way of listing who answered."""
    monkeypatch.setattr(pairs, "_CELLS_AT_ONCE", 4 * 37)
    random = np.random.default_rng(0)
    scores = random.integers(0, 3, (500, 4)) * [1, 0.5, 1, 100]
    scores[random.random(scores.shape) < gaps] = np.nan
    data = ogive.Responses(scores)
    found = pairs.PairwiseMoments.of(pairs.score_columns(data.columns), data.weights)
    for one, other in np.ndindex(4, 4):
        both = scores[:, [one, other]][~np.isnan(scores[:, one] + scores[:, other])]
        assert found.people[one, other] == len(both)
        assert_allclose(found.means[one, other], both[:, 0].mean())
        assert_allclose(found.covariances[one, other], np.cov(both.T)[0, 1])
        assert_allclose(found.correlations[one, other], np.corrcoef(both.T)[0, 1])
