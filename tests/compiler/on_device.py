"""Builds and launches small programs on the first device."""

import warnings

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def run(kernel, size, *arguments, local_size=None):
    """Launches one work-group unless a local size is given, and updates the arrays among the arguments."""
    flags = cl.mem_flags.COPY_HOST_PTR
    passed = [cl.Buffer(context, flags, hostbuf=a) if isinstance(a, np.ndarray) else a for a in arguments]
    kernel(queue, size, local_size or size, *passed)
    for argument, buffer in zip(arguments, passed):
        if isinstance(argument, np.ndarray):
            cl.enqueue_copy(queue, argument, buffer)
    return arguments[0]


def from_source(source, options=""):
    return cl.Program(context, source).build(options)


def from_binary(binary):
    return cl.Program(context, context.devices, [binary]).build()


def from_units(*units):
    """Links units that are each given as a source and its options."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyOpenCL regrets that it cannot cache them
        objects = [cl.Program(context, source).compile(options.split()) for source, options in units]
    return cl.link_program(context, objects)
