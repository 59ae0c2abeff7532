"""From statistics to verdicts: which items to keep, look at or fix, and why."""

from ogive.analyses.review.verdicts import Review, needing_attention, review, reviewed

__all__ = ["Review", "needing_attention", "review", "reviewed"]
