"""From any way of naming a system to the system itself, and back to a name."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from strlib.errors import StrlibError
from strlib.names import as_call, parse_call
from strlib.registry import SYSTEMS
from strlib.systems import saved
from strlib.systems.base import System

if TYPE_CHECKING:
    import pandas as pd

FLAGS = "needs_labels", "learns_from_texts", "needs_encoder", "other_languages", "pairwise"


class UserSystem(System):
    """A user's function, or an object with `predict`. Having its own `fit` shows that it learns."""

    def __init__(self, scorer: Any) -> None:
        self.scorer = scorer
        for flag in FLAGS:
            setattr(self, flag, declares(scorer, flag))
        if hasattr(scorer, "predict_interval"):
            self.predict_interval = scorer.predict_interval

    def __repr__(self) -> str:
        return name_of(self.scorer)

    def fit(self, train: pd.DataFrame) -> Self:
        self.scorer.fit(train)
        return self

    def predict(self, texts1: list[str], texts2: list[str]) -> np.ndarray:
        return getattr(self.scorer, "predict", self.scorer)(texts1, texts2)

    def settings(self) -> dict[str, object]:
        own = getattr(self.scorer, "settings", None)
        return own() if callable(own) else _visible_settings(self.scorer)


def create(system: Any, encoder: str | None = None, seed: int = 0, language: str = "") -> System:
    """The system behind a name, a saved model, a class, an instance or a function.

    `encoder` and `seed` go to those that take them, and `language` to those that learn from all
    languages, unless the name sets its own.
    """
    found, settings = find(system, encoder)
    if inspect.isclass(found) and not hasattr(found, "predict"):
        raise StrlibError(f"{name_of(system)} has no method predict(texts1, texts2)")
    offered = {"seed": seed, "encoder": encoder or None}
    if declares(found, "all_languages"):
        offered["language"] = language or None
    taken = _open_parameters(found, settings)
    settings |= {key: value for key, value in offered.items() if key in taken and value is not None}
    if settings or inspect.isclass(found):
        found = _with_settings(name_of(system), found, settings)
    if not (hasattr(found, "predict") or callable(found)):
        raise StrlibError(f"{name_of(system):.60} is no function, and has no method predict")
    return found if isinstance(found, System) else UserSystem(found)


def takes(system: Any, parameter: str) -> bool:
    """Whether `create` would pass this on to the system."""
    if _is_saved(system):
        return parameter == "encoder" and saved.needs_address(Path(system).expanduser())
    return parameter in _open_parameters(*find(system))


def check_effect(systems: list[Any], called: str, **arguments: object) -> None:
    """Refuse an argument that is given, but that none of these systems would take."""
    for parameter, value in arguments.items():
        if value is not None and not any(takes(each, parameter) for each in systems):
            raise StrlibError(f"the {parameter} would have no effect on {called}: leave it out")


def declares(system: Any, flag: str) -> bool:
    """One of the flags of `System`, read without running a constructor."""
    found = saved.kind(Path(system).expanduser()) if _is_saved(system) else find(system)[0]
    if flag == "needs_labels" and has_own_fit(found) and not declares(found, "learns_from_texts"):
        return True
    return bool(getattr(found, flag, False))


def has_own_fit(system: Any) -> bool:
    """A user's system may learn without saying so."""
    fit = getattr(system.scorer if isinstance(system, UserSystem) else system, "fit", None)
    return callable(fit) and not str(getattr(fit, "__module__", "")).startswith("strlib.")


def is_built_in(name: str) -> bool:
    """Whether a name stands for strlib's own code, as a saved model does."""
    return parse_call(name)[0] in SYSTEMS or _is_saved(name)


def _is_saved(system: Any) -> bool:
    return (
        isinstance(system, str | Path)
        and system not in SYSTEMS
        and saved.is_model(Path(system).expanduser())
    )


def name_of(system: Any) -> str:
    """What a system is called in a table, if it was given no name."""
    if isinstance(system, str | Path):
        return str(system)
    if isinstance(system, System):
        name = saved.built_in_name(system)
        return as_call(name, system.arguments) if name else repr(system)
    named = getattr(system, "func", system)
    return as_call(getattr(named, "__name__", type(named).__name__), _visible_settings(system))


def find(system: Any, encoder: str | None = None) -> tuple[Any, dict[str, Any]]:
    """What a name refers to, and the settings that it carries."""
    if not isinstance(system, str | Path):
        return system, {}
    path = Path(system).expanduser()
    if _is_saved(system):
        return saved.load(path, encoder), {}
    name, settings = parse_call(str(system))
    if name not in SYSTEMS and ":" not in name:
        if isinstance(system, Path) or Path(name).suffix or "/" in name:
            raise StrlibError(
                f"{system} is not a saved model"
                if os.path.exists(path)
                else f"{system} does not exist"
            )
        raise StrlibError(
            f"unknown system {name!r}; choose from: {', '.join(SYSTEMS)}, "
            "your own as module:name, or a saved model's file"
        )
    module, _, attribute = SYSTEMS.get(name, name).partition(":")
    if name not in SYSTEMS and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Unlike `python`, an installed command does not look here.
    try:
        return getattr(import_module(module.removesuffix(".py")), attribute), settings
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise StrlibError(f"cannot load the system {name}: {error}") from error


def _open_parameters(found: Any, settings: dict[str, Any]) -> set[str]:
    """The parameters of a class or a function that the name leaves unset."""
    if not (inspect.isclass(found) or inspect.isfunction(found)):
        return set()
    return set(_signature(found).parameters) - set(settings)


def _with_settings(name: str, found: Any, settings: dict[str, Any]) -> Any:
    if not callable(found):
        raise StrlibError(f"{name}: only a class or a function takes settings")
    is_class, signature = inspect.isclass(found), _signature(found)
    try:
        signature.bind(*[None] * (1 if is_class else 2), **settings)  # For self, or the texts.
    except TypeError as error:
        choices = ", ".join(list(signature.parameters)[1 if is_class else 2 :]) or "none"
        raise StrlibError(f"{name}: {error}; its settings are: {choices}") from None
    return found(**settings) if is_class else partial(found, **settings)


def _signature(found: Callable[..., Any]) -> inspect.Signature:
    if not inspect.isclass(found):
        return inspect.signature(found)
    has_own = found.__init__ is not object.__init__
    return inspect.signature(found.__init__ if has_own else lambda self: None)


def _visible_settings(scorer: Any) -> dict[str, object]:
    """A function's keywords or, as in scikit-learn, attributes named like constructor arguments."""
    if inspect.isclass(scorer) or inspect.isroutine(scorer):
        return {}
    names = _signature(type(scorer)).parameters
    own = {name: getattr(scorer, name) for name in names if hasattr(scorer, name)}
    settings = scorer.keywords if isinstance(scorer, partial) else own
    return {k: v for k, v in settings.items() if isinstance(v, str | int | float | tuple)}
