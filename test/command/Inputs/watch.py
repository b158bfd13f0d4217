"""watch.py PID: runs `profpass top` on a terminal, and kills PID once two frames are drawn."""

import os
import pty
import signal
import sys

child, terminal = pty.fork()
if not child:
    os.execvp("profpass", ["profpass", "top", "--interval", "20", sys.argv[1]])
screen = b""
while screen.count(b"\x1b[H") < 2:
    screen += os.read(terminal, 4096)
os.kill(int(sys.argv[1]), signal.SIGKILL)
while b"has ended" not in screen:
    screen += os.read(terminal, 4096)
sys.stdout.buffer.write(screen)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
