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
def program(source, options=""):
    """`source` is text, or the bytes of a binary."""
    parts = ([queue().device], [source]) if isinstance(source, bytes) else (source,)
    return cl.Program(queue().context, *parts).build(f"-cl-std=CL3.0 {options}")


def run(source, global_size, local_size, *arguments, name="test", offset=None, options=""):
    """Arrays among the arguments become buffers, one each however often passed, and are updated in place.
    Returns the first."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    arrays = {id(a): a for a in arguments if isinstance(a, np.ndarray)}
    buffers = {key: cl.Buffer(queue().context, flags, hostbuf=array) for key, array in arrays.items()}
    bound = [buffers.get(id(a), a) for a in arguments]
    cl.Kernel(program(source, options), name)(queue(), global_size, local_size, *bound, global_offset=offset).wait()
    for key, array in arrays.items():
        cl.enqueue_copy(queue(), array, buffers[key])
    return arguments[0]
