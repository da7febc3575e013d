"""Where the index and the vault's folders are now, which a pull may just have changed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from vaultkit.core.base.config import EXTERNAL, Settings, parse_settings
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.git.layout import Layout

_PLACES = ("index", "sessions", "mirror", "archive", "continuity")


def layout_of(settings: Settings) -> Layout:
    layout = {key: getattr(settings, key) for key in _PLACES}
    if settings.continuity == EXTERNAL:
        del layout["continuity"]
    return layout


def with_layout(settings: Settings, layout: Layout) -> Settings:
    return replace(settings, **{key: layout[key] for key in _PLACES if key in layout})  # type: ignore[arg-type]


def settings_in(data: bytes | None, root: Path, spelled: Callable[[str], str]) -> Settings | None:
    """Parse a version of `vaultkit.toml` and respell its places. Return None if it is bad."""
    try:
        settings = parse_settings(data or b"", root)
    except VaultkitError:
        return None
    layout = {key: spelled(place) for key, place in layout_of(settings).items()}
    sub_indexes = tuple(map(spelled, settings.sub_indexes))
    return replace(with_layout(settings, layout), sub_indexes=sub_indexes)
