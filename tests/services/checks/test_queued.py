import pytest

from tests.support import write
from vaultkit import Vault


def unpushed(root):
    return Vault(root).check(only="unpushed").findings


def test_a_queued_note_needs_action_until_it_is_pushed(desk):
    desk.git("switch", "--detach")
    assert not desk.do("update", "Fix the cart", "Totals.").finished
    desk.git("switch", "main")
    [item] = unpushed(desk.root)
    assert "Fix the cart" in item.message and "queued" in item.message
    assert not desk.do("check").ok
    desk.do("sync")
    assert not unpushed(desk.root)


@pytest.mark.needs("modes")
def test_a_note_that_was_set_aside_comes_with_its_cause(desk):
    desk.write({".git/hooks/pre-commit": "#!/bin/sh\necho No carts today >&2\nexit 1\n"})
    (desk.root / ".git/hooks/pre-commit").chmod(0o755)
    note = desk.do("update", "Fix the cart", "Totals.").note
    [item] = unpushed(desk.root)
    assert item.path == note and "No carts today" in item.fix


def test_a_damaged_request_is_not_passed_over(desk):
    write(desk.root, {".git/vaultkit/queue/01-a.json": "{"})
    [item] = unpushed(desk.root)
    assert "01-a.json is damaged" in item.fix
