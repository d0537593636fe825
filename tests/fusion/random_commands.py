"""Runs seeded random sequences of commands over aliasing buffers, and prints the outcome of each as a line of JSON.

Usage: random_commands.py FIRST_SEED COUNT

A seed gives a set of random kernels and several sequences. An outcome has the commands, their statuses, and digests of
all memory that is defined: what a faulty kernel could write is not, nor is what has been computed from that.
"""

import hashlib
import json
import math
import random
import struct
import sys
from dataclasses import dataclass

import numpy as np
import pyopencl as cl

import random_kernels
from fusing import CommandBuffer, upload

SEQUENCES = 12
VIEW_BYTES = 16 * random_kernels.ELEMENTS
ROOT_BYTES = 2 * VIEW_BYTES
# Global size, local size and offset. None has more than 128 work-items.
GRIDS = [((64,), (16,), None), ((16, 8), (4, 2), None), ((128,), (32,), None), ((8, 4, 4), (4, 2, 2), None),
         ((60,), (20,), (1000,)), ((8, 8), (8, 1), (3, 5)), ((32,), (32,), None), ((4, 16), (1, 4), None)]
WILD = 1 << 28
OPTIONS = ["-g", "-cl-opt-disable", "-cl-denorms-are-zero", "-cl-fast-relaxed-math", "-cl-mad-enable"]


@dataclass(eq=False)
class View:
    """The VIEW_BYTES that a command may touch through `memory`."""
    root: int
    start: int
    memory: object

    def __str__(self):
        return f"{'abcde'[self.root]}+{self.start}"

    def is_apart_from(self, other):
        return self.root != other.root or abs(self.start - other.start) >= VIEW_BYTES


@dataclass
class Command:
    text: str
    to: View
    source: View | None
    event: cl.Event | None
    overwrites: int = 0  # the bytes that it is sure to write, if it completes


