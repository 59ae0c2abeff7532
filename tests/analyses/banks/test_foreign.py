import numpy as np
import pytest
import simulated
from pytest import approx
from simulated import estimates, logistic

import ogive
from ogive.analyses.banks.foreign.writing import written_for
from ogive.analyses.irt.groups import Group


@pytest.fixture
def read(saved):
    return lambda text, **options: ogive.ItemBank.read(saved(text, "items.txt"), **options)


class TestTables:
    def test_mirts_rating_scale_gives_mirts_expected_scores(self, read):
        """From mirt 1.46.1: the rsm of two items of its data set Science, and `expected.item` at -1, 0 and 1.5."""
        steps = "1,-2.988648,-1.923413,0.936478"
        bank = read(
            f'"","a1","b1","b2","b3","c"\nComfort,{steps},0\nWork,{steps},-1.006316\n', lowest=0, scale=1, model="rsm"
        )
        expected = [[1.773348, 1.274410], [2.149588, 1.770666], [2.617788, 2.315759]]
        assert bank.expected_scores([-1, 0, 1.5]) == approx(np.array(expected), abs=2e-6)

    def test_the_location_is_not_multiplied_by_the_slope_and_mixes_with_binary_items(self, read):
        text = "item,a1,b1,b2,c,d,g,u\nR,2,-1,1,0.5,NA,NA,NA\nQ,2,NA,NA,NA,0.6,0.2,1\n"
        bank = read(text, lowest=0, scale=1, model="gpcm")
        assert estimates(bank, "b") == approx([-1.25, 0.75, -0.3])
        assert estimates(bank, "c") == approx([0.2])

    def test_c_beside_one_threshold_is_an_asymptote_unless_the_items_share_it(self, read):
        assert estimates(read("a1,b1,c\n1,-1,0\n1,0.5,0.2\n", scale=1), "c") == approx([0.2])
        assert estimates(read("a1,b1,c\n1,-1,0\n1,-1,0.2\n", scale=1), "b") == approx([-1, -1.2])

    @pytest.mark.parametrize("separator", [" ", "\t", ","])
    @pytest.mark.parametrize("count", [1, 2, 6, 80])
    def test_write_table(self, read, separator, count):
        a, b = simulated.binary_items(count)
        rows = "".join(f'"Item_{j}" {a[j]:.6f} {-a[j] * b[j]:.6f} 0 1\n' for j in range(count))
        bank = read(f'"a1" "d" "g" "u"\n{rows}'.replace(" ", separator))
        assert bank.items == [f"Item_{j}" for j in range(count)]
        assert estimates(bank, "b") == approx(b, abs=1e-5)

    def test_all_of_mirts_coefficients_give_the_population(self, read):
        bank = read(
            '"","items.a1","items.d","items.g","items.u","means","F1"\nQ1,1,1,0,1,0.2,2.5\nQ2,1,0,0,1,0.2,2.5\n'
        )
        assert (bank.mean, bank.variance) == (0.2, 2.5)

    def test_items_with_fewer_categories_and_catrs_partial_credit(self, read):
        bank = read("deltaj1,deltaj2,deltaj3\n-1,0.5,NA\n0.3,-0.2,1\n", lowest=0, scale=1, model="pcm")
        assert estimates(bank, "b") == approx([-1, 0.5, 0.3, -0.2, 1])
        assert {each.model.name for each in bank.curves.models} == {"gpcm"}

    def test_a1_and_d_alone(self, read):
        assert estimates(read("a1,d\n2,-1\n1,0.5\n"), "b") == approx([0.5, -0.5])
        assert estimates(read("a1,d\n2,-1\n1,-2\n", model="2pl"), "b") == approx([0.5, 2])

    @pytest.mark.parametrize(
        ("table", "model", "cause"),
        [
            ("a1,b1,b2,c 1.2,1,-1,0 1.1,1,-1,0.4", "graded", "grsm"),
            ("a1,b1,b2,c 1.2,1,-1,0 1.1,1,-1,0.4", "gpcm", "grsm"),
            ("a1,b1,b2,c 1,-1,1,0 1,-1,1,0.4", None, "rsm"),
            ("a,b1,b2,c 1,-1,1,0.2", "graded", "asymptote beside"),
            ("a1,d,g,u,logS 1.2,0.5,0,1,0.3", None, "5PL"),
            ("a,b,g,u,S 1.2,0.5,0,1,1.3", None, "5PL"),
            ("a1,b1,t1 1.2,0.5,1.1", None, "ggum"),
            ("a1,d,g,u 1.2,0.5,0,1 0.4,-0.9,NA,NA", None, "ideal-point"),
            ("a1,ak0,ak1,ak2,d0,d1,d2 1,0,0.7,2,0,1,0.5", None, "nominal"),
            ("a1,a2,a3,c1,c2,c3 -1,0,1,-1,0.5,0.5", None, "nominal"),
            ("a1,a2,d,g,u 1,0.5,0.2,0,1", None, "one dimension"),
            ("A.items.a1,A.items.d,B.items.a1,B.items.d 1,0.5,1,0.7", None, "several groups"),
            ("a1,d,g,u,d0,d1,d2 1,0.5,0,1,0,1,0.4", None, "both a location and steps"),
            ("a,b,tau1,tau2 1,0.5,-1,1", None, "location and steps"),
            ("a1,d1,d2 1,1,0.5", "gpcm", "no d0"),
            ("a,b1,b2,b3 1,-1,NA,1", "graded", "lacks one of its thresholds"),
            ("a,b0,b1,b2 1,-1,0,1", "graded", "Number them from 1"),
            ("a,b 1.2,NA 1,0.5", None, "no difficulty"),
            ("a,b NA,0.3 1,0.5", None, "a number is needed"),
            ("alphaj,bj,c1,c2 1,0.5,1,-1", None, "MGRM"),
            ("lambdaj,delta1,delta2 0.5,1,-1", None, "RSM"),
            ("alpha1,c1,alpha2,c2 1,0.5,2,-1", None, "NRM"),
        ],
    )
    def test_look_alikes_are_refused_with_their_cause(self, read, table, model, cause):
        with pytest.raises(ogive.InputError, match=cause):
            read(table.replace(" ", "\n"), model=model, scale=1, lowest=0)


