#!/usr/bin/python3
"""Fits the math library's polynomials, and prints coefficients.h. Needs python3-mpmath.

    lib/kernel/device/math/fit.py | clang-format-22 --assume-filename=lib/x.h > lib/kernel/device/math/coefficients.h
"""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Callable

mp: Any = import_module("mpmath").mp
mp.prec = 300

Real = Any
Function = Callable[[Real], Real]
PRECISION = {"float": 24, "double": 53}
REWEIGHTINGS = 12


@dataclass
class Fit:
    name: str
    meaning: str
    interval: tuple[float, float]
    target: Function
    weight: Function  # from an error in the polynomial to the relative error of the built-in
    terms: dict[str, int]


def nodes(interval: tuple[float, float], count: int) -> list[Real]:
    low, high = interval
    return [(low + high) / 2 + (high - low) / 2 * mp.cospi(mp.mpf(2 * i + 1) / (2 * count)) for i in range(count)]


def least_squares(columns: list[list[Real]], wanted: list[Real], weights: list[Real]) -> list[Real]:
    weighted = [[value * weight for value, weight in zip(column, weights)] for column in columns]
    normal = mp.matrix([[mp.fdot(a, b) for b in columns] for a in weighted])
    return list(mp.lu_solve(normal, mp.matrix([mp.fdot(a, wanted) for a in weighted])))


def residuals(columns: list[list[Real]], wanted: list[Real], solution: list[Real]) -> list[Real]:
    return [value - mp.fdot(row, solution) for row, value in zip(zip(*columns), wanted)]


def minimax(columns: list[list[Real]], wanted: list[Real], precision: int) -> tuple[list[Real], Real]:
    """Lawson's iteration. Coefficients are then rounded one at a time, so that the later ones make up for it."""
    weights = [mp.one] * len(wanted)
    for _ in range(REWEIGHTINGS):
        errors = residuals(columns, wanted, least_squares(columns, wanted, weights))
        largest = max(abs(error) for error in errors)
        weights = [weight * abs(error) / largest for weight, error in zip(weights, errors)]
    rounded: list[Real] = []
    for index, column in enumerate(columns):
        exact = least_squares(columns[index:], wanted, weights)[0]
        with mp.workprec(precision):
            rounded.append(+exact)
        wanted = residuals([column], wanted, rounded[-1:])
    return rounded, max(abs(error) for error in wanted)


def literal(value: Real, kind: str) -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}{'f' if kind == 'float' else ''}"


def print_polynomial(name: str, kind: str, coefficients: list[Real], error: Real) -> None:
    values = ", ".join(literal(value, kind) for value in coefficients)
    print(f"inline {kind} {name}({kind} x) {{ // relative error 2^{float(mp.log(error, 2)):.1f}")
    print(f"  return polynomial(x, {values});\n}}")


def print_fit(fit: Fit) -> None:
    print(f"\n/// {fit.meaning}, for x in [{fit.interval[0]:g}, {fit.interval[1]:g}]")
    for kind, terms in fit.terms.items():
        points = nodes(fit.interval, 4 * terms + 40)
        weights = [fit.weight(x) for x in points]
        columns = [[w * x**power for x, w in zip(points, weights)] for power in range(terms)]
        wanted = [w * fit.target(x) for x, w in zip(points, weights)]
        print_polynomial(fit.name, kind, *minimax(columns, wanted, PRECISION[kind]))


def print_erf_ratio(numerator_terms: int, denominator_terms: int) -> None:
    """Fits P - target * Q to zero, weighted by the Q of the round before."""
    points = nodes((0, 3.7**2), 80)
    targets = [mp.erf(mp.sqrt(x)) / mp.sqrt(x) for x in points]
    denominator = [mp.one]
    for _ in range(5):
        scales = [1 / mp.polyval(denominator[::-1], x) for x in points]
        columns = [[s * x**power / t for x, s, t in zip(points, scales, targets)] for power in range(numerator_terms)]
        columns += [[-s * x**power for x, s in zip(points, scales)] for power in range(1, denominator_terms)]
        solution, error = minimax(columns, scales, PRECISION["float"])
        denominator = [mp.one] + solution[numerator_terms:]
    print("\n/// Their ratio is erf(r) / r, for x = r^2 and r up to 3.7")
    print_polynomial("erf_numerator", "float", solution[:numerator_terms], error)
    print_polynomial("erf_denominator", "float", denominator, error)


