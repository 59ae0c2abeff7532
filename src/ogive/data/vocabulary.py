"""What the names of columns and rows usually mean."""

import re
from collections.abc import Mapping
from functools import lru_cache

_PERSON = (
    "student|person|respondent|subject|candidate|examinee|participant|user|case|response|pupil|learner|record|player"
)
_ID = re.compile(
    rf"(({_PERSON})( ?(id|no|nr|number|code))?|id|id (no|number)|pid|uid|sid|no|nr|s no|matrikelnummer"
    r"|(roll|reg|registration|index) (no|number)|row|unnamed 0)"
)
_NAME = re.compile(
    r"((student|full|user|first|last|given|family) ?)?name|surname|first|last|e ?mail( address)?|login|model"
    r"|vorname|nachname|nom|prénom|nombre|apellidos?|nome|cognome|фамилия|имя|фио|姓名"
)
_IDENTIFYING = re.compile(rf"\b(ids?|identifier|uuid|sisid|names?|e ?mail|login|({_PERSON})id|id(stud|{_PERSON}))\b")
_TOTAL = re.compile(
    r"\b(totals?|tot|subtotal|sum|summe|gesamt|somme|suma|totale|totaal|z ?score|scores?|points|marks?"
    r"|(number|num|n|no) (correct|right))\b"
)
_OVERALL_TOTAL = re.compile(
    r"((raw|test|quiz|grand|overall) )?(total|score|sum|points|marks|summe|gesamt|somme|suma|totale|totaal)"
    r"( (score|points|marks|correct))?( \d+)?|(number|num|n|no) (correct|right)"
)
_BACKGROUND = re.compile(
    r"gender|sex|male|female|age|age group|group|class|section|school|teacher|major|grade|year|cohort|educ(ation)?"
    r"|country|region|language|race|ethnicity|ses|income|condition|treatment|form|version|booklet|attempt|wave|rater"
    r"|weights?|wt|wgt|frequency|freq|count|date|time|timestamp|duration|comments?|notes?|criterion|theta|ability|gpa"
    r"|percent|percentage|percentile|mean|average|rank|pass|passed|result|status|source|consent|finished|progress"
    r"|pre ?test|post ?test|baseline|geschlecht|alter|klasse|gruppe|sexe|âge|sexo|edad|género"
)
_BY_PRODUCT = re.compile(
    r" s$|\b(times?|timing|rt|duration|seconds|secs?|latency|click|submit|ms|w \w+|\w*wt|\w*wgt|weights?|rep|pv)\b"
)
_OCCASION = re.compile(r"rater|judge|wave|time ?(point)?|occasion|session|visit|week|redcap event name")
_QUESTION = "q|item|question|ques|task|problem|exercise|frage|aufgabe|übung|pregunta|вопрос"
_MARKED = re.compile(r"\b(essays?|written|writing|open|proof|frq|problem|task|aufgabe|oral)\b")
_SUMMARY_ROW = re.compile(
    r"((class|item|overall|grand|column|group) )?(mean|average|avg|total|sum|median|sd|stdev|std dev|standard "
    r"deviation)s?( (score|mark|points))?"
    r"|minimum|min|highest|lowest|count|variance|facility|(number|no|n) (right|correct|wrong)|p value"
    r"|(percent )?correct|difficulty|mittelwert|(gesamt)?durchschnitt|summe|gesamt|moyenne|promedio"
)
_MAXIMA = re.compile(
    r"out of|maximum|(max|maximum|possible|full) (points|pts|score|marks?)|((points|marks) )?(possible|available)"
    r"|barème"
)
_KEY_ROW = re.compile(r"(answer |scoring )?keys?|(correct|right) (answers?|options?|responses?)|correct|solutions?")
_OUT_OF = re.compile(
    r".*\S *(?:/ *|[(\[](?:/|max\w*\.?:?|out of) *|[(\[](?=[\d.,]+ *(?:p|marks?)))"
    r"(\d{1,3}(?:[.,]\d+)?) *(?:p|pts?|points?|marks?)?\.?[)\]]?",
    re.IGNORECASE,
)


