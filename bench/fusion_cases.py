"""Host programs for the fusion benchmark. Each checks its result.

Usage: fusion_cases.py CASE SIZE ROUNDS. It prints the median time of the later half of the rounds.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

Round = Callable[[], object]
Case = tuple[Round, Callable[[], bool]]

SOURCE = """
kernel void step(global float *to, global const float *from, float a, int n) {
  int i = get_global_id(0);
  if (i < n)
    to[i] = from[i] * a + 1;
}

#define PIXEL int x = get_global_id(0), y = get_global_id(1), i = y * width + x; if (x >= width) return
kernel void grey(global float *to, global const uchar4 *from, int width) {
  PIXEL;
  to[i] = dot(convert_float4(from[i]), (float4)(0.25f, 0.5f, 0.25f, 0));
}
kernel void contrast(global float *image, int width) { PIXEL; image[i] = (image[i] - 128) * 1.5f + 128; }
kernel void blur(global float *to, global const float *from, int width) {
  PIXEL;
  to[i] = 0.25f * (from[y * width + max(x - 1, 0)] + from[y * width + min(x + 1, width - 1)]) + 0.5f * from[i];
}
kernel void sharpen(global float *blurred, global const float *image, int width) {
  PIXEL;
  blurred[i] = 2 * image[i] - blurred[i];
}
kernel void quantise(global uchar *to, global const float *from, int width) { PIXEL; to[i] = convert_uchar_sat(from[i]); }

kernel void apply(global float *q, global const float *p, int n) {
  int i = get_global_id(0);
  q[i] = 4 * p[i] - (i > 0 ? p[i - 1] : 0) - (i < n - 1 ? p[i + 1] : 0);
}
kernel void dot_parts(global float *parts, global const float *a, global const float *b) {
  local float sums[64];
  int l = get_local_id(0);
  sums[l] = a[get_global_id(0)] * b[get_global_id(0)];
  for (int stride = 32; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < stride)
      sums[l] += sums[l + stride];
  }
  if (l == 0)
    parts[get_group_id(0)] = sums[0];
}
kernel void axpby(global float *y, global const float *x, float a, float b) {
  y[get_global_id(0)] = a * x[get_global_id(0)] + b * y[get_global_id(0)];
}
"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
kernels = {kernel.function_name: kernel for kernel in cl.Program(context, SOURCE).build().all_kernels()}


def upload(array: Any) -> Any:
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)


def download(buffer: Any, dtype: Any = np.float32) -> Any:
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, array, buffer)
    return array


def chain(size: int, intermediates: str) -> Case:
    start = np.arange(size, dtype=np.float32) % 1000
    source, result = upload(start), upload(start)
    kept = [upload(start) for _ in range(7)]

    def run() -> None:
        if intermediates == "released":
            buffers = [cl.Buffer(context, 0, start.nbytes) for _ in range(7)]
        else:
            buffers = kept if intermediates == "kept" else 7 * [result]
        for to, origin in zip(buffers + [result], [source] + buffers):
            kernels["step"](queue, (size,), None, to, origin, np.float32(2), np.int32(size))
    return run, lambda: bool(np.array_equal(download(result), 256 * start + 255))


def expression(size: int) -> Case:
    x, y = (cl.array.to_device(queue, np.arange(size, dtype=np.float32) % k) for k in (7, 11))
    a, b, c = np.float32(3), np.float32(2), np.float32(5)
    results = [x]

    def run() -> None:
        results[0] = (a * x + b) * y - c
    return run, lambda: bool(np.array_equal(results[0].get(), (a * x.get() + b) * y.get() - c))


def solver(size: int) -> Case:
    """Ten iterations of conjugate gradients on a tridiagonal system, with the scalars on the host."""
    right = np.sin(np.arange(size, dtype=np.float32))
    x, r, p, q = (upload(right) for _ in range(4))
    parts = upload(right[:size // 64])

    def launch(name: str, *arguments: Any) -> None:
        kernels[name](queue, (size,), (64,), *(np.float32(a) if isinstance(a, float) else a for a in arguments))

    def dot(a: Any, b: Any) -> float:
        launch("dot_parts", parts, a, b)
        return float(download(parts).sum())

    def run() -> None:
        cl.enqueue_fill_buffer(queue, x, np.float32(0), 0, right.nbytes)
        cl.enqueue_copy(queue, r, right)
        cl.enqueue_copy(queue, p, r)
        norm = dot(r, r)
        for _ in range(10):
            launch("apply", q, p, np.int32(size))
            alpha = norm / dot(p, q)
            launch("axpby", x, p, alpha, 1.0)
            launch("axpby", r, q, -alpha, 1.0)
            previous, norm = norm, dot(r, r)
            launch("axpby", p, r, 1.0, norm / previous)
    return run, lambda: bool(np.allclose(np.convolve(download(x), [-1, 4, -1], "same"), right, atol=1e-4))


def image(size: int) -> Case:
    width = int(size ** 0.5)
    pixels = np.random.default_rng(1).integers(0, 256, (width, width, 4), np.uint8)
    source, result = upload(pixels), upload(pixels[..., 0].copy())

    def run() -> None:
        plain, blurred = (cl.Buffer(context, 0, 4 * width * width) for _ in range(2))
        for name, *buffers in (("grey", plain, source), ("contrast", plain), ("blur", blurred, plain),
                               ("sharpen", blurred, plain), ("quantise", result, blurred)):
            kernels[name](queue, (width, width), None, *buffers, np.int32(width))

    plain = (pixels @ [0.25, 0.5, 0.25, 0] - 128) * 1.5 + 128
    padded = np.pad(plain, ((0, 0), (1, 1)), "edge")
    expected = np.clip(1.5 * plain - 0.25 * (padded[:, :-2] + padded[:, 2:]), 0, 255).astype(np.uint8)
    return run, lambda: bool(np.array_equal(download(result, np.uint8), expected.ravel()))


CASES: dict[str, Callable[[int], Case]] = {
    "kept": lambda size: chain(size, "kept"), "overwritten": lambda size: chain(size, "overwritten"),
    "released": lambda size: chain(size, "released"), "expression": expression, "solver": solver, "image": image}


def main() -> int:
    run, is_right = CASES[sys.argv[1]](int(sys.argv[2]))
    times = []
    for _ in range(int(sys.argv[3])):
        start = time.perf_counter()
        run()
        queue.finish()
        times.append(time.perf_counter() - start)
    print(f"round_us {np.median(times[len(times) // 2:]) * 1e6:.1f}")
    return 0 if is_right() else 1


if __name__ == "__main__":
    sys.exit(main())
