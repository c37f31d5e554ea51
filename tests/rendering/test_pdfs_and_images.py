"""No part of a PDF that holds text is dropped in silence, and an image is shown upright."""

import io

import pytest
from PIL import Image

from evals.evidence.rendering.converters.parts import OurLimitError

BOX = "/Rect [0 0 90 20]"


def pdf(*objects, catalog="", annotations="", trailer=""):
    """The further objects are numbered from 4."""
    first = [
        f"<</Type /Catalog /Pages 2 0 R {catalog}>>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 200 100] /Annots [{annotations}]>>",
    ]
    body = "".join(f"{n} 0 obj {each} endobj\n" for n, each in enumerate([*first, *objects], 1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R {trailer}>>\n".encode()


ANNOTATIONS = {
    "a note": ("/Subtype /Text /Contents (Check this)", "[Annotation] Check this"),
    "free text": ("/Subtype /FreeText /Contents (Ada)", "[Annotation] Ada"),
    "a link": (
        "/Subtype /Link /A <</S /URI /URI (https://a.example/)>>",
        "[Link] https://a.example/",
    ),
    "a field with no form": ("/Subtype /Widget /FT /Tx /T (name) /V (Ada)", "[Field name] Ada"),
}
FIELDS = {
    "a text": ("/FT /Tx /T (f1) /TU (Name) /V (Ada)", "[Field f1] Ada [Name]"),
    "a box": (
        "/FT /Btn /T (agreed) /V /Yes /AS /Yes /AP <</N <</Yes 3 0 R>>>>",
        "[Field agreed] Yes",
    ),
    "a choice": ("/FT /Ch /Ff 131072 /T (size) /Opt [(S) (L)] /V (L)", "[Field size] L [S, L]"),
}


@pytest.mark.parametrize(("keys", "line"), ANNOTATIONS.values(), ids=ANNOTATIONS)
def test_an_annotation_is_shown(judged, keys, line):
    data = pdf(f"<<{keys} {BOX}>>", annotations="4 0 R")
    assert judged("a.pdf", data).text == f"Page 1\n\n{line}"


@pytest.mark.parametrize(("keys", "line"), FIELDS.values(), ids=FIELDS)
def test_a_forms_field_is_shown(judged, keys, line):
    form = "/AcroForm <</Fields [4 0 R]>>"
    data = pdf(f"<</Subtype /Widget {keys} {BOX}>>", annotations="4 0 R", catalog=form)
    assert judged("a.pdf", data).text == f"Page 1\n\n{line}"


def test_a_bookmark_is_shown(judged):
    data = pdf("<</First 5 0 R>>", "<</Title (Costs)>>", catalog="/Outlines 4 0 R")
    assert judged("a.pdf", data).text.endswith("[Bookmark] Costs")


@pytest.mark.parametrize(
    ("catalog", "what"),
    [
        ("/Names <</EmbeddedFiles <</Names [(a) <</F (a.csv)>>]>>>>", "the attachment a.csv"),
        ("/AcroForm <</Fields [] /XFA []>>", "an XFA form"),
    ],
)
def test_the_judge_is_told_what_cannot_be_read(judged, catalog, what):
    assert judged("a.pdf", pdf(catalog=catalog)).problem == f"Not shown: {what}."


def test_the_judge_is_told_of_a_scanned_page_that_it_does_not_get(judged):
    scan = Image.new("RGB", (20, 20))
    scan.save(data := io.BytesIO(), "pdf", save_all=True, append_images=[scan, scan])
    assert judged("a.pdf", data.getvalue()).problem == "Not shown: page 3, which is a picture."


def test_a_pdf_with_a_password_is_not_called_damaged(judged):
    lock = f"<</Filter /Standard /V 1 /R 2 /P -4 /O ({'o' * 32}) /U ({'u' * 32})>>"
    with pytest.raises(OurLimitError, match="password"):
        judged("a.pdf", pdf(lock, trailer="/Encrypt 4 0 R"))


def test_a_photograph_is_turned_as_its_camera_says(judged):
    (exif := Image.Exif())[0x0112] = 6
    Image.new("RGB", (30, 10)).save(data := io.BytesIO(), "jpeg", exif=exif)
    assert judged("a.jpg", data.getvalue()).text == "JPEG image, 10 by 30 pixels"