class TestFlexmirt:
    ITEM = "1\tv1\t1\t1\t2\t2\t1.0\t2.0\n"

    def test_groups_with_and_without_a_histogram(self, read):
        second = "1 v1 2 1 2 2 1.0 2.0\n1 v2 2 1 1 2 -999.0 0.5 1.0\n0 B 2 1 0 0.4 1.5\n"
        bank = read(f"{self.ITEM}0 A 1 1 1 3 2.0 0.0 1.0 0.125 0.75 0.125\n{second}".replace(" ", "\t"))
        assert bank.groups == (Group("A", 0, 1), Group("B", 0.4, 1.5))
        assert estimates(bank, "b") == approx([-0.5, -0.5])

    @pytest.mark.parametrize(
        ("line", "cause"),
        [
            ("1 v2 1 2 2 2 1.0 2.0 0.5", "2 dimensions"),
            ("1 v2 1 1 3 3 0 1.0 0.0 1.2 0 0.3 0.4", "not a 3PL or graded"),
            ("1 v1 2 1 2 2 1.5 2.0", "another group"),
            ("0 A 1 1 2 49 6.0 0.0 1.0", "neither normal nor"),
            ("0 A 1 1 0 49 6.0 0.0 1.0", "damaged"),
            ("1 v2 1 1 2 3 1.0 2.0", "cut short"),
        ],
    )
    def test_what_is_refused(self, read, line, cause):
        with pytest.raises(ogive.InputError, match=cause):
            read(line.replace(" ", "\t") + "\n" + self.ITEM)


