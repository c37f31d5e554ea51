"""A deck's text lies on its slides, their layouts, and in their notes and comments."""

from xml.etree.ElementTree import Element

from evals.evidence.rendering.converters.drawings import drawn
from evals.evidence.rendering.converters.office import Part
from evals.evidence.rendering.converters.parts import Lines, labelled


def deck(path: str) -> Lines:
    import pptx

    # What the library cannot open is damaged.
    pptx.Presentation(path)
    main = Part.main_of(path)
    layouts: set[str] = set()
    for number, listed in enumerate(main.root.iterfind("sldIdLst/sldId"), 1):
        if not (slide := main.at(listed.get("r:id"))):
            raise LookupError(f"Slide {number} is missing.")
        yield f"Slide {number}" + (" (hidden)" if slide.root.get("show") in ("0", "false") else "")
        yield from drawn(slide.root, slide)
        for layout in slide.related("slideLayout"):
            for each in (layout, *layout.related("slideMaster")):
                if each.path not in layouts:
                    layouts.add(each.path)
                    yield from labelled("On each slide of this layout", _fixed_shapes(each))
        for notes in slide.related("notesSlide"):
            for shape in notes.root.iterfind("cSld/spTree/*"):
                if _placeholder(shape) != "sldNum":
                    yield from labelled("Notes", drawn(shape, notes))
        for comments in slide.related("comments"):
            yield from (f"[Comment] {each.text}" for each in comments.root.iter("text"))
            yield from labelled("Comment", drawn(comments.root, comments))
    yield from (f"[Section] {each.get('name')}" for each in main.root.iter("section"))


def _fixed_shapes(layout: Part) -> Lines:
    """A layout's placeholders hold only prompts, which no slide shows."""
    for shape in layout.root.iterfind("cSld/spTree/*"):
        if not _placeholder(shape):
            yield from drawn(shape, layout)


def _placeholder(shape: Element) -> str:
    found = shape.find("*/nvPr/ph")
    return "" if found is None else found.get("type", "obj")