def exponential(name: str, base: str, log_base: Real, terms: dict[str, int]) -> Fit:
    reach = float(0.3467 / log_base)
    return Fit(name, f"({base}^x - 1) / x", (-reach, reach), lambda x: mp.expm1(x * log_base) / x,
               lambda x: x / mp.exp(x * log_base), terms)


def odd_tail(name: str, function: Function, reach: float, terms: dict[str, int]) -> Fit:
    def ratio(x: Real) -> Real:
        return function(mp.sqrt(x)) / mp.sqrt(x)

    return Fit(f"{name}_tail", f"({name}(r) - r) / r^3 with x = r^2", (0, reach**2), lambda x: (ratio(x) - 1) / x,
               lambda x: x / ratio(x), terms)


def even_tail(name: str, function: Function, reach: float, terms: dict[str, int]) -> Fit:
    return Fit(f"{name}_tail", f"({name}(r) - 1) / r^2 with x = r^2", (0, reach**2),
               lambda x: (function(mp.sqrt(x)) - 1) / x, lambda x: x / function(mp.sqrt(x)), terms)


def scaled_erfc(t: Real) -> Real:
    a = 3 * (1 + t) / (1 - t)
    return mp.erfc(a) * mp.exp(a * a) * (a + 3)


def both(single: int, double: int) -> dict[str, int]:
    return {"float": single, "double": double}


FITS = [
    exponential("exp_slope", "e", mp.one, both(5, 11)),
    exponential("exp2_slope", "2", mp.ln2, both(5, 11)),
    exponential("exp10_slope", "10", mp.ln10, both(6, 11)),
    Fit("expm1_tail", "(e^x - 1 - x) / x^2", (-0.3467, 0.3467), lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x * x / mp.expm1(x), both(5, 11)),
    odd_tail("sinh", mp.sinh, 0.3467, both(2, 5)),
    even_tail("cosh", mp.cosh, 0.3467, both(3, 5)),
    Fit("log1p_tail", "(log(1 + x) - x) / x^2", (-0.293, 0.4143), lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x * x / mp.log1p(x), {"float": 8}),
    odd_tail("atanh", mp.atanh, 0.1716, {"double": 7}),
    Fit("atanh_second_tail", "(atanh(r) - r - r^3 / 3) / r^5 with x = r^2", (0, 0.1716**2),
        lambda x: (mp.atanh(mp.sqrt(x)) / mp.sqrt(x) - 1 - x / 3) / x**2, lambda x: x * x, both(3, 7)),
    odd_tail("sin", mp.sin, 0.8, both(3, 6)),
    even_tail("cos", mp.cos, 0.8, both(3, 6)),
    odd_tail("tan", mp.tan, 0.8, both(6, 14)),
    odd_tail("asin", mp.asin, 0.5, both(5, 12)),
    odd_tail("atan", mp.atan, 1, both(8, 19)),
    Fit("erf_ratio", "erf(r) / r with x = r^2", (0, 1), lambda x: mp.erf(mp.sqrt(x)) / mp.sqrt(x),
        lambda x: mp.one, {"double": 12}),
    Fit("scaled_erfc", "erfc(a) e^(a^2) (a + 3) with x = (a - 3) / (a + 3)", (-1, 0.81), scaled_erfc,
        lambda t: 1 / scaled_erfc(t), both(10, 23)),
    # Shorter ones, for the native_ and half_ functions.
    Fit("short_log2_slope", "log2(1 + x) / x", (-0.293, 0.4143), lambda x: mp.log1p(x) / mp.ln2 / x,
        lambda x: x * mp.ln2 / mp.log1p(x), {"float": 7}),
    replace(odd_tail("sin", mp.sin, 1.6, {"float": 4}), name="half_turn_sin_tail"),
]


def main() -> None:
    print('// Printed by fit.py.\n#pragma once\n\n#include "primitives.h"\n\nnamespace math {')
    for fit in FITS:
        print_fit(fit)
    print_erf_ratio(5, 6)
    fraction = two_over_pi_bits(19 * 64)
    words = ", ".join(f"0x{fraction >> shift & 2**64 - 1:016x}" for shift in range(19 * 64, -1, -64))
    print("\n/// 2 / pi in binary. The point follows the first word.")
    print(f"static const CONSTANT ulong two_over_pi[] = {{{words}}};\n\n}} // namespace math")


def two_over_pi_bits(count: int) -> int:
    with mp.workprec(count + 64):
        return int(mp.ldexp(2 / mp.pi, count))


if __name__ == "__main__":
    main()
