"""Random transfers, fills, copies, maps and launches, valid and invalid, against a model on the host.

Commands come in batches. A batch is enqueued or recorded behind a user event, in a way that orders it: an in-order
queue, or barriers or wait lists on any queues. Then the objects that only it uses are released, and it runs.
"""

import argparse
import sys
import time
from collections import Counter
from random import Random

import numpy as np

import raw_opencl as raw
from memory_model import NO_HOST_READ, NO_HOST_WRITE, Buffer, Image, Refused, require
from random_commands import SCRAMBLE, RandomCommands, Unsafe, allowed, expect
from random_memory import RandomMemory, assert_same, supported_formats
from raw_opencl import CL

BATCHES, BATCH_SIZE = 10, 8
KINDS = (*RandomCommands.KINDS, "map_buffer", "map_image")
MAP_FLAGS = 2 * [CL.MAP_READ, CL.MAP_WRITE, CL.MAP_READ | CL.MAP_WRITE, CL.MAP_WRITE_INVALIDATE_REGION]
# The specification refuses these. The runtime fetches the content, and writes it back.
LOOSE_MAP_FLAGS = [CL.MAP_READ | CL.MAP_WRITE_INVALIDATE_REGION, CL.MAP_WRITE | CL.MAP_WRITE_INVALIDATE_REGION]


class Queues:
    def __init__(self, context):
        count = len(raw.devices())
        self.in_order = [raw.open_queue(context, 0, device) for device in range(count)]
        self.all = self.in_order + [
            raw.open_queue(context, CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, device) for device in range(count)
            if raw.query("clGetDeviceInfo", raw.devices()[device], CL.DEVICE_QUEUE_ON_HOST_PROPERTIES)[0]
            & CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE]


class Enqueued:
    """Puts commands on queues, each after the one before."""

    def __init__(self, random, queues, gate):
        self.random, self.queues, self.events, self.queue = random, queues, [gate], None

    def add(self, command):
        previous = self.queue
        queue = previous if previous and self.random.random() < 0.7 else self.random.choice(self.queues.all)
        after, event = self.events[-1:], raw.words([0])
        if queue == previous and queue in self.queues.in_order:
            after = []
        elif queue == previous and self.random.random() < 0.5:
            raw.call("clEnqueueBarrierWithWaitList", queue, 0, None, None)
            after = []
        blocking = [CL.FALSE] * (command.name == "SVMMemcpy")
        code = raw.attempt("clEnqueue" + command.name, queue, *blocking, *command.arguments, *raw.counted(after), event)
        if code == CL.SUCCESS:
            self.events.append(int(event[0]))
            self.queue = queue
        return code

    def submit(self):
        """The events of the batch, and how many times it runs."""
        for queue in self.queues.all:
            raw.call("clFlush", queue)
        return self.events[1:], 1


class Recorded:
    """Records commands in a command buffer, each after the one before."""

    def __init__(self, random, queues, gate):
        self.random, self.queues, self.gate, self.points = random, queues, gate, []
        self.may_spread = raw.has_extension("cl_khr_command_buffer_multi_device")
        self.used = random.sample(queues.all, random.randint(1, 1 + self.may_spread))
        self.buffer = raw.create("clCreateCommandBufferKHR", len(self.used), self.used,
                                 [CL.COMMAND_BUFFER_FLAGS_KHR, CL.COMMAND_BUFFER_SIMULTANEOUS_USE_KHR, 0])

    def record(self, name, arguments, after):
        queue, point = self.random.choice(self.used) if len(self.used) > 1 else None, np.zeros(1, np.uint32)
        code = raw.attempt(f"clCommand{name}KHR", self.buffer, queue, *arguments, *raw.counted(after, np.uint32), point,
                           None)
        if code == CL.SUCCESS:
            self.points = [point[0]]
        return code

    def add(self, command):
        after = self.points
        if len(self.used) == 1 and self.used[0] in self.queues.in_order and self.random.random() < 0.8:
            after = []
        elif self.random.random() < 0.6:
            assert self.record("BarrierWithWaitList", (), self.random.choice([after, []])) == CL.SUCCESS
            after = []
        properties = [None] * (command.name == "NDRangeKernel")
        return self.record(command.name, (*properties, *command.arguments), after)

    def submit(self):
        raw.call("clFinalizeCommandBufferKHR", self.buffer)
        if self.may_spread and self.random.random() < 0.5:
            others = self.random.sample(self.queues.all, self.random.randint(1, 2))
            remapped = raw.create("clRemapCommandBufferKHR", self.buffer, CL.TRUE, len(others), others, 0, None, None)
            raw.call("clReleaseCommandBufferKHR", self.buffer)
            self.buffer = remapped
        events = [self.gate]
        for _ in range(self.random.randint(1, 2)):
            events.append(raw.enqueue("clEnqueueCommandBufferKHR", 0, None, self.buffer, after=events[-1:]))
        raw.call("clReleaseCommandBufferKHR", self.buffer)
        return events[1:], len(events) - 1


