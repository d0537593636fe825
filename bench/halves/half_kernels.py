"""Launches three kernels with floats and with halves, and checks their results."""

from typing import Any

import numpy as np
import pyopencl as cl

SIDE = 128
BODIES = {
    "product": "float s = 0; for (int k = 0; k < SIDE; ++k) s += (float)(a[y * SIDE + k] * b[k * SIDE + x]); *out = s;",
    "axpy": "*out = a[y * SIDE + x] * (T)0.25f + b[y * SIDE + x];",
    "exp": "*out = exp(a[y * SIDE + x]);",
}


def expected(name: str, a: Any, b: Any) -> Any:
    if name == "product":
        return (a[:, :, None] * b[None]).sum(axis=1, dtype=np.float32)
    return a / 4 + b if name == "axpy" else np.exp(a.astype(np.float32))


def main() -> None:
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    for kind, dtype in ("float", "f4"), ("half", "f2"):
        a, b = np.random.default_rng(1).uniform(0, 2, (2, SIDE, SIDE)).astype(dtype)
        buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in (a, a, b)]
        for name, body in BODIES.items():
            source = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
                kernel void {name}_{kind}(global T *out, global const T *a, global const T *b) {{
                  int x = get_global_id(0), y = get_global_id(1); out += y * SIDE + x; {body} }}"""
            kernel = cl.Program(queue.context, source).build(f"-DT={kind} -DSIDE={SIDE}").all_kernels()[0]
            kernel(queue, (SIDE, SIDE), (32, 1), *buffers)
            out = np.empty_like(a)
            cl.enqueue_copy(queue, out, buffers[0])
            np.testing.assert_allclose(out, expected(name, a, b), rtol=1e-3)


if __name__ == "__main__":
    main()
