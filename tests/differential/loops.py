"""Whole loops of the kinds that a transform looks for: narrow counters, unit-stride loops, and shared rows."""

from expressions import BITS
from inputs import INPUT_SIZE, NEAR_LIMITS, ROW_ENDS, ROW_STARTS

MASK = INPUT_SIZE - 1


def narrow_loop(kernel):
    """The bounds are narrower than the counter, or lie near the limits of their type, and may be in the wrong order."""
    rng = kernel.rng
    bound = rng.choice(["uchar", "char", "ushort", "short", "uint", "int"])
    # Only a counter of 32 bits could overflow here, so it is unsigned if its bounds are as wide.
    counters = [kind for kind in BITS if BITS[kind] >= BITS[bound] and (kind, BITS[bound]) != ("int", 32)]
    counter = rng.choices(counters, [1 + 3 * (BITS[kind] > max(16, BITS[bound])) for kind in counters])[0]
    per_word = 32 // BITS[bound]
    first, last = (f"((global const {bound} *)(marks + {NEAR_LIMITS}))[{at} * {per_word}]"
                   for at in ["item", rng.choice(["lx", "lx", "u0"])])
    test, step = rng.choice([("!=", "++j")] * 8 + [("!=", "--j"), ("<", "++j"), (">=", "j -= 3"), ("<=", "j += 2")])
    stop = rng.choice(["words[n++ + lx] % 64 == 0", f"words[j & {MASK}] % 64 == 0", "++n > u0"])
    return (f"{{ int n = 0; for ({counter} j = {first}, end = {last}; j {test} end; {step}) {{"
            f" if ({stop}) break; v0 = v0 * 3 + words[j & {MASK}]; }} }}")


def narrow_loops(kernel):
    return " ".join(narrow_loop(kernel) for _ in range(1 if kernel.is_mixed else 3))


def row_loop(kernel):
    """Each work-item's own range of memory, as in a sparse matrix."""
    rng = kernel.rng
    counter, bound = rng.choice(["int", "uint", "long", "size_t", "ushort"]), rng.choice(["int", "uint"])
    first, last = (f"({bound})marks[{section} + item]" for section in [ROW_STARTS, ROW_ENDS])
    head = rng.choice([f"{counter} k = {first}, end = {last}; k {rng.choice(['<', '!='])} end; ++k"] * 3 + [
        f"{counter} k = {first}, end = {last}; k < end; k += {rng.choice(['2', 'one'])}",
        f"{counter} k = lx * 64, end = k + {rng.choice(['u0', '64', '40'])}; k < end; ++k",
        f"long k = {first}, end = {rng.choice(['k + u0', f'(int)marks[{ROW_ENDS} + item]'])}; end != k; ++k",
        f"long k = ((global const ushort *)marks)[2 * ({ROW_STARTS} + item)], end = {last}; k != end; ++k",
        f"long k = {last}, end = {first}; k != end; --k",
        "uchar k = lx & 63, end = k + u0; k != end; ++k"])
    step = rng.choice([
        "sum += words[k]", "sum += words[k] * marks[k & 63]", "sum ^= ((global const uchar *)words)[k] + words[u0]",
        "sum = max(sum, words[k] / (u0 + 1))", "sum += words[k] / 7 + words[2 * (k & 255)]", "real += reals[k]",
        "real += sqrt(fabs(reals[k])) / 3", "real *= reals[k]", "sum = sum * 3 + words[k]", "if (words[k] & 1) sum += 3",
        "sum += stir(words[k], 1, one)", "sum += ((global const uint2 *)words)[k / 2].y"])
    return f"{{ uint sum = 0; float real = 1; for ({head}) {step}; v0 += sum + bits(real); }}"


