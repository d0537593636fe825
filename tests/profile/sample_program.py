"""The program whose profile the first release wrote to version_1.json, with RVX_FUSION=off."""

import numpy as np
import pyopencl as cl

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1024, np.int32))
for source in ("kernel void update(global int *p) { p[get_global_id(0)] += 1; }",
               "kernel void update(global int *p) { p[get_global_id(0)] *= 3; }",
               "kernel void clear(global int *p) { p[get_global_id(0)] = 0; }"):
    cl.Program(queue.context, source).build().all_kernels()[0](queue, (1024,), (256,), buffer)
queue.finish()
