"""Builds and runs kernels on the first device."""

import functools
import warnings

import numpy as np
import pyopencl as cl

warnings.simplefilter("ignore", cl.CompilerWarning)


@functools.cache
def queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


@functools.cache
def program(source, options="-cl-std=CL3.0"):
    return cl.Program(queue().context, source).build(options)


def run(source, global_size, local_size, *arguments, name="test", offset=None):
    """Arrays among the arguments become buffers, and are updated in place. Returns the first."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    bound = [cl.Buffer(queue().context, flags, hostbuf=a) if isinstance(a, np.ndarray) else a for a in arguments]
    cl.Kernel(program(source), name)(queue(), global_size, local_size, *bound, global_offset=offset).wait()
    for array, buffer in zip(arguments, bound):
        if isinstance(array, np.ndarray):
            cl.enqueue_copy(queue(), array, buffer)
    return arguments[0]
