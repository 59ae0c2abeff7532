"""Findings on items, as codes with their evidence, and the sentence that each is told in."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from ogive.analyses.review.evidence import Choosers
from ogive.analyses.uncertainty import Correlation
from ogive.data.column import number_label
from ogive.messages import Message, Typed
from ogive.wording import listing, people

_LETTERS = re.compile(r"\(?\S[.)]?|\d\d|[A-H]([ ,;|+&]*[A-H])+|[a-h]([ ,;|+&]+[a-h])+")
_CHECK = "Check its wording, and its key if it has one."
_WHICH_HALF = (
    " Half of the items run each way, so only their wording can tell which half to reverse: "
    "this one, which has the lower scores, or the other."
)
_EFFECTS = {"delta": "ETS delta", "smd": "standardised mean difference", "shift": "share of answers moved"}


class Verdict(StrEnum):
    """What to do with an item, gravest first."""

    FIX = "fix"
    REVIEW = "review"
    KEEP = "keep"
    UNSURE = "unsure"
    """How the report and the app show KEEP for an item that is not known to work. No finding has it."""


class Kind(StrEnum):
    """What was found, as the `finding` column shows it."""

    WRONG_KEY = "wrong key"
    DOUBTFUL_KEY = "doubtful key"
    SECOND_ANSWER = "second answer"
    REVERSED = "reversed"
    NEGATIVE_DISCRIMINATION = "negative discrimination"
    LOW_DISCRIMINATION = "low discrimination"
    MAY_RUN_BACKWARD = "may run backward"
    DISORDERED_CATEGORIES = "disordered categories"
    SOUND = "sound"
    BORDERLINE = "borderline"
    TOO_FEW_TO_TELL = "too few to tell"
    NOT_JUDGED = "not judged"
    NO_ANSWERS = "no answers"
    TOO_EASY = "too easy"
    TOO_HARD = "too hard"
    LITTLE_VARIETY = "little variety"
    IDLE_DISTRACTOR = "idle distractor"
    UNUSED_CATEGORY = "unused category"
    NOT_REACHED = "not reached"
    OFTEN_BLANK = "often blank"
    NEAR_DUPLICATE = "near-duplicate"
    DIF = "DIF"


class NotJudged(StrEnum):
    """Why an item's discrimination was not judged."""

    NO_SUBSCALE = "It is in no subscale, so it was not judged."
    NO_SINGLE_TRAIT = "Whether it discriminates was not judged, as the items do not measure one thing."
    NO_VARIATION = "Whether it discriminates was not judged: that needs it, and other items, to vary."


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    kind: Kind
    evidence: tuple[Any, ...] = ()
    """The figures behind it. `reason` names those of each kind."""
    suggested_key: str | None = None
    scores_changed: int | None = None
    """How many people's totals the remedy would change."""

    @property
    def reason(self) -> str:
        facts: tuple[Any, ...] = self.kind, *self.evidence
        match facts:
            case Kind.WRONG_KEY, probability, option, rival, key, keyed, gain, lose:
                how_sure, answer = "is probably" if probability > 0.8 else "may be", _answer(option)
                claim = Message("The key {} wrong: {} behaves like the right answer.", how_sure, answer)
                seen = _who_chose(rival, answer), _who_chose(keyed, Message("the key, {}", _answer(key)))
                effect = f"{gain:,} people would gain on it and {lose:,} would lose"
                return Message("{} {}; {}. With {} as the key, {}.", claim, *seen, answer, effect)
            case Kind.WRONG_KEY | Kind.DOUBTFUL_KEY, probability, marked_right:
                return (
                    f"The key {'is probably' if probability > 0.9 else 'may be'} wrong: the answer that earns the mark "
                    f"behaves like a distractor. {_who_was_marked_right(marked_right)} "
                    "Marks alone do not show which answer is right, so check the key against the question."
                )
            case Kind.SECOND_ANSWER, option, rival, is_part, gain:
                role = "is part of the key, and may deserve credit" if is_part else "may be a defensible answer too"
                why = f"{role}: stronger people choose it more often than weaker ones"
                who = _who_chose(rival, _answer(option))
                return Message("{} {}. {}. Accepting it would raise {:,} totals.", _answer(option), why, who, gain)
            case Kind.REVERSED, item_rest, evenly_split:
                return (
                    "It runs backward. People who score higher on it score lower on the other items "
                    f"({_cited(item_rest)}). If it has a key, check that. If it is worded in reverse, reverse its "
                    f"scores.{_WHICH_HALF if evenly_split else ''}"
                )
            case Kind.NEGATIVE_DISCRIMINATION, item_rest:
                return f"It runs backward: high scorers do worse on it ({_cited(item_rest)}). {_CHECK}"
            case Kind.LOW_DISCRIMINATION, item_rest, backward:
                if backward:
                    return f"It seems to run backward: high scorers did worse on it ({_cited(item_rest)}). {_CHECK}"
                return f"It barely tells high scorers from low ones ({_cited(item_rest)})."
            case [Kind.MAY_RUN_BACKWARD]:
                return f"It may run backward: high scorers did worse on it, though perhaps by chance. {_CHECK}"
            case Kind.DISORDERED_CATEGORIES, low, low_mean, high, high_mean:
                return (
                    f"Its categories are out of order: people who scored {number_label(high)} average {high_mean:.1f} "
                    f"on the other items, and those who scored {number_label(low)} average {low_mean:.1f}. "
                    "Check the coding and the labels."
                )
            case Kind.SOUND, item_rest:
                return f"It tells high scorers from low ones ({_cited(item_rest)})."
            case Kind.BORDERLINE, item_rest:
                return f"It tells high scorers from low ones only weakly ({_cited(item_rest)})."
            case Kind.TOO_FEW_TO_TELL, item_rest, n:
                return f"With {people(n)}, there are too few to tell how well it works ({_cited(item_rest)})."
            case Kind.NOT_JUDGED, cause:
                return str(cause)
            case [Kind.NO_ANSWERS]:
                return "Nobody has a score on it."
            case Kind.TOO_EASY, share, n:
                return f"{_share_of(share, n)} got it right, so it tells few of them apart."
            case Kind.TOO_HARD, share, n:
                return f"{_share_of(share, n)} got it right. Check the key, the wording, and that it was taught."
            case Kind.LITTLE_VARIETY, share, n, score:
                return f"{_share_of(share, n)} scored {number_label(score)}, so it tells few of them apart."
            case Kind.IDLE_DISTRACTOR, shares:
                idle = (f"{letter} ({_percent(share) if share else 'nobody'})" for letter, share in shares)
                return f"Hardly anyone picks {listing(idle)}; a likelier distractor would do more."
            case Kind.UNUSED_CATEGORY, scores, n:
                return f"None of {people(n)} scored {listing(map(number_label, scores))} on it."
            case Kind.NOT_REACHED, share:
                return f"{_percent(share)} of people left it and every later item blank. They may have run out of time."
            case Kind.OFTEN_BLANK, share, usual:
                return f"{_percent(share)} of people left it blank, against {_percent(usual)} for a typical item."
            case Kind.NEAR_DUPLICATE, other, correlation:
                return (
                    f"It nearly repeats {other}: their scores correlate {correlation:.2f}, "
                    "far more than the other items explain. One of the two may be enough."
                )
            case Kind.DIF, reference, flagged:
                differences = " ".join(_difference(reference, *row) for row in flagged)
                return f"{differences} Check whether it asks for something beside what the test measures."
        raise ValueError(f"A finding of the kind {self.kind!r} has no sentence for this evidence.")


