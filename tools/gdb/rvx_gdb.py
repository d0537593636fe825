"""Loaded into gdb by `rvx debug`: attaches to the device, and reads each kernel's symbols before it runs."""

import contextlib
import os
from pathlib import Path

import gdb

FOLDER = Path(os.environ["RVX_DEBUG_FOLDER"])
FIRMWARE = os.environ["RVX_FIRMWARE_ELF"]

SETTINGS = [
    "architecture riscv:rv64",
    # This makes gdb step by placing breakpoints. A hardware step would enter the firmware at each trap that it answers.
    "osabi GNU/Linux",
    "breakpoint pending on",
    # Read code from the files: a hart that is in the firmware has no mapping of a kernel's addresses.
    "trust-readonly-sections on",
    "print thread-events off",
    "print symbol-loading off",
    "debuginfod enabled off",
    "suppress-cli-notifications on",
]


def quietly(command: str) -> None:
    with gdb.with_parameter("confirm", False):
        gdb.execute(command, to_string=True)


def quoted(path: Path | str) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'


def number(expression: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long long) {expression}"))


class KernelLoader(gdb.Breakpoint):  # type: ignore[misc]
    """A hidden breakpoint in the firmware, hit whenever a module is loaded. It reads the symbols and lets it run on."""

    def __init__(self) -> None:
        super().__init__("sync_code", internal=True)
        self.lines_read = 0
        self.loaded: dict[Path, range] = {}

    def stop(self) -> bool:
        lines = (FOLDER / "modules").read_text().split("\n")[:-1]
        for line in lines[self.lines_read:]:
            base, size, name = line.split()
            self.load(FOLDER / name, range(int(base), int(base) + int(size)))
        self.lines_read = len(lines)
        return False

    def load(self, path: Path, addresses: range) -> None:
        for old_path, old in list(self.loaded.items()):
            if old.start < addresses.stop and addresses.start < old.stop:
                quietly(f"remove-symbol-file {quoted(old_path)}")
                del self.loaded[old_path]
        quietly(f"add-symbol-file {quoted(path)} -o {addresses.start:#x}")
        self.loaded[path] = addresses


def try_to_set(setting: str) -> None:
    with contextlib.suppress(gdb.error):  # not every build of gdb has every setting
        quietly(f"set {setting}")


def attach() -> None:
    for setting in SETTINGS:
        try_to_set(setting)
    quietly(f"file {quoted(FIRMWARE)}")
    linked_vector = number("&trap_vector")
    quietly(f"target remote {os.environ['RVX_GDB_SOCKET']}")
    # The firmware is position-independent, and mtvec shows where it was loaded.
    quietly(f"symbol-file -o {number('$mtvec') - linked_vector:#x} {quoted(FIRMWARE)}")
    # Otherwise a step ends on whichever hart next meets a breakpoint.
    quietly("set scheduler-locking step")
    try_to_set("suppress-cli-notifications off")
    KernelLoader().stop()
    (FOLDER / "starting").unlink()  # lets the driver start the first launch
    print("The device is stopped before the program's first kernel. `break KERNEL` or `break program.cl:LINE`, then\n"
          "`continue`. In a kernel, global_id, local_id and group_id say which work-item this is.")


attach()