def column_loop(kernel):
    """Lists of indices that are stored by columns, as a particle's neighbours are."""
    rng = kernel.rng
    count = rng.choice(["(words[item] & 7)", "(words[item] & 7)", "u0 % 8", "lx % 5"])
    stride, counter = rng.choice(["64", "u0 % 70"]), rng.choice(["int", "uint", "size_t", "uchar"])
    head, entry = rng.choice([
        (f"{counter} k = 0, end = {count}; k < end; ++k", f"words[k * ({stride}) + lx]"),
        (f"int k = {count}; k > 0; --k", f"words[k * ({stride}) + lx]"),
        (f"int k = 0, at = lx; k < {count}; ++k, at += {stride}", "words[at]"),
        (f"int k = 0; k < {count} && sum % 4 != 3; ++k", f"words[k * ({stride}) + lx]"),
        (f"int k = 0; k < {count}; ++k", "words[k * 64 + lx] + words[k * 65 + lx] + words[k * 66 + lx]")])
    step = rng.choice([f"sum += words[j & {MASK}] + k", f"if (words[j & {MASK}] & 1) sum = sum * 3 + j / (u0 + 1)",
                       f"if (words[j & {MASK}] & 1) {kernel.plane()}[item] += j",
                       f"if (words[j & {MASK}] % 8 == 0) break"])
    return f"{{ uint sum = 0; for ({head}) {{ uint j = {entry}; {step}; }} v0 += sum; }}"


def pointer_loop(kernel):
    rng = kernel.rng
    count, step = rng.choice(["u0", "(words[item] & 31)", "20"]), rng.choice(["1", "3", "one", "(lx & 3)"])
    return rng.choice([
        f"for (global const uint *p = words + x, *end = p + {count}; p != end; ++p) v0 = v0 * 3 + *p;",
        f"{{ global const uint *p = words + x; for (int k = 0; k < {count}; ++k, p += {step}) v0 = v0 * 3 + *p; }}",
        f"for (int k = 0, at = x; k < ({count} & 3); ++k, at = at * 2 + one) v0 += words[at];",
        "{ long at = v0 & 63, end = at + 40; do v0 += words[at]; while (++at != (end -= one)); }",
        f"{{ long at = v0 & 63; do v0 += words[at]; while (++at == u0 {rng.choice(['', '|| words[at] % 4'])}); }}",
        "{ long at = v0 & 63, end = at + u0 + 1; bool last; do v0 += words[at] << (last = ++at == end); while (!last); }",
        f"{{ global const uint *p = words + x; for (int k = 0; k < {count}; ++k) p += *p & 3; v0 += *p; }}",
        f"for (int k = 0, at = u1; k < ({count} & 7); ++k, at += lx) v0 += words[at];",
        f"for (int k = 2, at = x; k < {count}; ++k) {{ v0 += words[at % k + at / k]; if (at % k == 1) v0 ^= 9; }}",
    ])


def chase(kernel):
    """Few lanes come to the loop or stay in it, and they leave by several exits."""
    rng, plane = kernel.rng, kernel.plane()
    exits = "".join(f" if (words[at >> {number} & {MASK}] < 1 << 26) {{"
                    f" {plane}[item + {number * kernel.items}] += steps; break; }}"
                    for number in range(rng.choice([0, 0, 1, 2, 9])))
    work = rng.choice(["", "v0 += words[at >> 3 & 255];", "v0 ^= array[at % 3];", "v0 += at / (u0 + 1);",
                       "v0 += get_group_id(0) << at % 8;"])
    loop = f"do {{ at = words[at & {MASK}] + steps; {work}{exits} }} while (++steps < 30 && at % 8);"
    entry = rng.choice(["", "if (v0 % 8 == 0)", "if (lx == 0)", "if (lx < 3)", "if (u0 > get_local_id(0))"])
    return f"{{ uint at = words[item], steps = 0; {entry} {loop} v0 += {rng.choice(['at', 'steps', 'at + steps'])}; }}"


def row_guard(kernel):
    return kernel.rng.choice([
        "", "", "", "if (y < u0 % 9)", "if (x < u1 && y != u0 % 4)", "if (y + 1 >= u1 % 5 || u0 == 1)",
        "if (y < (int)constants[1] % 9)", "if (y / (u0 % 3 + 1) < 3)", "if (y < settings.low + 305)",
        "if (y + settings.far < 12 && settings.rows[y + settings.far] > 3) v0 = words[y]; else",
        "if (((y < 3) != (u0 & 1)) == (u1 > 9))", "if ((u0 & 1) ? y < 5 : words[u1] & 1)",
        "if (u0 < 32 && (y + 70) >> u0 < 37)", "if (any((int2)(y, -y) < (int2)(u0 % 4, -5)))"])


