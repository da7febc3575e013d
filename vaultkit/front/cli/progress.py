"""A progress bar that appears only at a terminal, and only once the work has proved slow."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

DELAY_SECONDS = 1.0


@contextmanager
def progress_bar(
    what: str = "notes", verb: str = "Reading"
) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the notes read so far and their total."""
    counts = [0, 0]
    finished = threading.Event()

    def advance(done: int, total: int) -> None:
        counts[:] = done, total

    def show() -> None:
        if finished.wait(DELAY_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        with Progress(console=console, transient=True, auto_refresh=False) as bar:
            task = bar.add_task("")
            while not finished.is_set():
                done, total = counts
                doing = f"{verb} {total:,} {what}" if done < total else "Checking"
                bar.update(task, description=doing, completed=done, total=total or 1, refresh=True)
                finished.wait(0.2)

    thread = threading.Thread(target=show, daemon=True)
    if sys.stderr.isatty():
        thread.start()
    try:
        yield advance
    finally:
        finished.set()
        if thread.is_alive():
            thread.join()
