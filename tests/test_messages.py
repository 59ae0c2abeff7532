import ast
import inspect
import pickle
import re
import shlex
from pathlib import Path

import pytest

import ogive
from ogive.app.fields import with_fields
from ogive.cli import app, main
from ogive.files import ShownByName
from ogive.messages import Message, Option, Typed, rendered
from ogive.wording import FLAGS, as_flag, listing

SECRET = "I was ill, says Ann Lee"
SOURCE = Path(ogive.__file__).parent
TREES = {path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}
RATINGS = "id,R1,R2,R3\n" + "".join(f"p{row},{row % 5 + 1},{row % 4 + 1},{row % 3 + 2}\n" for row in range(40))


def nodes(tree, kind):
    return (node for node in ast.walk(tree) if isinstance(node, kind))


PARAMETERS = {node.arg for tree in TREES.values() for node in nodes(tree, ast.arg)}


def options_in_plain_strings(tree):
    """The lines with `missing=` or `{option}=` in a string that is no docstring, markup or call written as code."""
    docstrings = {node.value for node in nodes(tree, ast.Expr)}
    pieces = {piece for node in nodes(tree, ast.JoinedStr) for piece in node.values}
    for node in nodes(tree, ast.Constant | ast.JoinedStr):
        if isinstance(node, ast.JoinedStr):
            text = "".join(
                piece.value if isinstance(piece, ast.Constant) else "option" if "option" in ast.dump(piece) else "_"
                for piece in node.values
            )
        else:
            text = node.value if isinstance(node.value, str) and node not in docstrings | pieces else ""
        text = re.sub(r"\w\(.*|<\w+ .*|[ (]id=\".*", "", text)
        if PARAMETERS.intersection(re.findall(r"\b([a-z]\w*)=", text)):
            yield node.lineno


def templates_that_are_not_literals(tree):
    """A function may pass on a template that it was given, as its parameter `note` or `template`."""
    for call in nodes(tree, ast.Call):
        if ast.unparse(call.func) == "Message":
            template = call.args[0]
            if not isinstance(template, ast.Constant) and ast.unparse(template) not in ("note", "template"):
                yield call.lineno


@pytest.mark.parametrize("faults", [options_in_plain_strings, templates_that_are_not_literals])
def test_the_source_leaves_it_to_each_front_to_spell_options(faults):
    assert [f"{name}:{line}" for name, tree in TREES.items() if name != "messages.py" for line in faults(tree)] == []


@pytest.mark.parametrize(
    ("code", "is_faulty"),
    [
        ('fail("Use missing=[99].")', True),
        ('fail(f"{name} needs (at least) group={group!r}.")', True),
        ('fail(f"{option}= is empty.")', True),
        ('fail(Message("Use {missing}, or zero=."))', True),
        ('fail(Message(f"{name} needs {{group}}."))', True),
        ('fail(Message("Use {missing}.", missing=[99]))', False),
        ('"A docstring may say missing=[99]."', False),
        ('show(f"ogive.dif(data, group={group!r})")', False),
    ],
)
def test_the_search_of_the_source_finds_what_it_should(code, is_faulty):
    tree = ast.parse(code)
    assert any([*options_in_plain_strings(tree), *templates_that_are_not_literals(tree)]) == is_faulty


@pytest.mark.parametrize(
    ("option", "flag", "field"),
    [
        (Option("missing", [99, -1]), "--missing 99,-1", "“Codes for no score” set to 99,-1"),
        (Option("missing", []), "--missing none", "“Codes for no score” set to none"),
        (Option("pass_mark"), "--pass-mark", "“Pass mark”"),
        (Option("reference", "year 2"), "--reference 'year 2'", "“Reference group” set to year 2"),
        (Option("interactions", True), "--interactions", "the command line's --interactions"),
        (Option("priors", None), "--no-priors", "the command line's --no-priors"),
        (Option("reverse", {"R3": (1, 5)}), "--reverse R3=1:5", "the command line's --reverse R3=1:5"),
        (Option("threads", 2), "Python's threads=2", "Python's threads=2"),
    ],
)
def test_each_front_spells_an_option_in_its_own_way(option, flag, field):
    assert as_flag(option) == flag
    assert with_fields(Message("Use {}.", option)) == f"Use {field}."


def test_the_flags_are_those_that_the_commands_have():
    commands = {name for command in app.registered_commands for name in inspect.signature(command.callback).parameters}
    assert set(FLAGS) <= commands
    calls = ogive.read, ogive.analyze, ogive.classical, ogive.regress, ogive.calibrate, ogive.dif, ogive.link
    library = {
        name
        for call in (*calls, ogive.ItemBank.read)
        for name, parameter in inspect.signature(call).parameters.items()
        if parameter.default is not parameter.empty
    }
    assert library & commands <= set(FLAGS)


