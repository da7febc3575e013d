"""A run collects what its steps did."""

from tests.support import write
from vaultkit import WriteResult
from vaultkit.content.memory.claude.locate import slug
from vaultkit.core.context import Context
from vaultkit.core.git.change import Add, Change
from vaultkit.services.saving.run import Run


def test_the_result_holds_every_save_and_warning_once(desk):
    run = Run(Context.load(desk.root))
    run.leave_unfinished("Something waits.")
    for name in ("One.md", "Two.md"):
        run.save(Change("Add a note", adds=(Add(name, b"text\n"),)))
        run.warn("Something waits.")
    result = run.result(WriteResult)
    assert (result.changed, result.warnings) == (("One.md", "Two.md"), ("Something waits.",))
    assert (result.pushed, result.finished) == (True, False)
    assert result.commit == desk.git("rev-parse", "HEAD")


def test_remember_reports_the_commit_that_archives_a_replaced_fact(desk, home):
    desk.commit({"vaultkit.toml": 'sources = ["~"]\n'}, push=True)
    desk.accept()
    write(home / ".claude/projects" / slug(home) / "memory", {"tea.md": "Green.\n"})
    result = desk.do("remember", "Coffee", type="user", body="Black.", replaces="tea")
    assert result.pushed and result.commit == desk.git("rev-parse", "HEAD")
