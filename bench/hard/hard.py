#!/usr/bin/python3
"""Inputs and right answers for kernels.cl. Needs python3-pyopencl, and ../workloads in PYTHONPATH."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from harness import OUT, Launch, main
from numpy.random import Generator

f32, i32 = np.float32, np.int32


def row_moments(rng: Generator) -> Launch:
    samples = rng.random((500, 256), f32)
    return Launch((512,), (128,), [samples, np.zeros(500, f32), OUT, i32(500), i32(256)], (samples**2).sum(1))


def mix_channels(rng: Generator) -> Launch:
    tracks, gains = rng.random((24, 2048), f32), rng.random((6, 24), f32)
    return Launch((2048,), (256,), [tracks, gains, OUT, i32(2048), i32(24), i32(6)], (gains @ tracks).T.copy())


def smallest_label(rng: Generator) -> Launch:
    n = 16384
    first = np.concatenate([[0], np.cumsum(rng.integers(1, 12, n))]).astype(i32)
    neighbour, label = rng.integers(0, n, first[-1], i32), rng.permutation(n).astype(i32)
    least = np.minimum(label, np.minimum.reduceat(label[neighbour], first[:-1]))
    return Launch((n,), (256,), [first, neighbour, label, OUT], least)


def team_maximum(rng: Generator) -> Launch:
    rows = rng.normal(size=(1024, 150)).astype(f32)
    return Launch((1024 * 32,), (128,), [rows, OUT, i32(150), i32(32)], rows.max(1))


def advance(rng: Generator) -> Launch:
    bodies, dt = rng.random((8192, 12), f32), f32(0.1)
    out = bodies.copy()
    out[:, 3:6] += dt * (bodies[:, 6:9] * bodies[:, 9:10] - bodies[:, 11:12] * bodies[:, 3:6])
    out[:, :3] += dt * out[:, 3:6]
    out[:, 10] += dt
    return Launch((8192,), (128,), [bodies, OUT, dt], out)


def merge_by_x(rng: Generator) -> Launch:
    def by_x(points: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        return np.take_along_axis(points, points[:, :, :1].argsort(1, kind="stable"), 1)

    runs = by_x(rng.random((4096, 8, 4), f32))
    out = by_x(runs.reshape(2048, 16, 4))
    out[:, :, 1:3].sort(2)
    return Launch((2048,), (128,), [runs, OUT, i32(8)], out)


def edit_distance(rng: Generator) -> Launch:
    words = rng.integers(0, 4, (128, 2, 16), i32)
    cost = np.zeros((17, 17, 128), i32)
    cost[:, 0] = cost[0, :] = np.arange(17)[:, None]
    for r, c in np.ndindex(16, 16):
        cost[r + 1, c + 1] = np.minimum(cost[r, c] + (words[:, 0, r] != words[:, 1, c]),
                                        np.minimum(cost[r, c + 1], cost[r + 1, c]) + 1)
    return Launch((128 * 16,), (16,), [words, OUT], cost[16, 16])


def quantise(rng: Generator) -> Launch:
    x, edges = rng.random(32768, f32), np.sort(rng.random(16, f32))
    edges[0] = 0
    return Launch((x.size,), (256,), [x, edges, OUT], (edges.searchsorted(x, "right") - 1).astype(i32))


def far_field(rng: Generator) -> Launch:
    position, weight = rng.uniform(-20, 20, 96).astype(f32), rng.random(96, f32)
    field = np.exp(1j * np.outer(np.arange(1024) / 512 - 1, position)) @ weight
    return Launch((1024,), (256,), [position, weight, OUT, i32(96)], (abs(field) ** 2).astype(f32))


def gemm_4x4(rng: Generator) -> Launch:
    a, b = rng.random((2, 128, 128), f32)
    return Launch((32, 32), (8, 8), [a, b, OUT, i32(128)], a @ b)


def saturation(rng: Generator) -> Launch:
    pixels = rng.integers(0, 256, (131072, 3), np.uint8)
    return Launch((131072,), None, [pixels, OUT], pixels.max(1) - pixels.min(1))


HARD = [row_moments, mix_channels, smallest_label, team_maximum, advance, merge_by_x, edit_distance, quantise,
        far_field, gemm_4x4, saturation]

if __name__ == "__main__":
    sys.exit(main(Path(__file__).with_name("kernels.cl"), HARD))
