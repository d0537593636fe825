"""Loaded into gdb by `rvx debug`: attaches to the device, reads each kernel's symbols, and stops at faults."""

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

# By mcause. The address is mtval.
FAULTS = {
    (0, 1, 12): "a jump to address {address:#x}, which holds no code",
    (2,): "an illegal instruction",
    (3,): "a trap, or code that must not be reached",
    (4, 6): "a misaligned access at address {address:#x}",
    (5, 13): "an invalid read at address {address:#x}",
    (7, 15): "an invalid write at address {address:#x}",
    (8, 11): "an abort, or a failed check",
}
MSTATUS_MIE, MSTATUS_MPP_SHIFT, MACHINE_MODE = 8, 11, 3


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


class FaultStop(gdb.Breakpoint):  # type: ignore[misc]
    """A hidden breakpoint on the `mret` by which the firmware goes back to the first fault of a launch."""

    def __init__(self) -> None:
        super().__init__("*fault_stop", internal=True)
        self.silent = True
        self.usual_locking: str | None = None
        gdb.events.stop.connect(self.device_stopped)
        quietly("set var debugger_is_attached = 1")

    def device_stopped(self, event: gdb.StopEvent) -> None:
        if self.usual_locking is not None:
            quietly(f"set scheduler-locking {self.usual_locking}")
            self.usual_locking = None
        if self not in getattr(event, "breakpoints", []):
            return
        # The hart cannot end the launch while the others are held, so a step from here has to let them run.
        self.usual_locking = gdb.parameter("scheduler-locking")
        quietly("set scheduler-locking off")
        cause, address = number("$mcause"), number("$mtval")
        self.return_to_kernel()
        what = next((text for causes, text in FAULTS.items() if cause in causes), f"a trap with mcause {cause}")
        print(f"\nThread {gdb.selected_thread().num} stopped at a fault: {what.format(address=address)}.")
        self.select_frame_with_source()
        gdb.execute("frame")

    @staticmethod
    def return_to_kernel() -> None:
        """Does what `mret` would, so that gdb sees the kernel's frames and memory."""
        mode = number("$mstatus") >> MSTATUS_MPP_SHIFT & MACHINE_MODE
        if mode == MACHINE_MODE:
            quietly(f"set var $mstatus = $mstatus | {MSTATUS_MIE}")
        quietly(f"set var $priv = {mode}")
        quietly("set var $pc = $mepc")

    @staticmethod
    def select_frame_with_source() -> None:
        """The fault may be in a helper that has no lines, such as memcpy."""
        with contextlib.suppress(gdb.error):
            frame = gdb.newest_frame()
            while frame is not None and not frame.find_sal().line:
                frame = frame.older()
            (frame or gdb.newest_frame()).select()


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
    FaultStop()
    (FOLDER / "starting").unlink()  # lets the driver start the first launch
    print("The device is stopped before the program's first kernel. `break KERNEL` or `break program.cl:LINE`, then\n"
          "`continue`. In a kernel, global_id, local_id and group_id say which work-item this is. A fault stops it too.")


attach()