@pytest.fixture
def classical(saved, capsys):
    """Runs the command on a file with this text, and gives all that it printed."""

    def run(text, *flags, status=0):
        with pytest.raises(SystemExit) as ending:
            main(["classical", str(saved(text)), *flags])
        assert ending.value.code == status
        return "".join(capsys.readouterr())

    return run


def test_a_question_names_flags_that_answer_it(classical):
    said = classical(RATINGS + "p40,99,1,2\n", status=2)
    assert "use --missing 99; if every number is a score, --missing none." in said
    flags = said.partition("It means no score:\n")[2].splitlines()[0]
    assert "Responses of 41 people" in classical(RATINGS + "p40,99,1,2\n", *shlex.split(flags))


def test_notes_name_flags(classical):
    assert "the columns are numbered (--header overrides)" in classical("0,1,1\n1,1,0\n0,0,1\n1,1,1\n")


def test_the_notes_of_a_result_name_flags(saved, capsys):
    with pytest.raises(SystemExit):
        main(["regress", str(saved(RATINGS))])
    assert "inflates its slope. --ability rest does not." in capsys.readouterr().out


def test_users_text_that_looks_like_an_option_or_a_template_is_left_alone(classical):
    said = classical(RATINGS + "p40,key=1 {id},1,2\n", status=2)
    assert "holds 'key=1 {id}', which is not a score" in said
    assert "say so with --missing." in said


def test_an_error_exposes_its_options_even_after_a_trip_to_a_worker(saved):
    with pytest.raises(ogive.InputError) as caught:
        ogive.read(saved(RATINGS + "p40,99,1,2\n"))
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.options == [Option("missing", [99]), Option("missing", [])]
    assert "use missing=[99];" in str(error)
    assert "use “Codes for no score” set to 99;" in with_fields(error.message)


@pytest.mark.parametrize(
    ("answers", "key", "start"),
    [
        ("", None, "answers.csv is empty"),
        (RATINGS + "p40,x,1,2\n", None, "answers.csv, line 42"),
        (RATINGS, "", "key.csv is empty"),
    ],
)
def test_an_upload_goes_by_its_name_alone(saved, answers, key, start):
    with pytest.raises(ogive.InputError, match=f"^{start}"):
        ogive.read(ShownByName(saved(answers)), key=None if key is None else ShownByName(saved(key, "key.csv")))


def test_an_uploaded_bank_goes_by_its_name_alone(saved):
    with pytest.raises(ogive.InputError, match=r"bank\.json") as caught:
        ogive.ItemBank.read(ShownByName(path := saved("{}", "bank.json")))
    assert path.parent.name not in str(caught.value)


def withheld(message, *private):
    return rendered(message, quote=lambda text: "(withheld)" if text in private else repr(text))


def test_a_message_keeps_its_data_through_sums_lists_and_pickling():
    message = "{braces} " + Message("Use {missing} for {}", listing([Typed(SECRET), "b"]), missing=[99]) + "."
    message = pickle.loads(pickle.dumps(message))
    assert message == f"{{braces}} Use missing=[99] for {SECRET!r} and b."
    assert message.options == [Option("missing", [99])]
    assert withheld(message, SECRET) == "{braces} Use missing=[99] for (withheld) and b."


def test_typed_text_that_is_cut_short_is_withheld_by_the_whole_of_it():
    message = listing([Typed(SECRET * 5)])
    assert message == repr(SECRET * 5)[:57] + "..."
    assert withheld(message, SECRET * 5) == "(withheld)"


def test_the_label_of_a_row_that_is_no_person_can_be_withheld():
    table = {"id": [*"abcde", SECRET], "Q1": [0, 1, 1, 0, 1, 0], "Q2": [1, 1, 0, 0, 1, 0]}
    note = ogive.Responses(table, not_people=[SECRET]).notes[0]
    assert note == f"Rows that are not people: a row that was named ({SECRET!r})."
    assert withheld(note, SECRET) == "Rows that are not people: a row that was named ((withheld))."


@pytest.mark.parametrize(
    ("key", "private", "shown"),
    [
        (f"A|{SECRET}", SECRET, "A|(withheld)"),
        (f"A | {SECRET}", SECRET, "A |(withheld)"),
        (f"A|{SECRET.lower()}", f"A|{SECRET.lower()}", "(withheld)"),
        ("Bo|Li", "Bo|Li", "(withheld)"),
    ],
)
def test_a_new_key_can_be_withheld_whole_or_in_part(key, private, shown):
    data = ogive.Responses({"Q1": ["A", "B", SECRET, "Bo|Li"], "Q2": [*"ABAB"]}, key="BA")
    (note,) = data.rekeyed({"Q1": key}).changes
    assert f"from B to {key}, which" in note
    assert f"from B to {shown}, which" in withheld(note, private)
