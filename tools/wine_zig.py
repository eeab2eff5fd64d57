"""Stands in for `python -m ziglang` under Wine, where Zig fails for want of a kind of file lock.

It leaves its arguments in a folder. tools/windows.py gives them to Zig for Linux, which makes the
same code, and leaves the exit status there.
"""

import json
import sys
import time
import uuid
from pathlib import Path

if __name__ == "__main__":
    job = Path("C:/zig-jobs", uuid.uuid4().hex)
    job.write_text(json.dumps(sys.argv[1:]), encoding="utf-8")
    job.rename(job.with_suffix(".asked"))
    while not job.with_suffix(".done").exists():
        time.sleep(0.1)
    sys.exit(int(job.with_suffix(".done").read_text(encoding="utf-8")))
