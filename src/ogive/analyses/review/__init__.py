"""From statistics to verdicts: which items to keep, look at or fix, and why."""

from ogive.analyses.review.verdicts import Review, review, reviewed

__all__ = ["Review", "review", "reviewed"]
