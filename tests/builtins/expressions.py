"""Evaluates OpenCL C expressions on the device, over arrays of inputs."""

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)

INTEGERS = {"char": np.int8, "uchar": np.uint8, "short": np.int16, "ushort": np.uint16, "int": np.int32,
            "uint": np.uint32, "long": np.int64, "ulong": np.uint64}
REALS = {"half": np.float16, "float": np.float32}
if "cl_khr_fp64" in queue.device.extensions:
    REALS["double"] = np.float64
TYPES = {**INTEGERS, **REALS}
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}


def build(source, options=""):
    program = cl.Program(context, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source)
    return program.build(f"-cl-std=CL3.0 {options}")


def evaluate(inputs, expressions, width=1, options=""):
    """`inputs` maps names to arrays, and `expressions` maps each to its element type. Gives an array for each.

    The values are scalars, or vectors of `width`. In an expression, # stands for that width.
    """
    suffix = str(width) if width > 1 else ""
    count = len(next(iter(inputs.values())))
    results = {name: [text for text, kind in expressions.items() if kind == name] for name in set(expressions.values())}
    parameters = [f"global const {NAMES[values.dtype]} *{name}_in" for name, values in inputs.items()]
    parameters += [f"global {name} *{name}_out" for name in sorted(results)]
    lines = ["size_t i = get_global_id(0);"]
    for name, values in inputs.items():
        load = f"vload#(i, {name}_in)" if suffix else f"{name}_in[i]"
        lines.append(f"{NAMES[values.dtype]}# {name} = {load};")
    for name, texts in sorted(results.items()):
        for row, text in enumerate(texts):
            start = f"{name}_out + {row * count}"
            lines.append(f"vstore#({text}, i, {start});" if suffix else f"({start})[i] = {text};")
    source = f"kernel void evaluate({', '.join(parameters)}) {{\n" + "\n".join(lines).replace("#", suffix) + "\n}"

    arguments = [arrays.to_device(queue, values) for values in inputs.values()]
    outputs = {name: arrays.empty(queue, (len(texts), count), TYPES[name]) for name, texts in sorted(results.items())}
    buffers = [array.data for array in [*arguments, *outputs.values()]]
    build(source, options).evaluate(queue, (count // width,), None, *buffers)
    return {text: row for name, output in outputs.items() for text, row in zip(results[name], output.get())}


def any_values(dtype, count):
    """Edge cases, numbers of every size, and small ones, in a random order."""
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        edges = np.array([0, 1, 2, limits.min, limits.min + 1, limits.max, limits.max - 1, limits.max // 2], dtype)
        spread = random.integers(limits.min, limits.max, count, dtype, endpoint=True)
        small = spread >> random.integers(0, limits.bits, count, dtype)
    else:
        limits = np.finfo(dtype)
        edges = np.array([0, 0.5, 1, 1.5, 2.5, limits.smallest_subnormal, limits.tiny, limits.max, np.inf, np.nan], dtype)
        edges = np.concatenate([edges, -edges])
        spread = np.frombuffer(random.bytes(count * limits.bits // 8), dtype)
        spread = np.where(np.isnan(spread), dtype(np.nan), spread)
        small = random.normal(0, 2, count).astype(dtype)
    return random.permutation(np.concatenate([edges, edges, spread[:count // 3], small])[:count])


def assert_same(got, wanted, message):
    """Equal, with the same zeros. Any NaN will do for another."""
    np.testing.assert_array_equal(got, wanted, message)
    if got.dtype.kind == "f":
        np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(wanted[got == 0]), message)
