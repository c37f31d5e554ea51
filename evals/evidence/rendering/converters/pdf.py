"""A PDF's text lies in its pages, form fields, annotations and bookmarks."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

from evals.evidence.rendering.converters.parts import IMAGE_PIXELS, OurLimitError, Parts, Unshown

PAGES_AS_IMAGES = 2


def pdf(path: str) -> Parts:
    import pypdfium2
    from pypdfium2 import raw

    try:
        opened = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise OurLimitError("it needs a password") from error
        raise
    opened.init_forms()
    for number, page in enumerate(opened, 1):
        yield f"Page {number}"
        yield (text := page.get_textpage().get_text_bounded())
        yield from _annotations(opened, page)
        if number <= PAGES_AS_IMAGES:
            yield page.render(scale=IMAGE_PIXELS / max(page.get_size())).to_pil()
        elif not text.strip() and any(page.get_objects()):
            yield Unshown(f"page {number}, which is a picture")
        elif pictures := len(list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))):
            yield f"[Pictures, not shown: {pictures}]"
    yield from (f"[Bookmark] {each.get_title()}" for each in opened.get_toc())
    for index in range(opened.count_attachments()):
        yield Unshown(f"the attachment {opened.get_attachment(index).get_name()}")
    if opened.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND):
        yield Unshown("an XFA form")


def _annotations(opened: Any, page: Any) -> Iterator[Any]:
    from pypdfium2 import raw

    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            yield _field(opened.formenv, annotation)
        elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
            yield Unshown("an attachment")
        elif kind == raw.FPDF_ANNOT_LINK:
            action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
            if address := _text(raw.FPDFAction_GetURIPath, opened, action, encoding="utf-8"):
                yield f"[Link] {address}"
        # A pop-up only repeats the annotation that it belongs to.
        contents = _text(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if contents and kind != raw.FPDF_ANNOT_POPUP:
            yield f"[Annotation] {contents}"
        raw.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, widget: Any) -> str:
    from pypdfium2 import raw

    # Without the document's list of fields, a widget has only its own keys.
    if not form:
        name, value = (_text(raw.FPDFAnnot_GetStringValue, widget, key) for key in (b"T", b"V"))
        return f"[Field {name}] {value}"
    name = _text(raw.FPDFAnnot_GetFormFieldName, form, widget)
    value = _text(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    options = [
        _text(raw.FPDFAnnot_GetOptionLabel, form, widget, index)
        for index in range(raw.FPDFAnnot_GetOptionCount(form, widget))
    ]
    notes = [_text(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget), ", ".join(options)]
    return " ".join([f"[Field {name}] {value}", *(f"[{each}]" for each in notes if each)])


def _text(function: Callable[..., int], *arguments: object, encoding: str = "utf-16-le") -> str:
    """PDFium first says how long a text is, and then fills a buffer with it."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return buffer.raw.decode(encoding, errors="replace").rstrip("\0")