@lru_cache(100_000)
def words(name: str) -> str:
    """'Student_ID' and 'studentID' as 'student id'."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


@lru_cache(100_000)
def pattern(name: str) -> str | None:
    """What the names in a run share: 'q#' for Q1, Q2a and Q10, but 'q#time' for Q1_time. None with no number."""
    masked = re.sub(r"\d+", "#", name.casefold())
    if "#" not in masked or re.match(r"(sub)?total|sum\b|unnamed", words(masked)):
        return None
    if " " in (rest := masked.partition("#")[2].strip()) and len(words(rest).split()) > 2:  # a number, then a question
        masked = masked.partition("#")[0] + "#"
    return re.sub(r"[\W_]+(?<!#)|(?<=#)[a-d]$", "", masked) if name[-1] != "#" else None


def is_machine_made(name: str) -> bool:
    """A name such as V7, which says nothing of its column."""
    return bool(re.fullmatch(r"(v|x|c|col|column|var|variable|field)\W?_?\d+", name, re.IGNORECASE))


def block(name: str, known: Mapping[str, str]) -> str | None:
    """The grid of questions that a column is in: as `known`, or by its name, as in Q4_1 or 'Rate these [Speed]'."""
    if name in known:
        return known[name]
    if match := re.fullmatch(r"(.+?) ?\[.*\]|(\D*\d+[_.])\d+", name):
        return (match[1] or match[2]).casefold()
    return None if is_machine_made(name) else pattern(name)


def stem(name: str) -> str | None:
    """The words before a name's first number: 'q' for Q1 and Q1_time."""
    return None if pattern(name) is None else words(re.split(r"\d", name, maxsplit=1)[0])


def is_id(name: str) -> bool:
    return name in ("", "#") or bool(_ID.fullmatch(words(name)))


def is_personal_name(name: str) -> bool:
    return bool(_NAME.fullmatch(words(name)))


def is_identifying(name: str) -> bool:
    """An id or a name of any kind, such as 'SIS User ID'."""
    short = len(words(name).split()) <= 4
    return is_id(name) or is_personal_name(name) or (short and bool(_IDENTIFYING.search(words(name))))


def names_people(name: str) -> bool:
    return bool(re.search(rf"\b({_PERSON.replace('response|', '')}|model|annotator|worker)s?(id)?\b", words(name)))


def names_pupils(name: str) -> bool:
    """A heading that a class list has, and a questionnaire's data seldom does."""
    return is_personal_name(name) or bool(re.search(r"\b(student|pupil|candidate|learner)s?(id)?\b", words(name)))


def names_questions(name: str) -> bool:
    """A heading over questions' names or numbers, such as 'Question ID' or 'Q #'."""
    about = r"( ?(id|idx|index|identifier|no|nr|number|num|name|code|text|title|label))?"
    short = len(words(name).split()) <= 4
    return short and bool(re.search(rf"\b({_QUESTION}|doc|query|prompt)s?{about}$", words(name)))


def is_question(name: str) -> bool:
    """A question's number, such as Q1 or 'Item 2', or its wording."""
    numbered = re.fullmatch(_QUESTION, stem(name) or "") or re.fullmatch(r"\d\d?[a-h]", name)
    return bool(numbered) or "?" in name or sum(map(str.isalpha, name.split())) > 3


def is_marked_by_hand(name: str) -> bool:
    if is_identifying(name):
        return False
    summed = re.search(r"\b(total|subtotal|sum|mean|average)\b", words(name))
    return bool(_MARKED.search(words(re.sub(r"\d", " ", name)))) and not (summed or is_by_product(name))


def is_total(name: str) -> bool:
    """A short name with a word such as total or score in it. A question may use those words too."""
    return len(words(name).split()) <= 3 and bool(_TOTAL.search(words(name)))


def is_overall_total(name: str) -> bool:
    """The total of this test, and not 'SAT score' or 'Part A total'."""
    return bool(_OVERALL_TOTAL.fullmatch(words(name)))


def is_by_product(name: str) -> bool:
    """A time, a weight or a plausible value, of which files have whole runs."""
    return bool(_BY_PRODUCT.search(words(re.sub(r"\d", " ", name))))


def is_no_item(name: str) -> bool:
    known = is_identifying(name) or is_total(name) or _BACKGROUND.fullmatch(words(name))
    return bool(name and known) and not is_marked_by_hand(name)


def is_occasion(name: str) -> bool:
    """A heading such as 'wave' or 'rater', over what tells one person's several rows apart."""
    return bool(_OCCASION.fullmatch(words(name)))


def is_summary_row(label: str) -> bool:
    return bool(_SUMMARY_ROW.fullmatch(words(label))) or is_maxima(label)


def is_maxima(label: str) -> bool:
    return bool(_MAXIMA.fullmatch(words(label)))


def is_points(label: str) -> bool:
    return words(label) in ("points", "pts", "marks", "weight", "weights", "worth", "value", "valeur")


def is_key(label: str) -> bool:
    return bool(_KEY_ROW.fullmatch(words(label)))


def out_of(name: str) -> float | None:
    """The maximum in a heading such as 'Essay /10', 'Essay (max 10)' or 'Essay [10 pts]'."""
    match = _OUT_OF.fullmatch(name)
    return float(match[1].replace(",", ".")) if match else None
