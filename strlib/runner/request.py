"""What a run was asked to do."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Request:
    """The options of `strlib run`."""

    corpus: str = "sample"
    languages: list[str] = field(default_factory=list)  # Empty: all.
    notebooks: list[str] = field(default_factory=list)  # Names, numbers or paths. Empty: all.
    neural: bool = False
    systems: list[str] = field(default_factory=list)
    submissions: list[str] = field(default_factory=list)  # NAME=FOLDER
    encoder: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    read_options: dict[str, str] = field(default_factory=dict)
    jobs: int | None = None
    out: Path | None = None
    force: bool = False
    dask: str | None = None
