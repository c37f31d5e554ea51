"""Office files with parts that their libraries cannot write, and the converter's text for them."""

import io
import posixpath
import zipfile

from PIL import Image

from evals.evidence.rendering import converter
from evals.evidence.rendering.conversion import Conversion

_OPEN = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        "a": f"{_OPEN}/drawingml/2006/main",
        "c": f"{_OPEN}/drawingml/2006/chart",
        "cx": "http://schemas.microsoft.com/office/drawing/2014/chartex",
        "dgm": f"{_OPEN}/drawingml/2006/diagram",
        "m": f"{_OPEN}/officeDocument/2006/math",
        "mc": f"{_OPEN}/markup-compatibility/2006",
        "o": "urn:schemas-microsoft-com:office:office",
        "p": f"{_OPEN}/presentationml/2006/main",
        "r": f"{_OPEN}/officeDocument/2006/relationships",
        "v": "urn:schemas-microsoft-com:vml",
        "w": f"{_OPEN}/wordprocessingml/2006/main",
        "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    }.items()
)


def saved(document, *format_name):
    document.save(data := io.BytesIO(), *format_name)
    return data.getvalue()


def picture():
    return io.BytesIO(saved(Image.new("RGB", (4, 4)), "png"))


def with_namespaces(xml):
    tag, rest = xml.split(">", 1)
    return f"{tag} {NAMESPACES}>{rest}"


def with_part(data, owner, kind, xml):
    """The part `owner` then refers to the new one as `added`."""
    folder, name = posixpath.split(owner)
    listing = f"{folder}/_rels/{name}.rels"
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    empty = f'<Relationships xmlns="{_OPEN}/package/2006/relationships"></Relationships>'
    relation = f'<Relationship Id="added" Type="{_OPEN}/{kind}" Target="added.xml"/></Rel'
    parts[listing] = parts.get(listing, empty.encode()).replace(b"</Rel", relation.encode())
    parts[f"{folder}/added.xml"] = with_namespaces(xml)
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return changed.getvalue()


def as_judged(folder, name, data):
    """The tests wrote these files, so they need no sandbox."""
    (folder / name).write_bytes(data)
    found = Conversion(**converter.converted(str(folder / name), 60_000))
    assert not found.is_damaged, found.text
    return found.as_rendering(name)
