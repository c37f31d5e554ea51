"""An image is shown as a viewer would show it."""

from evals.evidence.rendering.converters.parts import OurLimitError, Parts


def image(path: str) -> Parts:
    from PIL import Image, ImageOps

    try:
        opened = Image.open(path, formats=["PNG", "JPEG", "GIF", "WEBP", "BMP"])
    except Image.DecompressionBombError as error:
        raise OurLimitError("the image has too many pixels") from error
    frames = getattr(opened, "n_frames", 1)
    upright = ImageOps.exif_transpose(opened)
    yield f"{opened.format} image, {upright.width} by {upright.height} pixels" + (
        f", the first of {frames} frames" if frames > 1 else ""
    )
    yield upright
