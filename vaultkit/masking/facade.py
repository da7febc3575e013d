"""Wraps each method of `Vault`: its texts must be UTF-8, and its reply or error is masked."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar

from vaultkit.arguments import require_utf8
from vaultkit.errors import VaultkitError

T = TypeVar("T")


def masks_replies(facade: type[T]) -> type[T]:
    """Wrap every public method of a class, so that a new command cannot be left out."""
    for name, member in list(vars(facade).items()):
        if name.startswith("_"):
            continue
        if isinstance(member, staticmethod):
            setattr(facade, name, staticmethod(_masking(member.__func__, has_self=False)))
        elif callable(member):
            setattr(facade, name, _masking(member, has_self=True))
    return facade


def masking_argument(callback: Callable[[Any], T] | None) -> Callable[[Any], T] | None:
    """Wrap a caller's function, which is shown a result before the method returns."""
    from vaultkit.masking.replies import masked

    return None if callback is None else lambda value: callback(masked(value))


def refuse_mask(text: str, replaced: str | None) -> None:
    """Refuse to replace a note by a text that was copied from a masked reply."""
    from vaultkit.admission.secrets import MASK

    if replaced and MASK in text:
        raise VaultkitError(
            "masked-text",
            f"The text that would replace {replaced} holds {MASK}, which is only how replies "
            "show a secret.",
            "In its place, say where the value is kept.",
        )


def _masking(method: Callable[..., T], *, has_self: bool) -> Callable[..., T]:
    @wraps(method)
    def call(*args: Any, **kwargs: Any) -> T:
        # This is imported late, so that importing the library stays quick.
        from vaultkit.masking.replies import masked_call

        _require_utf8_texts(method, dict(zip(method.__code__.co_varnames, args, strict=False)))
        _require_utf8_texts(method, kwargs)
        return masked_call(partial(method, *args, **kwargs), args[0].path if has_self else None)

    return call


def _require_utf8_texts(method: Callable[..., object], arguments: dict[str, object]) -> None:
    """Refuse stray bytes in any argument but a path, since a file's name may hold any byte."""
    for name, value in arguments.items():
        if "Path" not in method.__annotations__.get(name, "Path"):
            for item in value if isinstance(value, list | tuple) else [value]:
                if isinstance(item, str):
                    require_utf8(item, f"The text given for `{name}`")
