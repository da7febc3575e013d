"""docs/errors.md lists exactly the codes that the source can raise."""

import ast
import re

from tests.support import PROJECT

MAKERS = {"VaultkitError", "DriveError", "TooNew", "file_error"}


def called(node):
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", None)


def forwards_a_code(node):
    """Whether this is a function that takes a code first, and makes an error of it."""
    arguments = node.args.args if isinstance(node, ast.FunctionDef) else []
    takes_code = [one.arg for one in arguments if one.arg != "self"][:1] == ["code"]
    return takes_code and any(called(inner) in MAKERS for inner in ast.walk(node))


def codes_in(tree):
    """Yield each code that is given as text, directly or through a variable named `code`."""
    makers = MAKERS | {node.name for node in ast.walk(tree) if forwards_a_code(node)}
    for node in ast.walk(tree):
        if called(node) in makers:
            first = node.args[0]
            if isinstance(first, ast.Constant):
                yield first.value
            else:
                assert ast.unparse(first).endswith("code"), "the code cannot be found from here"
                yield from assigned_codes(tree)


def assigned_codes(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "code":
            value = node.value
            choices = (value.body, value.orelse) if isinstance(value, ast.IfExp) else (value,)
            yield from (choice.value for choice in choices if isinstance(choice, ast.Constant))


def test_the_table_is_complete():
    sources = (file.read_text(encoding="utf-8") for file in PROJECT.glob("vaultkit/**/*.py"))
    raised = {code for source in sources for code in codes_in(ast.parse(source))}
    page = (PROJECT / "docs/errors.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"(?m)^\| `([\w-]+)` \|", page)) == sorted(raised)
