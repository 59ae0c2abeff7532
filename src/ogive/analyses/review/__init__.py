"""From statistics to verdicts: which items to keep, look at or fix, and why."""

from ogive.analyses.review.verdicts import Judgement, Review, review, review_test

__all__ = ["Judgement", "Review", "review", "review_test"]
