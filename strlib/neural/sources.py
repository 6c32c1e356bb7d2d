"""Which files a model's name stands for, worked out without loading the model."""

import hashlib
import warnings
from pathlib import Path

from strlib.errors import StrlibError, require

# In a notebook, importing the hub's client complains of a widget library that nothing here needs.
warnings.filterwarnings("ignore", "IProgress not found")

# A sentence-transformers model has the first file, any other Hugging Face model the second.
MANIFESTS = ("modules.json", "config.json")


def is_tensorflow(name: str) -> bool:
    return "://" in name or Path(name, "saved_model.pb").is_file()


def cannot_load(name: str, error: Exception) -> StrlibError:
    reason = str(error).strip().partition("\n")[0] or type(error).__name__
    return StrlibError(f"cannot load the encoder {name!r}: {reason}")


def revision(name: str) -> str:
    """A label that changes whenever the model does."""
    if Path(name).is_dir():
        return _fingerprint(Path(name))
    if is_tensorflow(name):
        return name.rstrip("/").rpartition("/")[2]  # A hub address ends in a fixed version.
    return _hub_commit(name)


def fetch_manifests(name: str, commit: str | None = None) -> Path:
    """Get the files that describe a hub model. Their folder is named after the commit."""
    from huggingface_hub import errors, snapshot_download, utils

    try:
        with utils.disable_progress_bars():
            return Path(snapshot_download(name, revision=commit, allow_patterns=list(MANIFESTS)))
    except OSError as error:
        # The library may report a refusal by the hub as the cause of a missing local file.
        if any(isinstance(e, errors.HfHubHTTPError) for e in (error, error.__cause__)):
            problem = "the Hugging Face hub does not offer it; check the name and your access"
        else:
            problem = "the Hugging Face hub cannot be reached; connect, or name a local folder"
        raise StrlibError(f"cannot download the encoder {name!r}: {problem}") from error


def _fingerprint(folder: Path) -> str:
    """Sizes and times stand in for contents, which would take seconds to read."""
    digest = hashlib.blake2b(digest_size=8)
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            status = path.stat()
            # The change time moves even when a copy preserves the modification time.
            facts = path.relative_to(folder), status.st_size, status.st_mtime_ns, status.st_ctime_ns
            digest.update(repr(facts).encode())
    return digest.hexdigest()


def _hub_commit(name: str) -> str:
    """The commit already on this machine; the hub is asked only if there is none."""
    require("huggingface_hub", "neural")
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        for manifest in MANIFESTS:
            if isinstance(path := try_to_load_from_cache(name, manifest), str):
                return Path(path).parent.name
    except errors.HFValidationError as error:
        raise StrlibError(f"the encoder {name!r} is neither a folder nor a model's name") from error
    return fetch_manifests(name).name
