"""Runs seeded random sequences of commands over aliasing buffers, and prints a digest of the memory after each.

Usage: random_commands.py FIRST_SEED COUNT
"""

import hashlib
import random
import sys

import numpy as np
import pyopencl as cl

N, GROUP, WORDS = 64, 16, 256
# Each kernel is race-free by itself if `to` and `from` are apart, and those in IN_PLACE also if they are the same.
BODIES = {
    "scale": "if (i < n) to[i] = from[i] * 3 + k;",
    "blend": "if (i >= n) return; to[i] = as_uint(as_float(from[i] & 0x3fffffff) * 1.1f + as_float(to[i] >> 2));",
    "stride": "for (int j = i, all = get_global_size(0); j < 2 * n; j += all) to[j] += from[j] ^ k;",
    "across": "for (long j = i; j < 2 * n; j += get_global_size(0)) to[j] = from[k ? j : (j + 64) % 128] + 1;",
    "pairs": "for (int j = 0; j < 2; ++j) to[2 * i + j] = from[2 * i + j] + j;",
    "shift": "to[i] = from[i + k];",
    "mirror": "to[i] = from[i - 2 * get_local_id(0) + get_local_size(0) - 1];",
    "scatter": "atomic_add(&to[from[i] % 64], i);",
    "bytes": "((global uchar *)to)[(uchar)(4 * i + k)] = from[i];",
    "total": "uint s = work_group_reduce_add(from[i]); if (get_local_id(0) == 0) to[get_group_id(0)] = s;",
}
IN_PLACE = ["scale", "blend", "stride", "pairs"]
SOURCE = "\n".join(f"kernel void {name}(global uint *to, global const uint *from, int n, int k) "
                   f"{{ int i = get_global_id(0); {body} }}" for name, body in BODIES.items())


def run_sequence(queue, kernels, seed):
    choose = random.Random(seed)
    data = np.random.default_rng(seed).integers(0, 2**32, (4, WORDS), np.uint32)
    roots = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=row) for row in data]
    # Views of 128 words, as (root, first word, buffer). The last root has only itself, and is released in the end.
    views = [(r, first, roots[r][4 * first:4 * (first + 128)]) for r in range(3) for first in (0, 0, 32, 128)]
    views += 4 * [(3, 0, roots[3])]
    views = choose.sample(views, 5)
    host, events, kept = np.zeros((2, 128), np.uint32), [], []
    for _ in range(choose.randint(4, 10)):
        to, source = choose.choice(views), choose.choice(views)
        apart = to[0] != source[0] or abs(to[1] - source[1]) >= 128
        waits = choose.sample(events, min(len(events), choose.choice([0, 0, 0, 1])))
        kind, name = choose.random(), choose.choice(list(BODIES) + IN_PLACE)
        if kind < 0.75 and (apart or (name in IN_PLACE and to[:2] == source[:2])):
            sizes = choose.choice(9 * [((N,), (GROUP,))] + [((N // 2,), (GROUP,))])
            scalars = np.int32(choose.choice([N, N, N - 5])), np.int32(choose.choice([0, 0, 1, 16]))
            events.append(kernels[name](queue, *sizes, to[2], source[2], *scalars, wait_for=waits))
        elif kind < 0.82 and apart:
            events.append(cl.enqueue_copy(queue, to[2], source[2], byte_count=choose.choice([64, 512]), wait_for=waits))
        elif kind < 0.88:
            events.append(cl.enqueue_fill_buffer(queue, to[2], np.uint32(seed), 0, choose.choice([64, 512]), waits))
        else:
            ends = choose.sample([to[2], choose.choice(host)], 2)
            events.append(cl.enqueue_copy(queue, *ends, is_blocking=False, wait_for=waits))
    roots.pop().release()
    queue.finish()
    assert all(event.command_execution_status == cl.command_execution_status.COMPLETE for event in events)
    for root in roots:
        kept.append(np.empty(WORDS, np.uint32))
        cl.enqueue_copy(queue, kept[-1], root)
    return hashlib.sha256(np.concatenate(kept + list(host))).hexdigest()


def main():
    first, count = (int(word) for word in sys.argv[1:])
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    program = cl.Program(queue.context, SOURCE).build("-cl-std=CL3.0")
    kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
    for seed in range(first, first + count):
        print(seed, run_sequence(queue, kernels, seed))


if __name__ == "__main__":
    main()