class Sequence:
    def __init__(self, queue, kernels, grid, seed):
        self.queue, self.kernels, self.grid, self.choose = queue, kernels, grid, random.Random(seed)
        context, choose = queue.context, self.choose
        data = np.random.default_rng(choose.getrandbits(32)).integers(0, 256, (5, ROOT_BYTES), np.uint8)
        # Two roots have sub-buffers, one is released before the commands run, one is SVM, and the last is the host's.
        self.roots = [upload(context, data[0]), upload(context, data[1]),
                      upload(context, data[2]), cl.fsvm_empty(context, ROOT_BYTES, np.uint8), data[4]]
        self.roots[3][:] = data[3]
        views = [View(root, start, self.roots[root][start:start + VIEW_BYTES])
                 for root in (0, 1) for start in (0, 128, VIEW_BYTES)]
        self.views = [View(root, 0, self.roots[root]) for root in range(3)] + choose.sample(views, 2)
        self.svm, self.host = View(3, 0, cl.SVM(self.roots[3])), View(4, 0, self.roots[4][:VIEW_BYTES])
        index = np.arange(random_kernels.ELEMENTS, dtype=np.int32) * 37 % 64
        self.index = upload(context, index, cl.mem_flags.READ_ONLY)
        index[choose.choice([0, 9, 31])] = WILD
        self.wild_index = upload(context, index)
        kind = cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNSIGNED_INT32)
        self.image = cl.Image(context, cl.mem_flags.COPY_HOST_PTR, kind, (16, 4), hostbuf=data[0, :256])
        self.scalars = self.choose_scalars()
        self.commands, self.recording = [], None

    def choose_scalars(self):
        items = math.prod(self.grid[0])
        return self.choose.choice([items, items - 5, 2 * items, 2 * items]), self.choose.choice([0, 0, 1, 16])

    def choose_kernel(self):
        """The first four merge most readily. The others take turns, so that all are used."""
        if self.choose.random() < 0.55:
            return self.choose.choice(self.kernels[:4])
        self.kernels.insert(-1, self.kernels.pop(4))
        return self.kernels[-2]

    def choose_waits(self):
        if self.recording:
            return self.choose.sample(self.points, min(len(self.points), self.choose.choice([0, 1])))
        events = [command.event for command in self.commands[-4:] if command.event]
        return self.choose.sample(events, min(len(events), self.choose.choice([0, 0, 1, 1, 2])))

    def choose_views(self, in_place):
        """Mostly the source is what was written last, and often the target is what was read last."""
        views = self.views + [self.svm] * (not self.recording and self.choose.random() < 0.2)
        last = self.commands[-1].to if self.commands else None
        source = last if last in views and self.choose.random() < 0.7 else self.choose.choice(views)
        if in_place and self.choose.random() < 0.3:
            return source, source
        targets = [view for view in views if view.is_apart_from(source)]
        if self.commands and self.commands[-1].source in targets and self.choose.random() < 0.3:
            return self.commands[-1].source, source
        return self.choose.choice(targets), source

    def add(self, text, to, source, waits, result, overwrites=0):
        if self.recording:
            self.points.append(result)
        else:
            waits = [number for number, command in enumerate(self.commands) if command.event and command.event in waits]
        event = None if self.recording else result
        self.commands.append(Command(f"{text} {to} <- {source} after {waits}", to, source, event, overwrites))

    def launch(self, waits, may_fault=False, choice=None, views=None):
        choose = self.choose
        description, kernel = choice or (self.kernels[-1] if may_fault else self.choose_kernel())
        to, source = views or self.choose_views(description.in_place)
        n, k = self.scalars if choose.random() < 0.85 else self.choose_scalars()
        size, group, offset = self.grid
        if choose.random() < 0.03:
            size = (*size[:-1], group[-1])
            n = min(n, 2 * math.prod(size))
        is_wild = may_fault and choose.random() < 0.8
        values = {"index": self.wild_index if is_wild else self.index, "k": np.int32(k), "one": np.int32(1),
                  "n": np.int32(n), "count": struct.pack("i", n), "mixed": struct.pack("bq4i", 1, k, n, 2, 3, 4),
                  "width": np.int32(size[0] - 1), "scale": np.float32(0.3), "image": self.image,
                  "room": cl.LocalMemory(4 * math.prod(group))}
        arguments = [to.memory, source.memory] + [values[name] for name in description.parameters]
        if self.recording:
            result = self.recording.launch(kernel, size, group, offset, arguments, waits)
        else:
            result = kernel(self.queue, size, group, *arguments, global_offset=offset, wait_for=waits)
        self.add(f"{description.name}{size} n={n} k={k}{' wild' * is_wild}", to, source, waits, result)

    def reuse(self, waits):
        """Writes a temporary, reads it, and writes it again."""
        source, temporary, result = self.choose.sample(self.views[:3], 3)
        self.launch(waits, choice=self.kernels[0], views=(temporary, source))
        self.launch([], choice=self.choose.choice(self.kernels[:2]), views=(result, temporary))
        self.launch([], choice=self.kernels[0], views=(temporary, result))

    def fill(self, waits):
        written = [command.to for command in self.commands[-3:] if command.to in self.views]
        to, size = self.choose.choice(written or self.views), self.choose.choice([64, VIEW_BYTES, VIEW_BYTES])
        if self.recording:
            result = self.recording.fill(to.memory, 7, size, waits)
        else:
            result = cl.enqueue_fill_buffer(self.queue, to.memory, np.uint32(7), 0, size, waits)
        self.add(f"fill {size}", to, None, waits, result, size)

    def copy(self, waits):
        source, size = self.choose.choice(self.views), self.choose.choice([64, VIEW_BYTES])
        to = self.choose.choice([view for view in self.views if view.is_apart_from(source)])
        if self.recording:
            result = self.recording.copy(to.memory, source.memory, size, waits)
        else:
            result = cl.enqueue_copy(self.queue, to.memory, source.memory, byte_count=size, wait_for=waits)
        self.add(f"copy {size}", to, source, waits, result)

    def transfer(self, waits):
        to, source = self.choose.sample([self.choose.choice(self.views), self.host], 2)
        event = cl.enqueue_copy(self.queue, to.memory, source.memory, is_blocking=False, wait_for=waits)
        self.add("transfer", to, source, waits, event)

    def record(self):
        self.recording, self.points, first = CommandBuffer(self.queue), [], len(self.commands)
        for _ in range(self.choose.randint(2, 5)):
            self.choose.choices([self.launch, self.fill, self.copy], [8, 1, 1])[0](self.choose_waits())
        self.recording.finalize()
        self.recording.enqueue()
        buffer, self.recording = self.recording, None
        for command in self.commands[first:]:
            command.text += ", recorded"
        return buffer

    def run(self):
        choose = self.choose
        trouble = choose.choice(["none", "none", "fault", "fault", "fault", "user event", "command buffer"])
        length, gate, buffer = choose.randint(4, 9), None, None
        special = choose.randrange(length)
        for number in range(length):
            if number == special and trouble == "user event":
                gate = cl.UserEvent(self.queue.context)
                choose.choice([self.launch, self.fill])([gate])
            elif number == special and trouble == "command buffer":
                buffer = self.record()
            elif trouble == "fault" and (number == special or choose.random() < 0.1):
                self.launch(self.choose_waits(), may_fault=True)
                if choose.random() < 0.2:
                    cl.enqueue_marker(self.queue)
                choose.choice([self.launch, self.launch, self.fill])([self.commands[-1].event] * choose.randint(0, 1))
            else:
                kinds = [self.launch, self.reuse, self.fill, self.copy, self.transfer]
                choose.choices(kinds, [15, 1, 3, 1, 1])[0](self.choose_waits())
        is_released = not buffer and choose.random() < 0.7
        if is_released:
            self.roots[2].release()
        if gate:
            gate.set_status(choose.choice([-1, -1, cl.command_execution_status.COMPLETE]))
        self.queue.finish()
        if buffer:
            buffer.release()
        return self.outcome(skip=2 if is_released else None)

    def outcome(self, skip):
        statuses = [command.event.command_execution_status if command.event else 0 for command in self.commands]
        undefined = np.zeros((len(self.roots), ROOT_BYTES), bool)

        def bytes_of(view):
            return undefined[view.root, view.start:view.start + VIEW_BYTES]
        for command, status in zip(self.commands, statuses):
            if status == cl.status_code.OUT_OF_RESOURCES:
                bytes_of(command.to)[:] = True
            elif status == cl.command_execution_status.COMPLETE:
                bytes_of(command.to)[:] |= bool(command.source and bytes_of(command.source).any())
                bytes_of(command.to)[:command.overwrites] = False
        digests = {}
        for number, root in enumerate(self.roots):
            if number != skip:
                content = root if isinstance(root, np.ndarray) else np.empty(ROOT_BYTES, np.uint8)
                if content is not root:
                    cl.enqueue_copy(self.queue, content, root)
                digests["abcde"[number]] = hashlib.sha256(content[~undefined[number]].tobytes()).hexdigest()[:16]
        return {"commands": [command.text for command in self.commands], "statuses": statuses, "memory": digests}


def build(context, descriptions, options=""):
    program = cl.Program(context, random_kernels.program_source(descriptions)).build(f"-cl-std=CL3.0 -w {options}")
    return [(each, cl.Kernel(program, each.name)) for each in descriptions]


def main():
    first, count = (int(word) for word in sys.argv[1:])
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    for seed in range(first, first + count):
        descriptions = random_kernels.make_kernels(seed)
        kernels = build(queue.context, descriptions[:4] + descriptions[5:])
        kernels[4:4] = build(queue.context, descriptions[4:5], OPTIONS[seed % len(OPTIONS)])
        for number in range(SEQUENCES):
            outcome = Sequence(queue, kernels, GRIDS[seed % len(GRIDS)], f"{seed}.{number}").run()
            print(json.dumps({"seed": seed, "sequence": number} | outcome), flush=True)


if __name__ == "__main__":
    main()
