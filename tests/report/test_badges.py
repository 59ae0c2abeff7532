import io

import numpy as np
import simulated
from pypdf import PdfReader

import ogive
from ogive.app.pages import overview


def test_an_item_that_is_not_known_to_work_wears_no_green_keep():
    analysis = ogive.analyze(np.column_stack([simulated.exam(9, 6), np.ones(9)]))
    findings, files = analysis.items.filter(verdict="keep")["finding"].to_list(), analysis.files()
    assert {"too few to tell", "not judged"} <= set(findings)
    sound = findings.count("sound")
    unsure = len(findings) - sound
    # Each item has a badge in the table, and one on its card.
    assert files["report.html"].count('"badge unsure"') == 2 * unsure
    assert files["report.html"].count('"badge keep"') == 2 * sound
    pdf = " ".join(page.extract_text() for page in PdfReader(io.BytesIO(files["report.pdf"])).pages)
    assert (pdf.count("keep"), pdf.count("unsure") >= 2 * unsure) == (2 * sound, True)
    app = str(overview._view(analysis))
    assert (app.count(">keep<"), app.count(">unsure<")) == (sound, unsure)
    assert "unsure" not in files["items.csv"]
