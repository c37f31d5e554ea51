"""Find or download a model's files, and keep one converted copy in the Hugging Face cache."""

import hashlib
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import huggingface_hub
from filelock import FileLock

from evals.providers.local.conversion import CONVERSION_VERSION, check_supported, convert
from evals.providers.registry import DEMO_MODEL, name_of

_DESCRIPTION_FILES = ["config.json", "tokenizer.json"]
_WEIGHT_FILES = "model*.safetensors"
# The example must work on every first start, whatever becomes of its model's main branch.
_PINNED_COMMITS = {name_of(DEMO_MODEL): "a10cc1512eabd3dde888204e902eca88bddb4951"}


def converted_folder(name: str) -> Path:
    """Give the folder of the converted model and its tokenizer. Only a first use downloads it."""
    source = Path(name).expanduser()
    if source.is_dir():
        return _converted_once(_folder_identity(source), lambda: source)
    if source.is_absolute() or name.startswith("."):
        raise FileNotFoundError("there is no such folder")
    return _converted_once(name, lambda: _download(name))


def _converted_once(identity: str, fetch: Callable[[], Path]) -> Path:
    cache = huggingface_hub.cached_assets_path("skilleval", f"int8-v{CONVERSION_VERSION}")
    target = cache / hashlib.sha256(identity.encode()).hexdigest()[:16]
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            source = fetch()
            check_supported(source)
            print("Converting the local model for this computer (once)…", file=sys.stderr)
            partial = target.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)  # left by a killed process
            partial.mkdir()
            convert(source, sorted(source.glob(_WEIGHT_FILES)), partial)
            partial.rename(target)
    return target


def _folder_identity(folder: Path) -> str:
    """Identify a folder by its files' times, so that a retrained model is converted again."""
    files = sorted([*folder.glob("*.json"), *folder.glob(_WEIGHT_FILES)])
    return json.dumps([(str(file.resolve()), file.stat().st_mtime_ns) for file in files])


def _download(name: str) -> Path:
    print(f"Fetching {name} from Hugging Face (once)…", file=sys.stderr)

    def fetch(*patterns: str) -> Path:
        revision = _PINNED_COMMITS.get(name)
        return Path(
            huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=[*patterns])
        )

    # The small files come first, so that an unsupported model costs no large download.
    check_supported(fetch(*_DESCRIPTION_FILES))
    return fetch(*_DESCRIPTION_FILES, _WEIGHT_FILES)
