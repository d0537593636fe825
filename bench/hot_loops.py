"""Finds each kernel's hottest loop in what `rvx prof --assembly` says of it."""

import re
from dataclasses import dataclass
from typing import Any

JUMP = re.compile(r"(?:j|b(?:eq|ne|lt|ge|le|gt)[uz]?)\s.*?\b0x([0-9a-f]+)$")
BUSIER = 1.5  # what runs this many times as often as a loop's last jump belongs to a loop inside it


@dataclass
class Instruction:
    address: int
    text: str
    slots: int
    cycles: int  # with perfect memory and branch prediction
    runs: int = 0

    @property
    def target(self) -> int | None:
        return int(jump[1], 16) if (jump := JUMP.match(self.text)) else None


@dataclass
class Loop:
    before: list[Instruction]  # what ran at lower addresses
    body: list[Instruction]  # the instructions that most iterations run
    share: float  # of the kernel's cycles

    @property
    def cycles_per_iteration(self) -> float:
        return sum(each.cycles / each.runs for each in self.body)


def read_code(kernel: dict[str, Any]) -> list[Instruction]:
    """The instructions that ran, of a kernel that was compiled once."""
    [assembly] = kernel["assembly"]
    code = [Instruction(each["address"], each["text"], each["slots"], each["hart_compute_cycles"])
            for each in assembly["instructions"]]
    targets = {each.target for each in code}
    blocks: list[list[Instruction]] = [[]]
    for each in code:
        if each.address in targets or (blocks[-1] and blocks[-1][-1].target is not None):
            blocks.append([])
        blocks[-1].append(each)
    # A scalar instruction is one slot each time that it runs, and nothing is less.
    for block in blocks:
        runs = min((each.slots for each in block), default=0)
        for each in block:
            each.runs = runs
    return code


def hottest_loop(code: list[Instruction]) -> Loop:
    """Of the loops that hold no busier one, the one with the most cycles."""
    def loop_of(instructions: list[Instruction], runs: int) -> Loop:
        body = [each for each in instructions if runs / 2 < each.runs <= BUSIER * runs]
        return Loop([each for each in code if each.address < body[0].address], body,
                    sum(each.cycles for each in body) / sum(each.cycles for each in code))

    # The firmware's loop over the work-groups counts too, since a kernel may be unrolled to straight-line code.
    loops = [loop_of(code, code[0].runs)]
    for latch in code:
        if latch.target is not None and latch.target <= latch.address:
            inside = [each for each in code if latch.target <= each.address <= latch.address]
            if all(each.runs <= BUSIER * latch.runs for each in inside):
                loops.append(loop_of(inside, latch.runs))
    return max(loops, key=lambda loop: loop.share)