class TestWinsteps:
    MEASURES = np.linspace(-1.5, 1.5, 5)

    def ifile(self, *others, uscale=1, umean=0, spread=1):
        """Each of `others` is a measure, a status, a count, a score and a standard error."""
        chances = logistic(spread * simulated.abilities(400)[:, None] - self.MEASURES)
        errors = abs(uscale) * (chances * (1 - chances)).sum(axis=0) ** -0.5
        rows = zip(umean + uscale * self.MEASURES, [1] * 5, [400] * 5, chances.sum(axis=0).round(), errors, strict=True)
        return "; ITEM  A test\n;ENTRY MEASURE ST   COUNT    SCORE MODLSE NAME\n" + "".join(
            "{}{:5}{:8.2f}{:3}{:8.1f}{:9.1f}{:7.2f} Item {}\n".format(" ;"[row[1] < 1], number, *row, number)
            for number, row in enumerate([*rows, *others], 1)
        )

    @pytest.mark.parametrize("spread", [0, 1, 3])
    def test_anchored_and_extreme_items_keep_their_measures_and_deleted_ones_have_none(self, read, spread):
        others = [(2.5, 2, 400, 200, 0.05), (-6, -1, 400, 400, 1.8), (9999, -3, 0, 0, 0), (0, -2, 0, 0, 0)]
        bank = read(self.ifile(*others, spread=spread))
        assert bank.items == [f"Item {number}" for number in range(1, 10)]
        assert bank.curves.known.tolist() == [True] * 7 + [False] * 2
        assert estimates(bank, "b")[:7] == approx([*self.MEASURES, 2.5, -6])

    @pytest.mark.parametrize(("uscale", "umean"), [(10, 50), (10, 0), (2, 0), (0.59, 0), (-1, 0), (1, 10)])
    def test_rescaled_measures_are_refused(self, read, uscale, umean):
        with pytest.raises(ogive.InputError, match="USCALE"):
            read(self.ifile(uscale=uscale, umean=umean))

    @pytest.mark.parametrize("score", [280, 600])
    def test_ratings_are_refused_even_if_their_mean_is_under_1(self, read, score):
        with pytest.raises(ogive.InputError, match=r"Item 6.*ratings"):
            read(self.ifile((0.5, 1, 400, score, 0.08)))


class TestWriting:
    @pytest.mark.parametrize("program", ["mirt", "catR"])
    @pytest.mark.parametrize("model", ["rasch", "1pl", "2pl", "3pl", "4pl", "graded", "gpcm", "pcm", "rsm"])
    def test_every_model_gives_the_same_scores_from_answers_as_they_were_given(self, read, program, model):
        answers = simulated.survey(400, 5) - 1 if model in ("graded", "gpcm", "pcm", "rsm") else simulated.exam(400, 5)
        answers[:, 1] = answers.max() - answers[:, 1]
        bank = ogive.calibrate(ogive.Responses(answers, reverse=["2"]), model).bank
        again = read(bank.table_for(program).write_csv(), scale=1, lowest=0)
        assert again.score(answers, "wle")["theta"].to_numpy() == approx(bank.score(answers, "wle")["theta"], abs=1e-5)

    def test_catr_gets_numbers_alone_in_its_own_order(self, read):
        assert read("item,b,a\nQ1,-0.5,1.2\n", scale=1).table_for("catR").rows() == [(1.2, -0.5, 0, 1)]
        table = read("a,b1,b2,b3\n2,-1,1,NA\n1,-1,0,1\n", scale=1, lowest=0, model="graded").table_for("catR")
        assert table.rows() == [(2, -1, 1, None), (1, -1, 0, 1)]

    def test_catr_never_gets_a_table_with_a_row_missing(self, read):
        curves = read(TestWinsteps().ifile((9999, -3, 0, 0, 0))).curves
        assert len(written_for(curves, "mirt")) == 5
        with pytest.raises(ogive.InputError, match="leave out Item 6"):
            written_for(curves, "catR")

    def test_nominal_items_are_refused_by_name(self):
        bank = ogive.calibrate(simulated.survey(300, 3), ["graded", "nominal", "graded"]).bank
        with pytest.raises(ogive.InputError, match="leave out 2"):
            bank.table_for("mirt")
