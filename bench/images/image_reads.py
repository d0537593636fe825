#!/usr/bin/python3
"""Sums 3 x 3 pixels, from an image and from a buffer with the same bytes, and checks both. Needs python3-pyopencl."""

import itertools
import sys

import numpy as np
import pyopencl as cl

WIDTH, HEIGHT = 256, 64
ORDER, TYPE = cl.channel_order, cl.channel_type
# The format and its channels in memory; the buffer's element and what it is scaled by; the sum, and how it is read.
FORMATS = {"r_uint8": (ORDER.R, TYPE.UNSIGNED_INT8, "u1", 1, "uchar", "1", "uint", "read_imageui({}).x"),
           "r_float": (ORDER.R, TYPE.FLOAT, "f4", 1, "float", "1", "float", "read_imagef({}).x"),
           "rgba_unorm8": (ORDER.RGBA, TYPE.UNORM_INT8, "u1", 4, "uchar4", "(1.0f / 255)", "float4", "read_imagef({})"),
           "rgba_float": (ORDER.RGBA, TYPE.FLOAT, "f4", 4, "float4", "1", "float4", "read_imagef({})")}
# The addressing mode, the same for a buffer, and NumPy's name for it.
EDGES = {"edge": ("CLK_ADDRESS_CLAMP_TO_EDGE", "in[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)]", "edge"),
         "border": ("CLK_ADDRESS_CLAMP", "x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : zero",
                    "constant")}

KERNEL = """
kernel void {name}({parameter} in, global {total} *out, int width, int height) {{
  const sampler_t sampler = {addressing} | CLK_FILTER_NEAREST;
  int column = get_global_id(0), row = get_global_id(1);
  const {element} zero = 0;
  {total} sum = 0;
  for (int r = -1; r <= 1; ++r)
    for (int c = -1; c <= 1; ++c) {{
      int x = column + c, y = row + r;
      sum += {read};
    }}
  out[row * width + column] = sum;
}}"""


def is_right(queue: cl.CommandQueue, format_name: str, edge: str, is_image: bool) -> bool:
    order, channel_type, stored, channels, element, scale, total, read_image = FORMATS[format_name]
    addressing, read_buffer, padding = EDGES[edge]
    name = f"{format_name}_{edge}_{'image' if is_image else 'buffer'}"
    read = read_image.format("in, sampler, (int2)(x, y)") if is_image else f"convert_{total}({read_buffer}) * {scale}"
    source = KERNEL.format(name=name, parameter="read_only image2d_t" if is_image else f"global const {element} *",
                           element=element, total=total, addressing=addressing, read=read)

    pixels = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, channels)).astype(stored)
    flags, image_format = cl.mem_flags.COPY_HOST_PTR, cl.ImageFormat(order, channel_type)
    memory = (cl.Image(queue.context, flags, image_format, (WIDTH, HEIGHT), hostbuf=pixels) if is_image else
              cl.Buffer(queue.context, flags, hostbuf=pixels))
    sums = np.zeros(pixels.shape, "u4" if total == "uint" else "f4")
    out = cl.Buffer(queue.context, flags, hostbuf=sums)
    kernel = cl.Kernel(cl.Program(queue.context, source).build(), name)
    kernel(queue, (WIDTH, HEIGHT), (64, 4), memory, out, np.int32(WIDTH), np.int32(HEIGHT))
    cl.enqueue_copy(queue, sums, out)
    padded = np.pad(pixels.astype(float), [(1, 1), (1, 1), (0, 0)], padding)  # type: ignore[call-overload]
    wanted = sum(padded[r:r + HEIGHT, c:c + WIDTH] for r in range(3) for c in range(3))
    return bool(np.allclose(sums, wanted / 255 if channel_type == TYPE.UNORM_INT8 else wanted, rtol=1e-5))


def main() -> int:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    wrong = [case for case in itertools.product(FORMATS, EDGES, (False, True)) if not is_right(queue, *case)]
    for case in wrong:
        print(*case, "is wrong")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