class Trial:
    """What one seed does."""

    def __init__(self, seed, context, queues, kernel, kinds, counts):
        self.random, self.context, self.queues, self.kinds, self.counts = Random(seed), context, queues, kinds, counts
        formats = supported_formats(context)
        self.memory = RandomMemory(self.random, context, formats[seed % len(formats)])
        self.commands = RandomCommands(self.random, self.memory, kernel)
        self.log = []

    def compare(self, name, arguments, plan, attempt):
        """Makes a call, and returns what its plan gave if it is valid."""
        self.log.append(f"{name}{tuple('...' if isinstance(each, np.ndarray) else each for each in arguments)}")
        try:
            outcome, expected = plan(), CL.SUCCESS
        except Refused as refusal:
            outcome, expected = None, refusal.code
        code = attempt()
        # Where a call has several faults, the specification does not say which is reported.
        also_wrong = expected == CL.INVALID_VALUE and code == CL.INVALID_OPERATION and self.has_host_flags(arguments[0])
        assert code == expected or also_wrong, f"{name} gave {code}, not {expected}"
        self.counts["refused" if code else "valid"] += 1
        return outcome

    def has_host_flags(self, handle):
        objects = self.memory.buffers + self.memory.images + self.commands.temporaries
        return any(each.handle == handle and each.flags & (NO_HOST_READ | NO_HOST_WRITE) for each in objects)

    def batch(self, kinds):
        gate = raw.create("clCreateUserEvent", self.context)
        records = raw.has_extension("cl_khr_command_buffer") and self.random.random() < 0.4
        sink = (Recorded if records else Enqueued)(self.random, self.queues, gate)
        self.log = [type(sink).__name__]
        made, effects, used = [], [], set()
        try:
            for kind in self.random.choices(kinds, k=BATCH_SIZE):
                known = len(self.commands.temporaries)
                try:
                    made.append(command := self.commands.make(kind))
                    if records and not command.recordable:
                        continue
                    effect = self.compare(command.name, command.arguments, command.plan, lambda: sink.add(command))
                except Unsafe:
                    continue
                if effect:
                    effects.append(effect)
                    self.counts["recorded"] += records
                    used.update(self.commands.temporaries[known:] if self.commands.spoil != "object" else [])
            events, runs = sink.submit()
            watches = {each: raw.Watch(each.handle) for each in self.commands.temporaries}
            self.release_temporaries()
            assert not any(watches[each].destroyed() for each in used), "an object in use was destroyed"
        finally:
            raw.call("clSetUserEventStatus", gate, CL.COMPLETE)
            self.finish()
        assert all(raw.status(event) == CL.COMPLETE for event in events), "a command failed"
        # The thread that completes a command may let go of its objects only after clFinish has returned.
        deadline = time.monotonic() + 10
        while not all(watch.destroyed() for watch in watches.values()):
            assert time.monotonic() < deadline, "a released object was never destroyed"
            time.sleep(0.001)
        for event in gate, *events:
            raw.call("clReleaseEvent", event)
        for effect in runs * effects:
            effect()
        for command in made:
            if command.host:
                command.host.check()

    def finish(self):
        for queue in self.queues.all:
            raw.call("clFinish", queue)

    def release_temporaries(self):
        while self.commands.temporaries:
            raw.call("clReleaseMemObject", self.commands.temporaries.pop().handle)

    def map_buffer(self):
        buffer = self.commands.buffer()
        size = self.commands.up_to(1, buffer.size)
        offset, size = self.commands.numbers(self.commands.up_to(0, buffer.size - size), size)
        (buffer,) = self.commands.objects(buffer)

        def places():
            expect(Buffer, buffer)
            require(size > 0)
            return buffer.range(offset, size)
        self.map("MapBuffer", buffer, (offset, size), places, lambda: np.arange(size))

    def map_image(self):
        image = self.commands.image()
        region = self.commands.region(image)
        origin, region = self.commands.numbers(self.commands.origin(image, region), region)
        (image,) = self.commands.objects(image)
        pitches = raw.words([1, 1])

        def places():
            expect(Image, image)
            return image.pixels(origin, region)

        def layout():
            assert image.has_slices() or pitches[1] == 0, "an image without slices has a slice pitch"
            return image.layout(0, region, pitches.tolist())
        self.map("MapImage", image, (origin, region, pitches, pitches[1:]), places, layout)

    def map(self, name, memory, arguments, places, layout):
        flags, addresses = self.random.choice(MAP_FLAGS + LOOSE_MAP_FLAGS), []
        arguments = (memory.handle, CL.TRUE, flags, *arguments)

        def plan():
            inside = places()
            writes = CL.MAP_WRITE | CL.MAP_WRITE_INVALIDATE_REGION * isinstance(memory, Buffer)
            allowed(memory, NO_HOST_READ * bool(flags & CL.MAP_READ) | NO_HOST_WRITE * bool(flags & writes))
            return inside

        def attempt():
            address, code = raw.attempt_create("clEnqueue" + name, self.random.choice(self.queues.all), *arguments, 0,
                                               None, None)
            addresses.append(address)
            return code
        inside = self.compare(name, arguments, plan, attempt)
        if inside is None:
            return
        outside = layout()
        mapped = raw.bytes_at(addresses[0], int(outside[-1]) + 1)
        assert memory.host is None or addresses[0] == memory.host[inside[0]:].ctypes.data, "not the host pointer's memory"
        assert raw.query("clGetMemObjectInfo", memory.handle, CL.MEM_MAP_COUNT, np.uint32) == [1], "wrong map count"
        if flags != CL.MAP_WRITE_INVALIDATE_REGION:
            assert_same("the map", mapped[outside], memory.content[inside])
        if flags != CL.MAP_READ:
            mapped[outside] = memory.content[inside] = np.frombuffer(self.random.randbytes(inside.size), np.uint8)
        raw.call("clEnqueueUnmapMemObject", self.random.choice(self.queues.all), memory.handle, addresses[0], 0, None,
                 None)
        self.finish()

    def run(self):
        queued = [kind for kind in self.kinds if kind in RandomCommands.KINDS]
        for _ in range(BATCHES):
            if queued:
                self.batch(queued)
            for kind in self.kinds:
                if kind not in queued:
                    self.commands.choose_spoiling()
                    getattr(self, kind)()
            self.release_temporaries()
            self.memory.check(self.random.choice(self.queues.in_order))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=56, help="how many; the default gives each image format one")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    context, counts = raw.open_context(), Counter()
    queues, kernel = Queues(context), raw.build_kernel(context, SCRAMBLE)
    for seed in range(options.first, options.first + options.seeds):
        trial = Trial(seed, context, queues, kernel, options.kinds, counts)
        try:
            trial.run()
        except AssertionError as failure:
            counts["failed seeds"] += 1
            print(f"seed {seed}: {failure}", *trial.log, sep="\n  ", flush=True)
        trial.memory.release()
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    return counts["failed seeds"] > 0 or counts["valid"] == 0


if __name__ == "__main__":
    sys.exit(main())
