from tests.content.memory.story import MIRROR
from tests.support import git, snapshot


def test_a_dry_run_says_what_would_change_and_writes_nothing(desk, laptop, conflict):
    laptop.learn(port="6543\n")
    laptop.sync()
    desk.sync()
    desk.learn(new="unmirrored\n", old="---\nexpires: 2020-01-01\n---\n")

    def everything():
        return snapshot(desk.home), desk.git("show-ref"), git(desk.remote, "show-ref")

    def rehearse(command, *arguments, **options):
        result = desk.do(command, *arguments, dry_run=True, **options)
        assert result.dry_run and everything() == before
        return result

    before = everything()
    assert f"{MIRROR}/new.md" in rehearse("sync").changed
    restored = rehearse("restore")
    assert (restored.restored, restored.warnings) == ((f"{MIRROR}/port.md",), ())
    assert f"{MIRROR}/tea-laptop.md" in rehearse("resolve", "tea", "both").changed
    assert "_archive/Topic.md" in rehearse("prune", ["Topic", "host"], reason="Old").changed
    assert rehearse("prune", expired=True, reason="Old").pruned == (f"{MIRROR}/old.md",)
    assert rehearse("update", "Moved", body="Text.", supersedes=["host"]).note
    fact = {"type": "user", "body": "Ada."}
    assert rehearse("remember", "Name", **fact).path.name == "user_name.md"
    assert rehearse("remember", "Name", replaces="host", **fact).replaced == "host.md"
