"""Kernels in which one construct is repeated. `growth.py COUNT...` launches each once, and checks its results."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl

ITEMS = 256
Words = Any  # an array of uint32
Family = Callable[[int, Words, Words], tuple[str, Words]]  # from the count and both inputs to a body and its result


def barriers(count: int, s: Words, c: Words, is_optional: bool = False) -> tuple[str, Words]:
    body = f"local uint tile[{ITEMS}];\n"
    for j in range(count):
        body += (f"if ({f'c[{j}] % 2' if is_optional else 1}) {{ tile[i] = s; barrier(CLK_LOCAL_MEM_FENCE); "
                 f"s += tile[(i + {j}) % {ITEMS}]; barrier(CLK_LOCAL_MEM_FENCE); }} s = s * 3 + {j};\n")
        s = (s + np.roll(s, -j) if c[j] % 2 or not is_optional else s) * 3 + j
    return body, s


def optional_barriers(count: int, s: Words, c: Words) -> tuple[str, Words]:
    return barriers(count, s, c, True)


def nested_loops(count: int, s: Words, c: Words) -> tuple[str, Words]:
    """Each runs once, which the compiler cannot know."""
    body = "".join(f"for (int k{j} = 0; k{j} < one; ++k{j}) {{ s = s * 3 + c[i + k{j} + {j}];\n" for j in range(count))
    for j in range(count):
        s = s * 3 + c[j:j + ITEMS]
    return body + "}" * count, s


def else_if_arms(count: int, s: Words, c: Words) -> tuple[str, Words]:
    body = "".join(f"if (c[i + {j}] % 64 == {j % 64}) s = s * {j + 2} + c[i + {j + 1}]; else\n" for j in range(count))
    result = s + 1
    for j in reversed(range(count)):
        result = np.where(c[j:j + ITEMS] % 64 == j % 64, s * (j + 2) + c[j + 1:j + 1 + ITEMS], result)
    return body + "s += 1;", result


def clamped_indices(count: int, s: Words, c: Words) -> tuple[str, Words]:
    body = "int x = i;\n" + f"x = min(x + 1, one * {ITEMS}); s += c[x];\n" * count
    return body, s + sum(c[np.minimum(np.arange(ITEMS) + j + 1, ITEMS)] for j in range(count))


def image_reads(count: int, s: Words, c: Words) -> tuple[str, Words]:
    body = "const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
    body += "".join(f"s += read_imageui(image, edge, (int2)(i + {j}, 0)).x;\n" for j in range(count))
    return body, s + sum(c[np.minimum(np.arange(ITEMS) + j, ITEMS - 1)] for j in range(count))


FAMILIES: dict[str, Family] = {each.__name__: each for each in (barriers, optional_barriers, nested_loops, else_if_arms,
                                                                clamped_indices, image_reads)}


def launch(queue: cl.CommandQueue, family: str, count: int) -> None:
    s, c = (np.random.default_rng(size).integers(0, 1 << 32, size, np.uint32) for size in (ITEMS, ITEMS + count + 1))
    body, expected = FAMILIES[family](count, s, c)
    source = (f"kernel void {family}_{count}(global uint *out, global const uint *c, global const int *ones,"
              "read_only image2d_t image) {\n"
              f"int i = get_local_id(0), one = *ones; uint s = out[i];\n{body}\nout[i] = s; }}")
    out, *inputs = (cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each)
                    for each in (s, c, np.int32([1])))
    image = cl.Image(queue.context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR,
                     cl.ImageFormat(cl.channel_order.R, cl.channel_type.UNSIGNED_INT32), (ITEMS, 1), hostbuf=c[:ITEMS])
    cl.Program(queue.context, source).build().all_kernels()[0](queue, (ITEMS,), (ITEMS,), out, *inputs, image)
    result = np.empty_like(s)
    cl.enqueue_copy(queue, result, out)
    np.testing.assert_array_equal(result, expected, f"{count} {family}")


def main() -> None:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    for family in FAMILIES:
        for count in sys.argv[1:]:
            launch(queue, family, int(count))


if __name__ == "__main__":
    main()
