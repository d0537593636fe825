"""relay.py FOLDER COMMAND...: stands for a network between the host and the agent that COMMAND starts.

It keeps the number of bytes that have passed in FOLDER/sent and FOLDER/received. Once the file FOLDER/cut exists it
ends. While FOLDER/stall exists it passes nothing on, and while FOLDER/garble does it spoils what the agent says.
"""
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

folder = Path(sys.argv[1])
agent = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
(folder / "pid").write_text(str(agent.pid))


def pass_on(source, target, name):
    count, total = os.open(folder / name, os.O_WRONLY | os.O_CREAT), 0
    while data := os.read(source, 1 << 16):
        while (folder / "stall").exists():
            time.sleep(0.02)
        total += len(data)
        os.pwrite(count, b"%20d" % total, 0)
        target.write(b"\xff" * 8 + data if name == "received" and (folder / "garble").exists() else data)
        target.flush()
    os._exit(0)


threading.Thread(target=pass_on, args=(0, agent.stdin, "sent"), daemon=True).start()
threading.Thread(target=pass_on, args=(agent.stdout.fileno(), sys.stdout.buffer, "received"), daemon=True).start()
while not (folder / "cut").exists():
    time.sleep(0.02)
os._exit(1)
