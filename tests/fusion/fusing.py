"""Running host code under a mode of fusion, and seeing which launches the device got."""

import json
import os
from collections import Counter
from pathlib import Path

import pyopencl as cl


class Launches:
    """Reads the records that the driver writes for `rvx prof`, in this process."""

    def __init__(self):
        self.path = Path(os.environ["RVX_PROFILE"]) / f"{os.getpid()}.jsonl"
        self.position = 0
        self.records = []

    def take(self, queue):
        """The names of the launches since the last call. Their records stay in `records`."""
        queue.finish()
        data = self.path.read_bytes()[self.position:] if self.path.exists() else b""
        self.position += len(data)
        self.records = [json.loads(line) for line in data.splitlines()]
        return [record["name"] for record in self.records if record["kind"] == "launch"]

    def total(self, key):
        return sum(record[key] for record in self.records if record["kind"] == "launch")

    def reasons(self):
        return Counter((record["first"], record["second"], record["reason"])
                       for record in self.records if record["kind"] == "not_fused")


def upload(context, array, flags=0):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR | flags, hostbuf=array)
