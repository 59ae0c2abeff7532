"""What the names of columns and rows usually mean."""

import re

_ID = re.compile(
    r"((student|person|respondent|subject|candidate|examinee|participant|user|case|response|pupil|learner|record)"
    r"( ?(id|no|nr|number|code))?|id|id (no|number)|pid|uid|sid|no|nr|matrikelnummer|roll (no|number)|row|unnamed 0)"
)
_NAME = re.compile(r"((student|full|user|first|last|given|family) ?)?name|surname|e ?mail( address)?|login|model")
_TOTAL = re.compile(r"\b(totals?|subtotal|sum|summe|gesamt|somme|suma|totale|totaal|z ?score|scores?|points|marks?)\b")
_BACKGROUND = re.compile(
    r"gender|sex|male|female|age|age group|group|class|section|school|teacher|major|grade|year|cohort|education"
    r"|country|region|language|race|ethnicity|ses|income|condition|treatment|form|version|booklet|attempt|wave"
    r"|weights?|frequency|freq|count|date|time|timestamp|duration|comments?|notes?|criterion|theta|ability|gpa"
    r"|percent|percentage|percentile|mean|average|rank|pass|passed|result|status"
)
_SUMMARY_ROW = re.compile(
    r"((class|item|overall|grand|column) )?(mean|average|avg|total|sum|median|sd|stdev|std dev|standard "
    r"deviation)s?( (score|mark|points))?"
    r"|out of|maximum|minimum|(max|maximum|possible) (points|score|marks)|points possible|p value|(percent )?correct"
    r"|difficulty|mittelwert|durchschnitt|summe|gesamt|moyenne|promedio"
)
_KEY_ROW = re.compile(r"(answer |scoring )?keys?|(correct|right) (answers?|options?|responses?)|correct|solutions?")


def words(name: str) -> str:
    """'Student_ID' and 'studentID' as 'student id'."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_id(name: str) -> bool:
    return name in ("", "#") or bool(_ID.fullmatch(words(name)))


def is_personal_name(name: str) -> bool:
    return bool(_NAME.fullmatch(words(name)))


def is_total(name: str) -> bool:
    """A short name with a word such as total or score in it. A question may use those words too."""
    return len(words(name).split()) <= 3 and bool(_TOTAL.search(words(name)))


def is_no_item(name: str) -> bool:
    known = is_id(name) or is_personal_name(name) or is_total(name) or _BACKGROUND.fullmatch(words(name))
    return bool(name and known)


def is_summary_row(label: str) -> bool:
    return bool(_SUMMARY_ROW.fullmatch(words(label)))


def is_key(label: str) -> bool:
    return bool(_KEY_ROW.fullmatch(words(label)))


def stem(name: str) -> str | None:
    """What numbered names share: 'q' for Q1, Q2a and Q10. None for a name with no number."""
    match = re.match(r"(\D*)\d", name)
    if match is None or re.match(r"(sub)?total|sum\b|unnamed", start := words(match[1])):
        return None
    return start
