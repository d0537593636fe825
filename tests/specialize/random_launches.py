"""Launches random kernels on buffers that overlap in random ways, and compares all memory with NumPy's.

Memory is rows of COLUMNS ints, and work-item i touches only column i. So the result is defined whatever overlaps.
"""

import random
import sys

import numpy as np
import pyopencl as cl

COLUMNS = 32  # a row is as long as a sub-buffer's alignment
ROWS = 24  # that a kernel reaches through each pointer
POINTERS = "abc"
u32 = np.uint32


def random_element(rng):
    return f"{rng.choice(POINTERS)}[{rng.choice(['0', '1', 'k', 'k', '(k + 1)', '(k + 2)'])} * {COLUMNS} + id]"


def random_statement(rng):
    term = rng.choice(["(id & (w - 1))", "id / w", "id % w", "(id >> n)", "id * n", "k", random_element(rng)])
    return f"{random_element(rng)} {rng.choice(['+=', '+=', '^=', '='])} {random_element(rng)} * 3 + {term}"


def random_recurrence(rng):
    walked = rng.choice(POINTERS)
    return f"{walked}[(k + 1) * {COLUMNS} + id] = {walked}[k * {COLUMNS} + id] * 5 + {random_element(rng)}"


def source_of(statements):
    pointers = ", ".join(f"global uint *{name}" for name in POINTERS)
    return f"""kernel void walk({pointers}, uint n, uint w) {{
      uint id = get_global_id(0);
      for (uint k = 0; k < n; ++k) {{ {"; ".join(statements)}; }}
    }}"""


def emulate(statements, arrays, n, w):
    """The statements are Python too, but for the division."""
    for k in range(n):
        names = dict(zip(POINTERS, arrays), id=np.arange(COLUMNS, dtype=u32), k=u32(k), n=u32(n), w=u32(w))
        exec("\n".join(statements).replace("/", "//"), names)


class Memory:
    """A buffer or an SVM allocation, and what it should hold."""

    def __init__(self, queue, rng, is_svm):
        self.queue, self.svm = queue, None
        self.model = np.random.default_rng(rng.getrandbits(32)).integers(0, 1000, 3 * ROWS * COLUMNS, u32)
        if is_svm:
            self.svm = cl.fsvm_empty(queue.context, self.model.shape, u32, alignment=4 * COLUMNS)
            self.svm[:] = self.model
        self.buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR if is_svm else cl.mem_flags.COPY_HOST_PTR,
                                hostbuf=self.svm if is_svm else self.model)

    def random_view(self, rng):
        """As a kernel's argument, and in the model."""
        start = COLUMNS * rng.choice([0, 0, 1, ROWS - 1, ROWS, 2 * ROWS])
        if self.svm is not None and rng.random() < 0.5:
            return cl.SVM(self.svm[start:]), self.model[start:]
        if start == 0 and rng.random() < 0.5:
            return self.buffer, self.model
        return self.buffer.get_sub_region(4 * start, 4 * ROWS * COLUMNS), self.model[start:]

    def is_right(self):
        content = np.empty_like(self.model)
        cl.enqueue_copy(self.queue, content, self.buffer)
        return np.array_equal(content, self.model)


def check(queue, seed):
    rng = random.Random(seed)
    statements = [rng.choice([random_statement, random_recurrence])(rng) for _ in range(rng.randint(1, 3))]
    kernel = cl.Program(queue.context, source_of(statements)).build().walk
    memories = [Memory(queue, rng, is_svm) for is_svm in (False, False, True)]
    n, w, alive = rng.choice([2, 5, 19]), rng.choice([1, 4, 7, 16]), []
    for launch in range(12):
        # The first launch is compiled for all that is true of it, so nothing overlaps there.
        views = [memory.random_view(rng) for memory in (rng.choices(memories, k=3) if launch else memories)]
        n, w = rng.choice([(n, w)] * 4 + [(n, w + 1), (rng.randint(0, 20), w)])
        kernel(queue, (COLUMNS,), (COLUMNS,), *(argument for argument, _ in views), u32(n), u32(w))
        emulate(statements, [model for _, model in views], n, w)
        alive.append(views)
    if not all(memory.is_right() for memory in memories):
        sys.exit(f"seed {seed} is wrong:\n{source_of(statements)}")


if __name__ == "__main__":
    one_queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    for each in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
        check(one_queue, each)
