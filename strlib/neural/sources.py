"""Which files a model's name stands for, and whether all are there. No model is loaded here."""

import hashlib
import json
import warnings
from contextlib import suppress
from pathlib import Path
from posixpath import join
from typing import Any, NamedTuple

from strlib.errors import StrlibError, require
from strlib.files import begins_as_model, cache_folder, digest, write_text

# In a notebook, importing the hub's client complains of a widget library that nothing here needs.
warnings.filterwarnings("ignore", "IProgress not found")

# Where one of these files is missing, sentence-transformers silently makes up what it would say.
MODULES, MODEL_CONFIG = "modules.json", "config_sentence_transformers.json"
TRANSFORMER_CONFIGS = ["config.json", "tokenizer_config.json"]
MODULE_CONFIG = "sentence_bert_config.json"


class ModelSource(NamedTuple):
    name: str  # A folder, an address, or a hub name with its owner.
    revision: str  # Changes whenever the model does.
    is_cross_encoder: bool = False


def locate(name: str, revision: str | None = None) -> ModelSource:
    """The model on this machine. The hub is asked only for what is not here yet."""
    if Path(name).is_dir():
        source = ModelSource(name, _content_hash(Path(name)), _is_cross_encoder(name, Path(name)))
    elif is_tensorflow(name):
        # An address ends in a version.
        source = ModelSource(name, name.rstrip("/").rpartition("/")[2])
    else:
        name, snapshot = _from_hub(name, revision)
        return ModelSource(name, snapshot.name, _is_cross_encoder(name, snapshot))
    if revision not in (None, source.revision):
        raise StrlibError(f"the encoder {name!r} is at revision {source.revision}, not {revision}")
    return source


def is_tensorflow(name: str) -> bool:
    return "://" in name or Path(name, "saved_model.pb").is_file()


def cannot(action: str, name: str, cause: Exception | str) -> StrlibError:
    reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
    return StrlibError(f"cannot {action} the encoder {name!r}: {reason}")


def _is_cross_encoder(name: str, folder: Path) -> bool:
    """Models of any kind but this one and the usual one are refused."""
    kind = _read(folder / MODEL_CONFIG).get("model_type", "SentenceTransformer")
    if kind not in ("SentenceTransformer", "CrossEncoder"):
        raise cannot("use", name, f"it is a {kind}, not a dense encoder or a cross-encoder")
    if (folder / MODULES).exists() or kind == "CrossEncoder":
        return kind == "CrossEncoder"
    if any(folder.glob("*_Pooling")) or (folder / MODULE_CONFIG).exists():
        raise cannot("load", name, f"it is incomplete, since its {MODULES} is missing")
    architectures = _read(folder / "config.json").get("architectures") or []
    return any(each.endswith("ForSequenceClassification") for each in architectures)


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise StrlibError(f"the encoder's file {path} is damaged: {error}") from error


def _content_hash(folder: Path) -> str:
    """The same for every copy. Reading takes seconds, so it is remembered until a file changes."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    files = {
        name: path
        for name, path in sorted(files.items())
        if path.is_file()
        and path.suffix != ".md"
        and "/." not in f"/{name}"
        and not begins_as_model(path)
    }
    # A copy may keep the modification time, and on Windows the other is the time of creation.
    stamps = [
        (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(Path.stat, files.values())
    ]
    note = cache_folder("revisions") / hashlib.sha256(repr([files, stamps]).encode()).hexdigest()
    with suppress(OSError):
        return note.read_text()
    contents = b"".join(ascii(name).encode() + bytes.fromhex(digest(files[name])) for name in files)
    revision = hashlib.sha256(contents).hexdigest()[:16]
    with suppress(OSError):
        write_text(note, revision)
    return revision


def _from_hub(name: str, revision: str | None) -> tuple[str, Path]:
    """The full name, and the folder of its files, which is named after the commit."""
    require("huggingface_hub", "neural")
    from huggingface_hub import errors

    names = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    try:
        here = {each: snapshot for each in names if (snapshot := _snapshot(each, revision))}
    except errors.HFValidationError as error:
        raise StrlibError(f"the encoder {name!r} is neither a folder nor a model's name") from error
    for each in here or names:
        if each in here and _has_all_configs(each, here[each]):
            return each, here[each]
        try:
            return each, _fetch_configs(each, here[each].name if here else revision)
        except Exception as error:  # The client, and its HTTP library, have errors of their own.
            failure = error
    # The library may report a refusal by the hub as the cause of a missing local file.
    if here:
        problem = "the copy on this machine may be incomplete, and the hub cannot be reached"
    elif any(isinstance(e, errors.HfHubHTTPError) for e in (failure, failure.__cause__)):
        problem = "it is not a folder, and the Hugging Face hub does not offer it to you"
    else:
        problem = "the Hugging Face hub cannot be reached; connect, or name a local folder"
    raise cannot("download", f"{name}@{revision}" if revision else name, problem) from failure


def _snapshot(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(name, f, revision=revision) for f in (MODULES, "config.json"))
    return next((Path(path).parent for path in found if isinstance(path, str)), None)


def _has_all_configs(name: str, snapshot: Path) -> bool:
    """Each must be here, or noted by the hub's client as one that the model does not have."""
    from huggingface_hub import try_to_load_from_cache

    modules = _read(snapshot / MODULES)
    files = [MODEL_CONFIG] if modules else [MODULES, *TRANSFORMER_CONFIGS]
    for module in modules:
        if module["type"].endswith("Transformer"):
            files += [join(module["path"], file) for file in (MODULE_CONFIG, *TRANSFORMER_CONFIGS)]
    return all(try_to_load_from_cache(name, file, revision=snapshot.name) for file in files)


def _fetch_configs(name: str, revision: str | None) -> Path:
    """This needs no network if the commit's files have been listed before, and these are here."""
    from huggingface_hub import get_cached_repo_tree, snapshot_download, utils

    files = [MODULES, MODEL_CONFIG, MODULE_CONFIG, *TRANSFORMER_CONFIGS, "0_*/*config.json"]
    with utils.disable_progress_bars():
        snapshot = Path(snapshot_download(name, revision=revision, allow_patterns=files))
    # Offline and without that list, the client hands back whatever it has. This then fails.
    get_cached_repo_tree(name, revision=snapshot.name)
    return snapshot
