#!/usr/bin/python3
"""Inputs and right answers for kernels.cl. Needs python3-pyopencl, and ../workloads in PYTHONPATH."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
from harness import OUT, Launch, main
from numpy.random import Generator

f32, f64, i32, u8, u32 = np.float32, np.float64, np.int32, np.uint8, np.uint32
AROUND = list(itertools.product(range(3), repeat=2))


def blur_clamped(rng: Generator) -> Launch:
    image = rng.integers(0, 256, (128, 512), u8)
    padded = np.pad(image, 1, "edge").astype(i32)
    total = np.sum([padded[r:r + 128, c:c + 512] for r, c in AROUND], 0)
    return Launch((512, 128), (32, 8), [image, OUT, i32(512), i32(128)], (total // 9).astype(u8))


def sobel(rng: Generator) -> Launch:
    image = rng.random((120, 640), f32)
    across, down = image[:, 2:] - image[:, :-2], image[2:] - image[:-2]
    out = np.hypot(across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:])
    return Launch((640, 120), None, [image, OUT, u32(640), u32(120)], np.pad(out, 1))


def heat_3d(rng: Generator) -> Launch:
    grid = rng.random((50, 50, 50))
    around = np.sum([np.roll(grid, step, axis) for step in (1, -1) for axis in range(3)], 0)
    return Launch((48, 48, 48), None, [grid, OUT, i32(48)], (0.4 * grid + 0.1 * around)[1:-1, 1:-1, 1:-1].copy())


def life(rng: Generator) -> Launch:
    grid = rng.integers(0, 2, (256, 256), u8)
    alive = np.sum([np.roll(grid, (r - 1, c - 1), (0, 1)) for r, c in AROUND], 0) - grid
    return Launch((256, 256), (16, 16), [grid, OUT, i32(256)], ((alive == 3) | ((alive == 2) & (grid == 1))).astype(u8))


def scan(rng: Generator) -> Launch:
    values = rng.integers(0, 100, (128, 256), i32)
    return Launch((values.size,), (256,), [values, OUT, cl.LocalMemory(1024)], values.cumsum(1, i32))


def bitonic(rng: Generator) -> Launch:
    keys = rng.integers(0, 1 << 32, (32, 256), u32)
    return Launch((keys.size,), (256,), [keys, OUT], np.sort(keys))


def to_gray(rng: Generator) -> Launch:
    pixels = rng.integers(0, 256, (1 << 17, 4), u8)
    return Launch((len(pixels),), None, [pixels, OUT], (pixels[:, :3] @ [77, 150, 29] // 256).astype(u8))


def rgb_to_gray(rng: Generator) -> Launch:
    pixels = rng.integers(0, 256, (100_000, 3), u8)
    return Launch((100_096,), (256,), [pixels, OUT, i32(len(pixels))], (pixels @ [77, 150, 29] // 256).astype(u8))


def triad4(rng: Generator) -> Launch:
    a, b = rng.random((2, 50_000, 4), f32)
    return Launch((50_176,), (256,), [a, b, OUT, f32(0.5), u32(50_000)], np.maximum(a + b / 2, f32(0.5)))


def daxpy(rng: Generator) -> Launch:
    x, y = rng.random((2, 100_001))
    return Launch((4096,), (128,), [x, i32(1), y, i32(1), OUT, f64(3), i32(x.size)], 3 * x + y)


def dot_product(rng: Generator) -> Launch:
    a, b = rng.random((2, 32, 32, 128), f32)
    return Launch((4096,), (128,), [a, b, OUT, u32(a.size)], (a * b).sum((0, 2)))


def kmeans(rng: Generator) -> Launch:
    features, centres = rng.integers(0, 99, (12, 5000)).astype(f32), rng.integers(0, 99, (8, 12)).astype(f32)
    nearest = ((features[None] - centres[..., None]) ** 2).sum(1).argmin(0).astype(i32)
    return Launch((5120,), (256,), [features, centres, OUT, i32(5000), i32(8), i32(12)], nearest)


def particles(rng: Generator) -> Launch:
    state = (rng.integers(-64, 64, (1 << 15, 5)) / 16).astype(f32)
    x, y, vx, vy, mass = state.T
    vy = vy - mass / 4
    y = y + vy / 4
    out = np.stack([x + vx / 4, abs(y), vx, np.where(y < 0, -vy / 2, vy), mass], 1)
    return Launch((len(state),), None, [state, OUT, f32(0.25)], out)


def row_sums(rng: Generator) -> Launch:
    values = rng.integers(0, 1000, (512, 400), i32)
    return Launch((512,), None, [values, OUT, i32(400)], values.sum(1, i32))


def gemv(rng: Generator) -> Launch:
    matrix, x = rng.random((512, 300), f32), rng.random(300, f32)
    return Launch((512,), (64,), [matrix, x, OUT, u32(300)], matrix @ x)


def gemm_guarded(rng: Generator) -> Launch:
    a, b = rng.random((100, 64), f32), rng.random((64, 120), f32)
    return Launch((112, 128), (16, 16), [a, b, OUT, u32(100), u32(120), u32(64)], a @ b)


def bias_relu(rng: Generator) -> Launch:
    values, bias = rng.standard_normal((4, 16, 56 * 56), f32), rng.random(16, f32)
    return Launch((values.size,), None, [values, bias, OUT, i32(56 * 56), i32(16)],
                  np.maximum(values + bias[:, None], f32(0)))


def max_pool(rng: Generator) -> Launch:
    image = rng.random((128, 2, 256, 2), f32)
    return Launch((256, 128), None, [image, OUT, i32(256)], image.max((1, 3)))


def softmax(rng: Generator) -> Launch:
    scores = rng.standard_normal((10, 4096), f32)
    return Launch((4096,), None, [scores, OUT, i32(10)], np.exp(scores) / np.exp(scores).sum(0))


def waves(rng: Generator) -> Launch:
    x = 3 * rng.random(1 << 14, f32)
    return Launch((x.size,), None, [x, OUT], np.sin(9 * x) * np.cos(x) + np.tanh(x) + x ** f32(1.5))


def fft_pass(rng: Generator) -> Launch:
    values = rng.random((2, 64, 256, 2), f32)
    a, b = values.view(np.complex64)[..., 0]
    b = b * np.exp(-1j * np.pi * np.arange(256) / 256).astype(np.complex64)
    return Launch((a.size,), (128,), [values, OUT, u32(256)], np.stack([a + b, a - b], 1).view(f32))


def binary_search(rng: Generator) -> Launch:
    ordered, keys = np.sort(rng.integers(0, 1 << 20, 10_000, i32)), rng.integers(0, 1 << 20, 1 << 14, i32)
    return Launch((keys.size,), None, [ordered, keys, OUT, i32(ordered.size)], ordered.searchsorted(keys).astype(i32))


def collatz(_: Generator) -> Launch:
    n, steps = np.arange(1, 4097), np.zeros(4096, u32)
    while (going := n != 1).any():
        n[:] = np.where(going, np.where(n % 2, 3 * n + 1, n // 2), n)
        steps += going
    return Launch((4096,), None, [OUT], steps)


def running_median(rng: Generator) -> Launch:
    values = rng.random(8192 + 8, f32)
    return Launch((8192,), None, [values, OUT, i32(9)], np.median([values[k:k + 8192] for k in range(9)], 0))


def largest(rng: Generator) -> Launch:
    values = rng.integers(0, 1 << 30, 1 << 17, i32)
    return Launch((values.size,), None, [values, OUT, i32(1 << 29)], values[values < 1 << 29].max(keepdims=True))


def monte_carlo(_: Generator) -> Launch:
    state, hits = np.arange(4096, dtype=u32) * u32(2654435761) + u32(1), np.zeros(4096, u32)
    for _sample in range(32):
        state ^= state << u32(13)
        state ^= state >> u32(17)
        state ^= state << u32(5)
        hits += (state & 1023) ** 2 + (state >> 22) ** 2 < 1 << 20
    return Launch((4096,), None, [OUT, i32(32)], hits)


def checksum(rng: Generator) -> Launch:
    data, table = rng.integers(0, 256, (32, 4096), u8), rng.integers(0, 1 << 32, 256, u32)
    total = np.full(4096, 0xFFFFFFFF, u32)
    for row in data:
        total = table[(total ^ row) & 255] ^ (total >> 8)
    return Launch((4096,), None, [data, table, OUT, i32(32)], total)


def transpose_tiled(rng: Generator) -> Launch:
    matrix = rng.random((256, 256), f32)
    return Launch((256, 256), (16, 16), [matrix, OUT, i32(256)], matrix.T.copy())


def brighten_8x8(rng: Generator) -> Launch:
    image = rng.random((250, 300), f32)
    return Launch((304, 256), (8, 8), [image, OUT, i32(300), i32(250)], np.clip(image * f32(1.5) + f32(0.1), 0, 1))


def four_each(rng: Generator) -> Launch:
    values = rng.random(1 << 17, f32)
    return Launch((values.size // 4,), None, [values, OUT, f32(3)], 3 * values)


def breadth_first(rng: Generator) -> Launch:
    nodes = 1 << 15
    degrees = rng.integers(1, 16, nodes)
    start = np.concatenate([np.zeros(1, i32), degrees.cumsum(dtype=i32)])
    edges, frontier, visited = rng.integers(0, nodes, start[-1], i32), rng.random(nodes) < 0.05, rng.random(nodes) < 0.3
    reached = np.zeros(nodes, bool)
    reached[edges[frontier.repeat(degrees)]] = True
    return Launch((nodes,), (256,), [start, edges, frontier, visited, OUT], (reached & ~visited).astype(u8))


def rms_norm(rng: Generator) -> Launch:
    rows = rng.random((64, 1000), f32)
    scaled = rows / np.sqrt((rows * rows).mean(1, keepdims=True))
    return Launch((64 * 128,), (128,), [rows, OUT, i32(1000), cl.LocalMemory(512)], scaled)


def trial_division(_rng: Generator) -> Launch:
    is_prime = np.ones((1 << 15) + 2, i32)
    for divisor in range(2, 182):
        is_prime[divisor * divisor::divisor] = 0
    return Launch((1 << 15,), None, [OUT], is_prime[2:])


def some_each(rng: Generator) -> Launch:
    values = rng.random(1 << 16, f32)
    return Launch((values.size // 16,), None, [values, OUT, i32(16)], 2 * values + 1)


def many_each(rng: Generator) -> Launch:
    values = rng.random(1 << 16, f32)
    return Launch((values.size // 32,), None, [values, OUT], 2 * values + 1)


def gemm_blocked(rng: Generator) -> Launch:
    a, b = rng.random((2, 128, 128), f32)
    return Launch((128, 16), (32, 4), [a, b, OUT, i32(128)], a @ b)


def block_transform(rng: Generator) -> Launch:
    image, basis = rng.random((128, 16, 8), f32), rng.random((8, 8), f32)
    return Launch((128, 128), (8, 8), [image, basis, OUT, i32(128)], image @ basis.T)


def dot4(rng: Generator) -> Launch:
    a, b = rng.random((2, 1 << 15, 4), f32)
    return Launch((len(a),), None, [a, b, OUT], (a * b).sum(1))


SHAPES = [blur_clamped, sobel, heat_3d, life, scan, bitonic, to_gray, rgb_to_gray, triad4, daxpy, dot_product, kmeans,
          particles, row_sums, gemv, gemm_guarded, bias_relu, max_pool, softmax, waves, fft_pass, binary_search,
          collatz, running_median, largest, monte_carlo, checksum, transpose_tiled, brighten_8x8, four_each,
          breadth_first, rms_norm, trial_division, some_each, many_each, gemm_blocked, block_transform, dot4]

if __name__ == "__main__":
    sys.exit(main(Path(__file__).with_name("kernels.cl"), SHAPES))
