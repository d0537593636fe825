"""Image formats and samplers, on the device."""

import itertools
import unittest

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from expressions import build, context, queue, random

ORDER, TYPE, ADDRESSING = cl.channel_order, cl.channel_type, cl.addressing_mode
ARGB = 0x10B7  # PyOpenCL has no name for it
CHANNELS = {ORDER.R: [0], ORDER.A: [3], ORDER.RG: [0, 1], ORDER.RGBA: [0, 1, 2, 3], ORDER.BGRA: [2, 1, 0, 3],
            ARGB: [3, 0, 1, 2]}
# The type in memory, the suffix of read_image, and what stands for 1.
STORAGE = {TYPE.SNORM_INT8: (np.int8, "f", 127), TYPE.SNORM_INT16: (np.int16, "f", 32767),
           TYPE.UNORM_INT8: (np.uint8, "f", 255), TYPE.UNORM_INT16: (np.uint16, "f", 65535),
           TYPE.HALF_FLOAT: (np.float16, "f", 1), TYPE.FLOAT: (np.float32, "f", 1),
           TYPE.SIGNED_INT8: (np.int8, "i", 1), TYPE.SIGNED_INT16: (np.int16, "i", 1),
           TYPE.SIGNED_INT32: (np.int32, "i", 1), TYPE.UNSIGNED_INT8: (np.uint8, "ui", 1),
           TYPE.UNSIGNED_INT16: (np.uint16, "ui", 1), TYPE.UNSIGNED_INT32: (np.uint32, "ui", 1)}
COLORS = {"f": ("float4", np.float32), "i": ("int4", np.int32), "ui": ("uint4", np.uint32)}


def image_of(pixels, image_format, is_array=False):
    return cl.Image(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, image_format,
                    shape=pixels.shape[-2::-1], hostbuf=pixels, is_array=is_array)


def taps(coordinate, size, addressing, linear):
    """The indices and weights along one axis, for a normalised coordinate. Index `size` is the border."""
    u = coordinate * size - 0.5 * linear
    low, weight = int(np.floor(u)), u - np.floor(u)
    for index, share in [(low, 1 - weight), (low + 1, weight)] if linear else [(low, 1)]:
        mirrored = min(index % (2 * size), (-1 - index) % (2 * size))
        yield {ADDRESSING.CLAMP_TO_EDGE: np.clip(index, 0, size - 1), ADDRESSING.REPEAT: index % size,
               ADDRESSING.CLAMP: index if 0 <= index < size else size,
               ADDRESSING.MIRRORED_REPEAT: mirrored}[addressing], share


def sampled(pixels, position, addressing, linear):
    bordered = np.pad(pixels, [(0, 1)] * len(position) + [(0, 0)])
    axes = [taps(coordinate, size, addressing, linear) for coordinate, size in zip(position[::-1], pixels.shape)]
    return sum(bordered[tuple(index for index, _ in corner)] * np.prod([share for _, share in corner])
               for corner in itertools.product(*axes))


class Images(unittest.TestCase):
    def test_every_format_is_written_and_read_back(self):
        program = build("".join(f"""
            kernel void round_trip_{suffix}(read_write image2d_t image, global {color} *colors) {{
              int2 at = (int2)(get_global_id(0), get_global_id(1));
              write_image{suffix}(image, at, colors[at.y * get_image_width(image) + at.x]);
              atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
              colors[at.y * get_image_width(image) + at.x] = read_image{suffix}(image, at);
            }}""" for suffix, (color, _) in COLORS.items()))
        formats = cl.get_supported_image_formats(context, cl.mem_flags.READ_WRITE, cl.mem_object_type.IMAGE2D)
        self.assertGreaterEqual(len(formats), 56)
        for image_format in formats:
            stored_type, suffix, one = STORAGE[image_format.channel_data_type]
            channels = CHANNELS[image_format.channel_order]
            colors = random.uniform(-1.5, 1.5, (3, 5, 4)) if suffix == "f" else 2**random.uniform(0, 20, (3, 5, 4))
            colors = (colors * (random.choice([-1, 1], colors.shape) if suffix == "i" else 1)).astype(COLORS[suffix][1])
            stored = colors[..., channels] * colors.dtype.type(one)
            if np.issubdtype(stored_type, np.integer):
                stored = np.clip(np.rint(stored), np.iinfo(stored_type).min, np.iinfo(stored_type).max)
            stored = stored.astype(stored_type, order="C")
            wanted = np.tile([0.0, 0, 0, 1], (3, 5, 1))
            wanted[..., channels] = stored if one == 1 else np.maximum(stored / one, -1)

            pixels, on_device = np.zeros_like(stored), arrays.to_device(queue, colors)
            image = image_of(pixels, image_format)
            getattr(program, f"round_trip_{suffix}")(queue, (5, 3), None, image, on_device.data)
            cl.enqueue_copy(queue, pixels, image, origin=(0, 0), region=(5, 3))
            np.testing.assert_array_equal(pixels, stored, str(image_format))
            np.testing.assert_allclose(on_device.get(), wanted, rtol=2e-7, err_msg=str(image_format))

    def test_addressing_and_filtering(self):
        kinds = {"image1d_t": (1, "x", False), "image2d_t": (2, "xy", False), "image3d_t": (3, "xyzw", False),
                 "image2d_array_t": (2, "xyzw", True)}
        for kind, (dimensions, lanes, is_array) in kinds.items():
            kernel = build(f"""
                kernel void sample(read_only {kind} image, sampler_t sampler, global float4 *at) {{
                  at[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].{lanes});
                }}""").sample
            pixels = random.random((3, 4, 5)[3 - dimensions - is_array:] + (4,), np.float32)
            image = image_of(pixels, cl.ImageFormat(ORDER.RGBA, TYPE.FLOAT), is_array)
            # Exact in binary, and never on a pixel's edge.
            positions = ((2 * random.integers(-100, 200, (16, 4)) + 1) / 128).astype(np.float32)
            modes = ADDRESSING.CLAMP_TO_EDGE, ADDRESSING.CLAMP, ADDRESSING.REPEAT, ADDRESSING.MIRRORED_REPEAT
            for addressing, linear in itertools.product(modes, (False, True)):
                filtering = cl.filter_mode.LINEAR if linear else cl.filter_mode.NEAREST
                sampler = cl.Sampler(context, True, addressing, filtering)
                on_device = arrays.to_device(queue, positions)
                kernel(queue, (len(positions),), None, image, sampler, on_device.data)
                wanted = [sampled(pixels[np.clip(round(at[dimensions]), 0, len(pixels) - 1)] if is_array else pixels,
                                  at[:dimensions], addressing, linear) for at in positions]
                np.testing.assert_allclose(on_device.get(), wanted, atol=1e-5, err_msg=f"{kind} {addressing} {linear}")


if __name__ == "__main__":
    unittest.main()
