"""model_server.py FOLDER PORT: a model server for the capacity drivers, which answers with its process id.

Files in the folder steer it: it runs while there is `power`, and answers while there is no `stall`.
"""

import os
import sys
import time
from pathlib import Path

from harness import MockServer, chat_completion

folder, port = Path(sys.argv[1]), int(sys.argv[2])


def answer(call):
    (folder / "called").touch()
    while (folder / "stall").exists():
        time.sleep(0.02)
    return chat_completion(str(os.getpid()))


mock = MockServer(answer)
mock.port = port
with mock:
    with (folder / "pids").open("a") as pids:
        print(os.getpid(), file=pids)
    while (folder / "power").exists():
        time.sleep(0.02)
