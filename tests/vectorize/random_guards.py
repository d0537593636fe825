"""Random kernels for what follows the vectoriser: hoisted guards, narrowed stores, alias scopes and scheduling. Scalar
code goes through some of those too, so the answers come from NumPy. `random_guards.py FIRST COUNT` runs those seeds."""

import operator
import sys

import numpy as np
import pyopencl as cl

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq,
               "!=": operator.ne}
TYPES = {"int": np.int32, "uint": np.uint32, "long": np.int64, "ulong": np.uint64}


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def words(rng, count):
    return rng.integers(0, 1 << 32, count, np.uint32)


def guarded_stencil(rng):
    """The guards compare ids with bounds anywhere in a chunk. An id may wrap among the lanes."""
    local = pick(rng, (32, 8), (16, 16), (256, 1), (64, 2), (24, 3), (512, 1), (8, 8))
    width, height = local[0] * int(rng.integers(1, 9)), local[1] * int(rng.integers(1, 9))
    if rng.random() < 0.3:  # enough for the driver to merge groups
        height += -(-(1 << 15) // width // local[1]) * local[1]
    ids = dict(zip("yx", np.indices((height, width))))
    tests, passes, numbers = [], None, []
    for joint in [""] + [pick(rng, "&&", "&&", "||") for _ in range(rng.integers(3))]:
        name, kind, comparison = pick(rng, "x", "x", "y"), pick(rng, *TYPES), pick(rng, *COMPARISONS)
        bias = pick(rng, 0, 0, 1, -1, int(rng.integers(-70, 70)), (1 << 31) - 1 - int(rng.integers(70)))
        bound = int(pick(rng, 0, 1, -1, ids[name].max(), rng.integers(ids[name].max() + 1)))
        numbers += [bias, bound]
        spelt = [pick(rng, str(value), f"n.s{index}") for index, value in enumerate(numbers)][-2:]
        outcome = COMPARISONS[comparison]((ids[name] + bias).astype(TYPES[kind]), np.array(bound).astype(TYPES[kind]))
        tests = [f"({' '.join(tests)} {joint} ({kind})({name} + (long)({spelt[0]})) {comparison} ({kind})({spelt[1]}))"]
        passes = outcome if not joint else passes & outcome if joint == "&&" else passes | outcome
    taps = [tuple(int(each) for each in rng.integers(0, 3, 2)) for _ in range(rng.integers(1, 7))]
    grid, out = words(rng, (height + 2, width + 2)), words(rng, (height, width))
    total = sum(grid[dy:dy + height, dx:dx + width] * np.uint32(2 * n + 3) for n, (dy, dx) in enumerate(taps))
    terms = " + ".join(f"in[(y + {dy}) * (w + 2) + x + {dx}] * {2 * n + 3}" for n, (dy, dx) in enumerate(taps))
    has_else = rng.random() < 0.4
    source = f"""(global uint *out, global const uint *in, int w, int8 n) {{
        int x = get_global_id(0), y = get_global_id(1);
        if {tests[0]} out[y * w + x] += {terms}; {"else out[y * w + x] = x;" * has_else} }}"""
    wanted = np.where(passes, out + total, ids["x"] if has_else else out)
    return source, (width, height), local, [out, grid, np.int32(width), np.resize(np.int32(numbers), 8).tobytes()], wanted


def local_steps(rng):
    """Steps of reductions and scans over two local arrays, of which some results are never read."""
    size, groups = pick(rng, 32, 64, 128, 256, 512, 96), 3
    values = words(rng, (groups, size))
    arrays, body = {"a": values.copy(), "b": values ^ np.uint32(5)}, ""
    for _ in range(rng.integers(1, 7)):
        to, other = pick(rng, "a", "b"), pick(rng, "a", "b")
        count = int(pick(rng, 1, 2, 4, 8, 16, size // 2, rng.integers(1, size // 2)))
        if rng.random() < 0.7:
            body += f"if (l < {count}) {to}[l] = max({to}[l], 9u) + 3 * {other}[l + {count}]; SYNC "
            arrays[to][:, :count] = np.maximum(arrays[to][:, :count], 9) + 3 * arrays[other][:, count:2 * count]
        else:
            body += f"v = l >= {count} ? {other}[l - {count}] : 0; SYNC {to}[l] += v; SYNC "
            arrays[to][:, count:] += arrays[other][:, :-count].copy()
    kept, last = int(pick(rng, 1, 3, 8, size)), pick(rng, "a", "b")
    source = f"""(global uint *out, global const uint *in, local uint *b) {{
        local uint a[{size}];
        {pick(rng, "int", "uint", "size_t")} l = get_local_id(0);
        uint v = in[get_global_id(0)];
        a[l] = v; b[l] = v ^ 5; SYNC {body}
        if (l < {kept}) out[get_group_id(0) * {kept} + l] = {last}[{kept - 1} - l]; }}"""
    return (source.replace("SYNC", "barrier(CLK_LOCAL_MEM_FENCE);"), (groups * size,), (size,),
            [words(rng, groups * kept), values, cl.LocalMemory(4 * size)], arrays[last][:, kept - 1::-1])


def row_walk(rng):
    """Rows start at any alignment."""
    rows, length, start = 128, int(rng.integers(17, 70)), int(rng.integers(0, 4))
    kind, dtype = pick(rng, ("uint", np.uint32), ("ushort", np.uint16), ("uchar", np.uint8))
    pitch = length + pick(rng, -length % 8, int(rng.integers(0, 4)))
    matrix, weights = words(rng, start + rows * pitch).astype(dtype), words(rng, length)
    source = f"""(global uint *out, global const {kind} *in, global const uint *weights, int start, int pitch, int n) {{
        int row = get_global_id(0);
        for (int k = 0; k < n; ++k) out[row] += in[start + row * pitch + k] * weights[k]; }}"""
    out = words(rng, rows)
    return (source, (rows,), (pick(rng, 32, 128),), [out, matrix, weights, *np.int32([start, pitch, length])],
            out + matrix[start:].reshape(rows, pitch)[:, :length] @ weights)


def tile_product(rng):
    """Many loads are the same for each row, and may leave the loop over rows unless that writes the tile too."""
    width, height, depth = pick(rng, 16, 32, 64), pick(rng, 4, 16, 32), pick(rng, 8, 16, 24)
    left, right = (rng.integers(0, 9, shape).astype(np.float32) for shape in [(height, depth), (depth, width)])
    source = f"""(global uint *out, global const float *left, global const float *right) {{
        local float a[{height}][{depth}], b[{depth + height}][{width}];
        int x = get_local_id(0), y = get_local_id(1);
        for (int k = x; k < {depth}; k += {width}) a[y][k] = left[y * {depth} + k];
        for (int k = y; k < {depth}; k += {height}) b[k][x] = right[k * {width} + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        float sum = 0;
        for (int k = 0; k < {depth}; ++k) sum += a[y][k] * b[k][x] + a[0][k];
        {pick(rng, "", f"b[{depth} + y][x] = sum; barrier(CLK_LOCAL_MEM_FENCE); sum = b[{depth} + y][x];")}
        out[y * {width} + x] = sum; }}"""
    size = (width, height)
    return source, size, size, [words(rng, width * height), left, right], left @ right + left[0].sum()


def run(queue, seed):
    rng = np.random.default_rng(seed)
    make = [guarded_stencil, local_steps, guarded_stencil, row_walk, local_steps, tile_product][seed % 6]
    source, size, local, arguments, wanted = make(rng)
    bound = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) if isinstance(each, np.ndarray) else each
             for each in arguments]
    cl.Program(queue.context, "kernel void k" + source).build(cache_dir=False).k(queue, size, local, *bound)
    found = np.empty(wanted.shape, np.uint32)
    cl.enqueue_copy(queue, found, bound[0])
    assert (found == wanted).all(), f"seed {seed}, on {size} by {local}: {source}"


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    commands = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    for number in range(first, first + count):
        run(commands, number)
