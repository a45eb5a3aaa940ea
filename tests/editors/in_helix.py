"""Opens a file in Helix on a terminal, and waits until its screen shows a text."""

import os
import pty
import re
import select
import sys
import termios
import time

wanted, *command = sys.argv[1:]
child, terminal = pty.fork()
if not child:
    termios.tcsetwinsize(0, (40, 200))
    os.execv(command[0], command)

screen, deadline = b"", time.monotonic() + 60
# Helix moves the cursor over a space instead of printing it.
while wanted.replace(" ", "").encode() not in screen:
    if not select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0]:
        sys.exit(f"Helix showed only: {screen!r}")
    screen = re.sub(
        rb"\x1b\[[\d;:?]*[a-zA-Z]| ", b"", screen + os.read(terminal, 65536)
    )
os.write(terminal, b":q!\r")
os.waitpid(child, 0)