def is_letter_option(answer: str) -> bool:
    """Whether it is a choice's letter or number, or several letters: B, (c), 4 or "A, D"."""
    return bool(_LETTERS.fullmatch(answer))


def _answer(answer: str) -> str | Typed:
    return answer if is_letter_option(answer) else Typed(answer)


def _percent(share: float) -> str:
    """Never rounded to none or all."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _share_of(share: float, n: int) -> str:
    return f"{_percent(share).capitalize()} of {people(n)}"


def _cited(item_rest: Correlation) -> str:
    estimate, low, high = (round(figure, 2) + 0.0 for figure in item_rest.with_interval)
    return f"item-rest correlation {estimate:.2f}, 95% interval {low:.2f} to {high:.2f}"


def _rest_scores(choosers: Choosers) -> str:
    return f"they average {choosers.mean_rest:.1f} on the other items against {choosers.others_mean_rest:.1f}"


def _who_chose(choosers: Choosers, answer: object) -> Message:
    if choosers.share in (0, 1):
        return Message("{} chose {}", "Everyone" if choosers.share else "nobody", answer)
    return Message("{} chose {}, and {}", _percent(choosers.share), answer, _rest_scores(choosers))


def _who_was_marked_right(choosers: Choosers) -> str:
    if choosers.share in (0, 1):
        return "Nobody was marked right."
    backward = ", so it runs backward" if choosers.mean_rest < choosers.others_mean_rest else ""
    return f"{_percent(choosers.share).capitalize()} were marked right, and {_rest_scores(choosers)}{backward}."


def _difference(reference: str, focal: str, effect: float, effect_kind: str, ets_class: str) -> str:
    lower, higher = (focal, reference) if effect < 0 else (reference, focal)
    claim = "choose differently from" if effect_kind == "shift" else "score lower on it than"
    size = f"{_EFFECTS[effect_kind]} {effect:.2f}, class {ets_class}"
    return f"People in group {lower} {claim} equally able people in group {higher} ({size})."
