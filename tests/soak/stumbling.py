"""Runs the real command, and stops it at a chosen step: `stumbling.py kill|full STEP ARGUMENTS…`.

A step is the start of a program, or a file opened for writing, renamed, linked or removed.
"""

import atexit
import errno
import gc
import os
import signal
import subprocess
import sys

from vaultkit.front.cli.main import main

way, chosen = sys.argv.pop(1), int(sys.argv.pop(1))
steps = 0


def watch(event, args):
    global steps
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and args[1] != "w"
    if event == "subprocess.Popen" or writes or event in ("os.rename", "os.link", "os.remove"):
        # Pipes, Python's bytecode, and the files of a scratch folder that is being cleared.
        if isinstance(args[0], int) or "__pycache__" in str(args[0]):
            return
        if event == "os.remove" and args[1] != -1:
            return
        steps += 1
        if steps == chosen and way == "kill":
            # Half of the time a running git dies too, as in a power cut.
            for child in gc.get_objects() if steps % 2 else ():
                if isinstance(child, subprocess.Popen) and child.pid:
                    child.kill()
            os.kill(os.getpid(), signal.SIGKILL)
        if steps >= chosen > 0 and writes and way == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), args[0])


atexit.register(lambda: print(f"\n{steps}", file=sys.stderr))
sys.addaudithook(watch)
main()
