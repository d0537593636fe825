"""Chains of integer operations on an id, in every width, which cross the limits of their types within a chunk."""

from expressions import BITS, COMPARISONS, EDGES
from inputs import INPUT_SIZE


def operand(kernel):
    rng, power = kernel.rng, 1 << kernel.rng.randrange(12)
    return rng.choice([kernel.make.uniform(), kernel.make.uniform(), "edge", "edge64", "settings.low", "settings.rows[2]",
                       f"{rng.choice(EDGES)}u", f"{rng.choice(EDGES)}u - 20", f"{power}", f"-{power}", f"{power - 1}",
                       f"u0 * {power}", "settings.rows[3] << 6"])


def step(kernel, value, kind):
    """Arithmetic that could overflow is unsigned, and the optimiser adds the wrap flags that it can prove."""
    rng, work = kernel.rng, "ulong" if BITS[kind] == 64 else "uint"
    value, other = f"({kind}){value}", f"({kind})({operand(kernel)})"
    factor = rng.choice(["2", "3", "4", "-1", "-2", "64", "one", "u0", "(u1 << 26)", "65537"])
    amount = rng.choice([str(rng.randrange(8)), str(rng.randrange(BITS[kind])), "(u0 & 7)"])
    return f"({kind})(" + rng.choice([
        *[f"({work}){value} + {other}"] * 4, f"({work}){value} - {other}", f"{other} - ({work}){value}",
        *[f"({work}){value} * ({work}){factor}"] * 2, f"({work}){value} << {amount}", f"{value} >> {amount}",
        f"{value} & {other}", f"{value} {rng.choice('|^')} {other}", f"{rng.choice(['min', 'max'])}({value}, {other})",
        f"{value} {rng.choice('/%')} {rng.choice(['width', '100', '256', '1000'])}", f"u1 & 1 ? {value} : {other}",
        f"{value} < {other} ? ({work}){value} + 64 : {value}", f"({work}){value} + {rng.choice(['lx', 'y', 'ID'])}",
    ]) + ")"


def chain(kernel):
    """An expression of `ID`."""
    value, kind = "ID", "int"
    for _ in range(kernel.rng.randint(1, 4)):
        kind = kernel.rng.choice([kind, kind, kernel.rng.choice(list(BITS))])
        value = step(kernel, value, kind)
    return value


def affine_use(kernel):
    """To be in range at all, a chain is measured from its own value for some id, or compared with it."""
    rng, value = kernel.rng, chain(kernel)
    own = value.replace("ID", rng.choice(["x", "lx", "lid", "item", "get_global_id(0)", "(x - u1)"]))
    fixed = value.replace("ID", rng.choice(["u0", "u1"]))
    test, middle = f"{own} {rng.choice(COMPARISONS)} {fixed}", INPUT_SIZE // 2
    kind = rng.choice(["int", "long"])
    distance = f"({kind})((u{kind}){own} - (u{kind}){fixed})"
    return rng.choice([
        f"v0 = v0 * 3 + words[{own} & {INPUT_SIZE - 1}];", f"if ({test}) v0 = v0 * 3 + words[x];",
        f"v0 = v0 * 3 + words[{test} ? x : u0];", f"if ((ulong){own} < {INPUT_SIZE}) v0 += words[{own}];",
        f"{{ {kind} at = {distance}; if (at > -{middle} && at < {middle}) v0 += (words + {middle})[at]; }}",
        f"{{ ulong wide = {own}; v0 = v0 * 3 + wide + (wide >> 32); }}",
        f"v0 += (words + 300)[({rng.choice(['char', 'uchar'])}){own} + u0];",
    ])


STATEMENTS = {"affine": [affine_use]}
