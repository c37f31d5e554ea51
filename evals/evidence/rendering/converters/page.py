"""A page or an SVG is drawn by Chromium. Each of its requests is answered from the workspace."""

import base64
import io
import math
import mimetypes
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from evals.evidence.rendering.converters.devtools import Browser, Message, RefusedError
from evals.evidence.rendering.converters.parts import Lacked, OurLimitError, Parts, Unshown

WIDTH, HEIGHT = 1280, 800
PIXELS_OF_AN_IMAGE = 2 * HEIGHT
MOST_NAMED = 10
MOST_REDIRECTS = 3
_HOST = "localhost"
# An SVG is shown as a page would show it, and as large as the window allows.
_FRAME_PATH = "/.svg-frame.html"
_FRAME = """<!doctype html><body style="margin: 0">
<img src="{}" style="display: block; width: 100vw; height: 100vh; object-fit: contain"
     onerror="throw Error('The file is no valid SVG.')">"""


def page(path: str, program: str, most_images: int, is_all_there: bool) -> Parts:
    """If `is_all_there`, a file that the workspace lacks would be missing for a reader too."""
    from PIL import Image

    visit = _Visit(path, program)
    try:
        has_a_panel = visit.look_around(most_images * PIXELS_OF_AN_IMAGE)
        width, height = visit.size()
        shown = min(height, most_images * PIXELS_OF_AN_IMAGE)
        for top in range(0, shown, PIXELS_OF_AN_IMAGE):
            picture = visit.picture(top, min(PIXELS_OF_AN_IMAGE, shown - top))
            yield Image.open(io.BytesIO(picture))
    except RefusedError as error:
        raise OurLimitError(f"Chromium could not draw it: {error}") from error
    yield f"Drawn in a window of {WIDTH} by {HEIGHT} pixels, top to bottom, with nothing clicked."
    if width > WIDTH:
        yield f"It is {width:,} pixels wide, so a reader must scroll sideways."
    if has_a_panel:
        yield "A part of it scrolls by itself, and is shown from its top."
    if shown < height:
        yield Unshown(f"all below the first {shown:,} of its {height:,} pixels")
    missing = visit.missing if is_all_there else set()
    if missing:
        yield f"It asks for files that do not exist: {', '.join(_first(missing))}"
    yield from map(Lacked, _first((visit.elsewhere | visit.missing) - missing))
    yield from (f"Error: {each}" for each in _first(visit.errors))


def _first(names: set[str]) -> list[str]:
    return [each[:200] for each in sorted(names)[:MOST_NAMED]]


class _Visit:
    def __init__(self, path: str, program: str) -> None:
        self.missing: set[str] = set()
        # Only a network, or the page's own server, could give these.
        self.elsewhere: set[str] = set()
        self.errors: set[str] = set()
        self._path = path
        self._address = "/" + quote(path, errors="surrogateescape")
        self._browser = browser = Browser(program, self._on_event)
        browser.ask("Fetch.enable")
        target = browser.ask("Target.createTarget", url="about:blank")["targetId"]
        attached = browser.ask("Target.attachToTarget", targetId=target, flatten=True)
        self._session = attached["sessionId"]

    def look_around(self, most_pixels: int) -> bool:
        """Load it and scroll through it. Say whether a large part has its own scroll bar."""
        for domain in ("Inspector", "Page", "Runtime"):
            self._ask(f"{domain}.enable")
        window = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        self._ask("Emulation.setDeviceMetricsOverride", **window)
        visitor = Path(__file__).with_name("visitor.js").read_text()
        self._ask("Page.addScriptToEvaluateOnNewDocument", source=visitor)
        address = _FRAME_PATH if self._path.lower().endswith(".svg") else self._address
        if error := self._ask("Page.navigate", url=f"http://{_HOST}{address}").get("errorText"):
            raise RefusedError(error)
        for _ in range(MOST_REDIRECTS):
            with suppress(RefusedError):
                visit = f"skillevalVisit({most_pixels})"
                found = self._ask("Runtime.evaluate", expression=visit, awaitPromise=True)
                return found["result"].get("value") is True
        raise RefusedError("it keeps going to another page")

    def size(self) -> tuple[int, int]:
        size = self._ask("Page.getLayoutMetrics")["cssContentSize"]
        return math.ceil(size["width"]), math.ceil(size["height"])

    def picture(self, top: int, height: int) -> bytes:
        clip = {"x": 0, "y": top, "width": WIDTH, "height": height, "scale": 1}
        beyond = {"captureBeyondViewport": top + height > HEIGHT}
        taken = self._ask("Page.captureScreenshot", clip=clip, optimizeForSpeed=True, **beyond)
        return base64.b64decode(taken["data"])

    def _ask(self, method: str, **params: object) -> Message:
        return self._browser.ask(method, self._session, **params)

    def _on_event(self, event: Message) -> None:
        params = event["params"]
        match event["method"]:
            case "Fetch.requestPaused":
                self._answer(params["requestId"], params["request"], params["resourceType"])
            case "Page.javascriptDialogOpening":
                self._browser.send("Page.handleJavaScriptDialog", self._session, accept=True)
            case "Runtime.exceptionThrown":
                details = params["exceptionDetails"]
                text = details.get("exception", {}).get("description") or details["text"]
                self.errors.add(text.partition("\n")[0])
            case "Inspector.targetCrashed":
                raise OurLimitError("it crashed Chromium, as a page that runs out of memory does")

    def _answer(self, number: str, request: Message, kind: str) -> None:
        address = urlsplit(request["url"])
        path = unquote(address.path, errors="surrogateescape")
        if address.netloc != _HOST:
            self.elsewhere.add(address.netloc.rpartition("@")[2])
            # Any other reason would put an error page in the place of one that tried to leave.
            self._browser.send("Fetch.failRequest", requestId=number, errorReason="Aborted")
            return
        file = self._file_at(path)
        body = _FRAME.format(self._address).encode() if path == _FRAME_PATH else b""
        if file:
            body = file.read_bytes()
        elif not body and path != "/favicon.ico":
            (self.elsewhere if kind in ("Fetch", "XHR") else self.missing).add(address.path)
        media_type = mimetypes.guess_type(file or path)[0] or "application/octet-stream"
        self._browser.send(
            "Fetch.fulfillRequest",
            requestId=number,
            responseCode=200 if file or body else 404,
            responseHeaders=[{"name": "Content-Type", "value": f"{media_type}; charset=utf-8"}],
            body=base64.b64encode(body).decode(),
        )

    def _file_at(self, path: str) -> Path | None:
        """Any folder above the page may be the root of its site, at which `/style.css` starts."""
        name = path.lstrip("/") + ("index.html" if path.endswith("/") else "")
        for root in (Path(), *Path(self._path).parents):
            with suppress(OSError, ValueError, RuntimeError):
                if (root / name).is_file() and (root / name).resolve().is_relative_to(Path.cwd()):
                    return root / name
        return None
