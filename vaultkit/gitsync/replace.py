"""Replacing a file that an editor, which takes no lock, may be saving at the same moment."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from vaultkit.files import move_new, read_if_present, write_atomic, write_temp

KEEP_SECONDS = 14 * 86_400
KEEP_COPIES = 200
# A file saved this recently may be open in an editor, whose next save gets this long to arrive.
_IN_USE_SECONDS, _SAVE_SECONDS = 5.0, 0.15

# Given the bytes now in the file, the bytes that should be there. None leaves the file alone.
Rewrite = Callable[[bytes], bytes | None]
Merge = Callable[[bytes, bytes, bytes], bytes | None]


@dataclass
class _Swap:
    target: Path
    kept: Path
    seen: bytes
    written: bytes | None
    rewrite: Rewrite
    at: float = field(default_factory=time.time)


@dataclass
class Replacer:
    """Keeps each displaced file, and brings back whatever an editor writes to it late."""

    folder: Path
    merge: Merge
    _swaps: list[_Swap] = field(default_factory=list)

    def create(self, target: Path, fresh: Path) -> bool:
        """False if a file has appeared there."""
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            if fresh.is_symlink():
                target.symlink_to(fresh.readlink())
            elif fresh.stat().st_dev == target.parent.stat().st_dev:
                move_new(fresh, target)
            else:
                move_new(
                    write_temp(target.parent, fresh.read_bytes(), fresh.stat().st_mode), target
                )
        except FileExistsError:
            return False
        return True

    def replace(self, target: Path, rewrite: Rewrite, mode: int | None = None) -> bool:
        """False if the file was left alone."""
        for _ in range(20):
            seen = read_settled(target)
            written = None if seen is None else rewrite(seen)
            if seen is None or written is None:
                return False
            if written == seen:
                if mode is not None and (mode ^ target.stat().st_mode) & 0o100:
                    target.chmod(mode)
                return True
            self.folder.mkdir(parents=True, exist_ok=True)
            fresh = write_temp(self.folder, written, mode or target.stat().st_mode & 0o777)
            kept = fresh.rename(self._name_for(target))
            if read_if_present(target) == seen:
                _exchange(kept, target)
                self._swaps.append(_Swap(target, kept, seen, written, rewrite))
                return True
            kept.unlink()
        return False

    def remove(self, target: Path, expected: bytes) -> bool:
        if read_if_present(target) != expected:
            return False
        self.folder.mkdir(parents=True, exist_ok=True)
        kept = Path(shutil.move(target, self._name_for(target)))
        self._swaps.append(_Swap(target, kept, expected, None, lambda _: None))
        return True

    def catch_late_saves(self) -> list[str]:
        """Merge what was written to a displaced file. Returns a warning for each that would not."""
        warnings = []
        for swap in self._swaps:  # grows when a late save is merged, so that is checked too
            late = read_settled(swap.kept)
            if late is None or late == swap.seen:
                continue

            rewrite = partial(self._with_late_save, swap, swap.seen, late)
            swap.seen = late
            if not self.replace(swap.target, rewrite):
                swap.kept = swap.kept.rename(swap.kept.with_name(f"keep-{swap.kept.name}"))
                warnings.append(
                    f"{swap.target} was saved while vaultkit replaced it. That version is kept "
                    f"as {swap.kept}; compare the two."
                )
        return warnings

    def mend_stale_saves(self, may_write: Callable[[], bool]) -> None:
        """Put back our lines where an editor has just saved the text that it read before them."""
        swaps = [swap for swap in self._swaps if swap.written is not None]
        in_use = (s.at for s in swaps if s.at - s.kept.stat().st_mtime < _IN_USE_SECONDS)
        time.sleep(max(0, max(in_use, default=0) + _SAVE_SECONDS - time.time()))
        latest = {swap.target: swap.written or b"" for swap in swaps}
        for swap in swaps:
            added = set((swap.written or b"").splitlines()) - set(swap.seen.splitlines())
            added &= set(latest[swap.target].splitlines()) - {b""}
            now = read_settled(swap.target)
            if added and now and not any(line in now for line in added) and may_write():
                self.replace(swap.target, swap.rewrite)

    def _with_late_save(self, swap: _Swap, seen: bytes, late: bytes, now: bytes) -> bytes | None:
        return swap.rewrite(late) if now == swap.written else self.merge(seen, now, late)

    def sweep(self) -> None:
        copies = sorted(self.folder.glob("[0-9]*"), reverse=True)
        for number, path in enumerate(copies):
            age = time.time() - int(path.name.partition("-")[0]) / 1e9
            if age > KEEP_SECONDS or (number >= KEEP_COPIES and age > 600):
                with suppress(OSError):
                    path.unlink()

    def _name_for(self, target: Path) -> Path:
        return self.folder / f"{time.time_ns()}-{os.urandom(2).hex()}-{target.name[-50:]}"


def read_settled(path: Path) -> bytes | None:
    """Many editors empty a file and then write it, so give an empty file a moment."""
    for _ in range(20):
        data = read_if_present(path)
        with suppress(OSError):
            if data == b"" and time.time() - path.stat().st_mtime < 1:
                time.sleep(0.01)
                continue
        break
    return data


def _exchange(fresh: Path, target: Path) -> None:
    """Put `fresh` at `target`, and what was there at `fresh`: in one step, where the OS can."""
    if sys.platform in ("linux", "darwin"):
        import ctypes

        libc, paths = ctypes.CDLL(None), (os.fsencode(fresh), os.fsencode(target))
        here, swap = -100, 2  # AT_FDCWD; RENAME_EXCHANGE and RENAME_SWAP
        if hasattr(libc, "renameat2") and libc.renameat2(here, paths[0], here, paths[1], swap) == 0:
            return
        if hasattr(libc, "renamex_np") and libc.renamex_np(*paths, swap) == 0:
            return
    incoming = fresh.rename(fresh.with_name(f"{fresh.name}.new"))
    try:
        os.link(target, fresh)
    except OSError:
        shutil.copyfile(target, fresh)
    try:
        incoming.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        write_atomic(target, incoming.read_bytes())
