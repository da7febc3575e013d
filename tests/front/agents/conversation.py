"""A conversation whose hooks run in this process, as if a client had sent their events."""

import os
import time
from contextlib import chdir, contextmanager
from unittest import mock

from vaultkit.content.conversations import record
from vaultkit.front.agents import session_end, session_start, stop


def lines(count, word="line"):
    return "".join(f"{word} {number}\n" for number in range(count))


class Talk:
    """`variables` are those that the client sets for its hooks and commands."""

    def __init__(self, folder, id, **variables):
        self.folder, self.id, self.variables = folder, id, variables

    @classmethod
    def of_claude(cls, folder, id, pid=None, **variables):
        process = {"CLAUDE_PID": str(pid)} if pid else {}
        return cls(folder, id, CLAUDE_CODE_SESSION_ID=id, **process, **variables)

    @contextmanager
    def shell(self):
        with mock.patch.dict(os.environ, self.variables), chdir(self.folder):
            yield

    def hook(self, module, **event):
        with self.shell():
            record.speak_for(self.id)
            try:
                return "\n".join(module.lines_for({"session_id": self.id, **event}, None))
            finally:
                record.speak_for(None)

    def start(self, source="startup"):
        time.sleep(0.01)  # a file's time may lag the clock
        return self.hook(session_start, source=source)

    def prompt(self):
        record.speak_for(self.id)
        record.note_active(is_prompt=True)
        record.speak_for(None)
        time.sleep(0.01)

    def stop(self, **event):
        said = self.hook(stop, **event)
        time.sleep(0.01)
        return said

    def end(self):
        with (
            mock.patch.object(session_end, "start_worker"),
            mock.patch.object(session_end, "enter_project"),
        ):
            self.hook(session_end)
        time.sleep(0.01)
