"""This program converts one untrusted file, in the sandbox, and prints the result as JSON."""

import base64
import io
import json
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from evals.evidence.rendering.converters.deck import deck
from evals.evidence.rendering.converters.document import document
from evals.evidence.rendering.converters.image import image
from evals.evidence.rendering.converters.page import page
from evals.evidence.rendering.converters.parts import (
    IMAGE_PIXELS,
    Lacked,
    OurLimitError,
    Parts,
    Unshown,
)
from evals.evidence.rendering.converters.pdf import pdf
from evals.evidence.rendering.converters.sheet import sheet

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGE_BYTES = 400_000
CONVERTERS: dict[str, Callable[[str], Parts]] = {
    **dict.fromkeys((".xlsx", ".xlsm"), sheet),
    ".docx": document,
    ".pptx": deck,
    ".pdf": pdf,
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"), image),
}


def _encoded(picture: "Image") -> dict[str, str]:
    from PIL import Image

    picture = picture.convert("RGBA")
    picture.thumbnail((IMAGE_PIXELS, IMAGE_PIXELS))
    # A new image carries none of the file's metadata.
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)
    for name in ("png", "jpeg"):
        flat.save(data := io.BytesIO(), name)
        if data.tell() <= IMAGE_BYTES:
            break
    return {"media_type": f"image/{name}", "base64": base64.b64encode(data.getvalue()).decode()}


def _collected(parts: Parts, most_characters: int, *, has_text: bool) -> dict[str, object]:
    lines: list[str] = []
    images, unshown, lacked = [], [], []
    size = 0
    for part in parts:
        if isinstance(part, Unshown):
            unshown.append(part.what[:200])
        elif isinstance(part, Lacked):
            lacked.append(part.name)
        elif not isinstance(part, str):
            images.append(_encoded(part))
        else:
            lines.append(part)
            if (size := size + len(part) + 1) > most_characters:
                break
    text = "\n".join(lines)
    # A scan has only its pages' numbers for text.
    has_words = has_text and bool(re.sub(r"Page \d+|\s", "", text))
    return {
        "text": text[: most_characters + 1],
        "images": images,
        "is_a_picture": bool(images) and not has_words,
        "unshown": list(dict.fromkeys(unshown)),
        "lacked": lacked,
    }


def converted(path: str, most_characters: int) -> dict[str, object]:
    convert = CONVERTERS[path[path.rindex(".") :]]
    try:
        return _collected(convert(path), most_characters, has_text=convert is not image)
    except (ImportError, MemoryError, OurLimitError):
        raise
    except Exception as error:
        # The libraries raise almost anything at a file that is not what its name says.
        return {"text": f"It cannot be opened ({type(error).__name__}).", "is_damaged": True}


def main(order: str, *libraries: str) -> None:
    sys.path += libraries
    path, most_characters, drawing = json.loads(order)
    try:
        if drawing:
            result = _collected(page(path, **drawing), most_characters, has_text=False)
        else:
            result = converted(path, most_characters)
    except OurLimitError as error:
        sys.exit(f"{error}.")
    print("\n" + json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
