"""A program can name every type that the library hands it."""

import inspect
import re
import subprocess
import sys
from dataclasses import is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import vaultkit


def own_types(hint):
    """The package's classes in a hint, with those that their fields name."""
    if isinstance(hint, type) and hint.__module__.startswith("vaultkit"):
        yield hint
        inner = get_type_hints(hint).values() if is_dataclass(hint) else ()
    else:
        inner = hint if isinstance(hint, list) else get_args(hint)
    for part in inner:
        yield from own_types(part)


def test_every_hint_resolves_to_exported_types():
    methods = [m for name, m in inspect.getmembers(vaultkit.Vault, callable) if name[0] != "_"]
    hints = [hint for method in methods for hint in get_type_hints(method).values()]
    found = set(own_types(hints))
    assert {vaultkit.Hit, vaultkit.BriefSource} < found
    assert all(getattr(vaultkit, kind.__name__) is kind for kind in found)


def test_importing_the_library_loads_no_command_and_no_heavy_package():
    program = "import sys; from vaultkit import Vault; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    heavy = {"git", "networkx", "typer", "yaml", "vaultkit.core.base.results"}
    assert "vaultkit.commands." not in done.stdout
    assert "vaultkit.vault" in done.stdout.split() and not heavy & set(done.stdout.split())


def test_type_checkers_are_shown_every_module_of_results():
    package = Path(vaultkit.__file__).parent
    shown = re.findall(r"results\.(\w+) import \*", (package / "__init__.py").read_text())
    assert set(shown) == {file.stem for file in package.glob("core/base/results/[!_]*.py")}
