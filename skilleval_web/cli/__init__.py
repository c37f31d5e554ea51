"""The `skilleval` command. Django and the SDKs load only once a command needs them."""

import atexit
import gc


def main() -> None:
    # The libraries make many objects that never die. By default Python searches those for garbage
    # again and again while they load, and once more on the way out.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    from skilleval_web.cli import app

    app.main()