def product(kernel):
    """Rows of work-items read the same elements of one operand."""
    rng = kernel.rng
    count, stride = rng.choice(["u0", "u1", "40", "4"]), rng.choice(["64", "u1"])
    term = f"words[y * 9 + k] * words[k * {stride} + x]"
    step = rng.choice([f"sum += {term}"] * 3 + [
        f"real = fma(reals[y * 9 + k], reals[k * {stride} + x], real)", f"array[k % 3] ^= {term}",
        f"{{ sum += {term}; if (k == u1) atomic_add(counters, sum); }}", f"if (words[k] & 1) sum += {term}",
        f"{{ sum += {term}; if (words[k * {stride} + x] % 16 == 0) break; }}",
        f"sum += stir(y, k, one) * words[k * {stride} + x]", f"{{ sum += {term}; {kernel.plane()}[item] = sum; }}"])
    return (f"{row_guard(kernel)} {{ uint sum = 0; float real = 0; for (int k = 0; k < {count}; ++k) {step};"
            " v0 += sum + bits(real); }")


def tiled_product(kernel):
    count = min(kernel.group_items, 16)
    return (f"shared[lid] = v0; barrier(CLK_LOCAL_MEM_FENCE); {row_guard(kernel)}"
            f" for (int k = 0; k < u0; ++k) v0 += shared[(y + k) % {count}] * words[k * 64 + x];"
            " barrier(CLK_LOCAL_MEM_FENCE);")


def stencil(kernel):
    """Each row reads what the row below it read one iteration earlier."""
    rng = kernel.rng
    counter, count = rng.choice(["int", "int", "uint", "size_t", "uchar"]), rng.choice(["u0 % 12", "u1 % 5", "u0", "31"])
    row = rng.choice(["y", "y", "(y + u1)", "(int)get_local_id(1)", "get_local_id(1)", "(long)(y + u1)", "(2 * y)",
                      "(size_t)((uint)y + (uint)u1)", "(y + y / 2)", "(long)(int)((uint)y + (uint)u1)",
                      "((uint)y + (uint)u1)", "(size_t)(uint)(y + u1)", "(y + c)", "(size_t)(uint)(uchar)(y + u1)",
                      "(y + 9 - u0 % 4)"])
    done = kernel.fresh("done")
    pixel = rng.choice([f"words[({row} + r) * 50 + x + c]"] * 2 + [
        f"words[clamp((int)({row} + r), 2, 9) * 50 + clamp(x + c - 1, 0, (int)width)]"])
    step = rng.choice([f"sum += {pixel} * words[r + c]", f"sum = sum * 2 + {pixel}", f"sum += (last = {pixel}) ^ y",
                       f"{{ sum += {pixel} * last; last = words[r]; }}", f"if (words[r] & 3) sum = sum * 3 + {pixel}",
                       f"if (u1 & 1) sum += {pixel}; else sum ^= marks[{row} + r]",
                       f"sum += {pixel} * (last = words[r])"])
    step = rng.choice([step] * 4 + [f"{{ {step}; if (u1 & 2) sum ^= words[r + 9] / 3; }}",
                                    f"{{ if (words[r] % 16 == 0) goto {done}; {step}; }}"])
    test = rng.choice([f"r < {count}"] * 4 + [f"r != {count}", f"r * r < {count}", "words[r] % 8"])
    columns = rng.choice(["1", "1", "3", "u1 % 4"])
    head = f"{counter} r = 0; {test}; ++r"
    if rng.random() < 0.4:  # a centred filter, whose negative offsets need room before the start of each buffer
        radius = rng.choice(["(int)(u0 % 6)", "(int)(u1 % 3)", "15"])
        head = f"{rng.choice(['int', 'int', 'long'])} r = -{radius}; r {rng.choice(['<', '<='])} {radius}; ++r"
        step = step.replace("words[r", "words[15 + r").replace(f"{row} + r", f"{row} + r + 15")
    return (f"{row_guard(kernel)} {{ uint sum = y, last = 0; for ({head})"
            f" for (int c = 0; c < {columns}; ++c) {step}; {done}: v0 += sum + last; }}")


STATEMENTS = {
    "narrow": [narrow_loops],
    "unit_stride": [row_loop, row_loop, pointer_loop],
    "lists": [column_loop],
    "chases": [chase],
    "products": [product],
    "stencils": [stencil],
    "tiles": [tiled_product],
}
