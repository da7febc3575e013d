from tests.content.handoffs.scene import TODAY, commit, hand_off, make_project
from tests.support import git, write
from vaultkit.core.context import Context
from vaultkit.services.views.overview.projects import read_activity


def test_threads_and_sessions_are_grouped_by_project(vault, drive, shop, home):
    git(shop, "worktree", "add", "-b", "tax", home / "tax")
    commit(home / "tax", {"a": ""})
    hand_off(vault, "Merged", repo=home / "tax")
    git(shop, "merge", "tax")
    write(shop, {"HANDOFF.md": "# Refunds\nNext: Add the form"})
    hand_off(vault, "Cart")
    hand_off(vault, "Namesake", repo=make_project(home / "oss/shop", "git@example.invalid:o/shop"))
    write(drive, {f"05_handoffs/{TODAY}-post.md": "# Post\nRepo: ~/elsewhere/blog\nNext: Write"})
    note = vault.update("Cart", "Text").note
    write(vault.path, {f"05-Sessions/{TODAY}-loose.md": "Thoughts"})

    activity = read_activity(Context.load(vault.path))

    assert {
        one.project.root: ([t.task for t in one.threads], [s.path for s in one.sessions])
        for one in activity.projects
    } == {
        shop: (["Cart", "Refunds"], [note]),
        home / "oss/shop": (["Namesake"], []),
        None: (["Post"], []),
    }
    assert [session.path for session in activity.loose_sessions] == [
        f"05-Sessions/{TODAY}-loose.md"
    ]
