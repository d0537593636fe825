#!/usr/bin/python3
"""OpenCV's transparent API: the same calls on a UMat, which uses the device, and on an array, which does not.

Usage: opencv_calls.py calls
       opencv_calls.py chain WIDTH HEIGHT ROUNDS
"""

import sys
from typing import Any, Callable

import cv2
import numpy as np

from applications import expect_close, picture

# 128 x 96 bytes are whole pages, so the byte that pyrUp reads past the end lies on the next one.
COLOUR = picture(128, 96)
GREY = np.ascontiguousarray(COLOUR[..., 1])
# For each: the input, the call, and by how much the device's result may differ.
CALLS: dict[str, tuple[Any, Callable[[Any], Any], float]] = {
    "cvtColor": (COLOUR, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), 1),
    "GaussianBlur": (GREY, lambda image: cv2.GaussianBlur(image, (5, 5), 1.2), 1),
    "Sobel": (GREY, lambda image: cv2.Sobel(image, cv2.CV_32F, 1, 0), 0.01),
    "resize": (COLOUR, lambda image: cv2.resize(image, (80, 60)), 1),
    "pyrDown": (GREY, cv2.pyrDown, 1),
    "pyrUp": (GREY, cv2.pyrUp, 1),
    "erode": (GREY, lambda image: cv2.erode(image, np.ones((3, 3), np.uint8)), 0),
    "medianBlur": (GREY, lambda image: cv2.medianBlur(image, 3), 0),
    "equalizeHist": (GREY, cv2.equalizeHist, 1),
    "integral": (GREY, cv2.integral, 0),
    "transpose": (GREY, cv2.transpose, 0),
}


def chain(a: Any, b: Any) -> Any:
    """Six element-wise calls, each of which makes a new image."""
    total = cv2.add(a, b)
    product = cv2.multiply(total, a)
    difference = cv2.absdiff(product, b)
    blend = cv2.addWeighted(difference, 0.25, total, 0.5, 1)
    return cv2.threshold(cv2.max(blend, b), 2, 0, cv2.THRESH_TRUNC)[1]


def run_chain(width: int, height: int, rounds: int) -> None:
    a, b = np.random.default_rng(1).random((2, height, width), np.float32)
    expected, inputs = chain(a, b), (cv2.UMat(a), cv2.UMat(b))
    for _ in range(rounds):
        expect_close("the chain", chain(*inputs).get(), expected, 1e-5)


def main() -> None:
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV has found no device")
    if sys.argv[1] == "chain":
        run_chain(*map(int, sys.argv[2:]))
        return
    for name, (image, call, tolerance) in CALLS.items():
        expect_close(name, call(cv2.UMat(image)).get(), call(image), tolerance)
    run_chain(128, 96, 10)


if __name__ == "__main__":
    main()
