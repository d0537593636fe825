"""Statements on records, on private arrays, and on one buffer under several names and types."""

from expressions import BITS
from inputs import PLANE_WORDS


def load_fields(kernel):
    kind, size = kernel.rng.choice(["uchar", "ushort", "uint", "ulong"]), kernel.rng.choice([2, 3, 4, 5, 8, 9])
    at = kernel.rng.choice(["x", "x", "(size_t)x", "(uint)x", "(x + u0)", "(800 - x)", "(x % width)"])
    return " ".join(f"v0 = v0 * 3 + (uint)((global const {kind} *)words)[{at} * {size} + {field}];"
                    for field in some_fields(kernel.rng, size))


def some_fields(rng, size):
    return rng.sample(range(size), rng.choice([size, rng.randint(1, size)]))


def store_fields(kernel):
    """The source is another buffer, or these very records, perhaps under a name that the compiler cannot see through."""
    rng, plane = kernel.rng, kernel.plane()
    kind, size = rng.choice(["uchar", "ushort", "uint", "uint", "ulong"]), rng.choice([2, 3, 4, 4, 5, 8])
    records = f"((global {kind} *){plane})"
    source = records.replace("cells", rng.choice(["other_cells", "same_cells", "same_cells", "cells"]))
    value = rng.choice(["v0 >> {field}", "{source}[item * {size} + {field}] * 3",
                        "{source}[item * {size} + ({field} + 1) % {size}] + 1",
                        "(v0 += {source}[item * {size} + ({field} + {size} - 1) % {size}])",
                        "{source}[item * {size} + {field}] + constants[{field}]",
                        "{source}[item * {size} + {field}] + words[x]",
                        "{source}[item * {size} + {field}] + words[item * {size} + 2000]"])
    return " ".join(f"{records}[item * {size} + {field}] = {value.format(source=source, size=size, field=field)};"
                    for field in some_fields(rng, size))


def records_by_pointer(kernel):
    """Where the records lie is known only part of the way through the block, or is volatile or atomic."""
    plane, count = kernel.plane(), kernel.rng.choice([2, 4, 4, PLANE_WORDS])
    source = kernel.rng.choice(["words", "(u0 & 1 ? words : marks)",
                                "(global uint *)((size_t)words + 4 * (words[u0] & 7))",
                                "((volatile global uint *)words)", "(words + (words[x] & 7))"])
    between = kernel.rng.choice(["", "", "", "mem_fence(CLK_GLOBAL_MEM_FENCE);", "atomic_inc(counters);",
                                 kernel.ours("atomic_store_explicit((global atomic_uint *)own + item, v0,"
                                             " memory_order_relaxed, memory_scope_device);")])
    return between.join(f" {plane}[item * {count} + {field}] = ({source})[lx * {count} + {field}] + 1;"
                        for field in range(count))


def structs(kernel):
    rng, plane = kernel.rng, kernel.plane()
    sample, packed = f"((global Sample *){plane})[item]", f"((global Packed *){plane})[item]"
    return rng.choice([
        f"{sample}.weight = reals[x] * 2; {sample}.count ^= v0; {sample}.high = {sample}.low;",
        f"{sample} = ((global const Sample *)words)[x];", f"{{ Sample none = {{0}}; {sample} = none; }}",
        "{ Record r = ((global const Record *)words)[x]; r.small[v0 % 3] = 5; v0 += r.small[u0 % 3] + r.word; }",
        f"{packed}.word += v0; v0 ^= {packed}.half_word; {packed}.tag = 3;",
        "{ Settings s = settings; s.rows[v0 % 12] = 1; v0 += s.rows[lx % 12] + s.low + (uint)(s.wide >> 38); }",
    ])


def mixed_types(kernel):
    """Loads and stores of several sizes within the work-item's own 16 bytes."""
    rng, plane, steps = kernel.rng, kernel.plane(), []
    for _ in range(rng.randint(3, 6)):
        kind = rng.choice(["uchar", "ushort", "uint", "ulong"])
        count, name = 128 // BITS[kind], plane.replace("cells", rng.choice(["cells", "same_cells"]))
        field = rng.choice([rng.randrange(count)] * 4 + [f"(v0 & {count - 1})"])
        place = f"((global any_{kind} *){name})[item * {count} + {field}]"
        steps.append(rng.choice([f"{place} = v0 * 77;", f"v0 = v0 * 3 + (uint){place};", f"{place} += 9;"]))
    return " ".join(steps)


def block_move(kernel):
    """Copies of a length that is known only at run time, by loops and by calls."""
    rng, plane = kernel.rng, kernel.plane()
    kind = rng.choice(["uchar", "uint"])
    count = rng.choice([f"(int)(words[item] % {PLANE_WORDS})", f"u0 % {PLANE_WORDS}", str(PLANE_WORDS - 1)])
    step = rng.choice(["p[k] = 0", "p[k] = p[k + 1]", "p[k + 1] = p[k] + 1", "p[k] = copy[k]", "copy[k] = p[k]"])
    if kind == "uint" and rng.random() < 0.3:
        step = "step_apart(p + k + 1, p + k)"
    move = rng.choice([f"for (int k = 0, end = {count}; k < end; ++k) {step};"] * 3 + [
        f"__builtin_{name}({operands}, {count} * sizeof *p);"
        for name, operands in [("memcpy", "copy, p"), ("memset", "p, v0"), ("memmove", "copy + 1, copy")]])
    return (f"{{ global {kind} *p = (global {kind} *){plane} + item * {PLANE_WORDS}; {kind} copy[{PLANE_WORDS}] = {{4}};"
            f" {move} v0 += copy[v0 % {PLANE_WORDS}]; }}")


def odd_access(kernel):
    """Volatile accesses, and stores of one value by many work-items."""
    rng, plane = kernel.rng, kernel.plane()
    kind, same = rng.choice(["uchar", "uint", "ulong", "float"]), "(v0 & (one - 1)) + 5"
    return rng.choice([
        f"((volatile global {kind} *){plane})[item] = v0 & 127;", "v0 += ((volatile global const uint *)words)[x];",
        f"((global {kind} *){plane})[u0] = {same};", f"{plane}[x / width] = {same};", f"{plane}[x * (one - 1)] = {same};",
        "scratch[(uint)lid + (uint)one - 1] = v0; v0 += ((volatile local uint *)scratch)[lid] >> 3;",
        "scratch[lid] = v0; { volatile local any_ushort *p = (local any_ushort *)scratch; v0 += p[2 * lid + 1] * 3;"
        " v0 ^= p[2 * lid]; }",
        "v0 += ((volatile global const uint *)words)[x % width];",
        f"v0 += ((global const Packed *)words)[x / width].word; ((global Packed *){plane})[item].tag = v0;",
        "{ volatile uint kept[2] = {v0, 3}; v0 += kept[v0 & 1]; }", f"{plane}[item * (u0 % 3 + 1)] ^= v0;",
    ])


def private_array(kernel):
    rng, make, (kind, size) = kernel.rng, kernel.make, kernel.array
    index = f"(uint){make.pick(kernel.word, make.uniform, make.affine)}"
    return rng.choice([
        f"array[{index} % {size}] = {make.integer(kind, 1)};", f"v0 += array[{index} % {size}];",
        f"records[{index} & 1].small[v0 % 3] = (short){kernel.word()};", f"records[v0 & 1] = records[{index} & 1];",
        f"v0 ^= records[{index} & 1].small[1] + records[v0 & 1].tag;", f"bump(&records[v0 & 1], {kernel.word()}, one);",
        f"for (int k = 0; k < {index} % {size}; ++k) array[k] = 0;",
        f"for ({kind} *p = array, *end = p + {index} % {size}; p != end; ++p) v0 += *p = v0;",
        f"{{ {kind} *p = array; for (int k = 0; k < u0 % {size}; ++k) v0 += *p++ ^= v0; }}",
        f"{{ {kind} *p = v0 & 2 ? array : array + {index} % {size}; *p ^= 3; v0 += *p; }}",
        f"{{ {kind} two[2] = {{v0, 1}}, *p = {make.condition(0)} ? two : array; p[v0 & 1] ^= 3; v0 += two[1]; }}",
        f"{{ {kind} *p; if (v0 & 1) p = array + {index} % {size}; array[u0 % {size}] += 2; if (v0 & 1) v0 += *p; }}",
        f"for ({kind} *p = array, k = 0; k < 2; ++k) p = (*p += v0) & 1 ? p + 1 : array;",
        f"{{ uint fill[20]; for (int k = 0; k < 20; ++k) fill[k] = 0; fill[{index} % 20] = v0; v0 ^= fill[u0 % 20]; }}",
        "{ uchar3 colours[4] = {(uchar3)(uchar)v0};"
        f" vstore3((uchar3)7, {index} % 4, (uchar *)colours); v0 += colours[0].y; }}",
        f"((any_uchar *)array)[{index} % sizeof array] = v0;",
        f"{{ uint4 four[3] = {{(uint4)v0, (uint4)1}}; four[{index} % 3].y = 5; v0 += four[v0 % 3].y; }}",
        f"{{ Packed two[2] = {{{{1, v0, 3}}}}; two[{index} & 1].word += 5; v0 += two[v0 & 1].word; }}",
    ])


def large_private_array(kernel):
    size = kernel.rng.choice([100] + [1000, 10000] * (not kernel.is_mixed))
    return (f"{{ uint large[{size}]; for (int k = 0; k < 8; ++k) large[k * {size // 8} + (u0 & 7)] = v0 + k;"
            f" v0 += large[(v0 & 7) * {size // 8} + (u0 & 7)]; }}")


def call(kernel):
    word = kernel.word
    return kernel.rng.choice([
        f"v0 += stir({word()}, (uchar){word()}, one);", f"v0 ^= turn((uint4)(v0, x, 1, 2), {word()}, one).w;",
        f"v0 ^= turn3((uint3)(v0, x, 1), {kernel.make.condition(0)}, one).y;", f"v0 += pair_of({word()}, one).a;",
        "{ Pair p = pair_of(u0, one); while (p.a % 4 != v0 % 3) p = pair_of((p.a ^ 5) + 1, one);"
        " v0 += p.a + (uint)p.b; }",
        "v0 += weigh(v0 & 1 ? sample_of(u0, one) : sample_of(v0, one), one);",
        "v0 += stir(v0, 3, one) + stir(v0, 2, one);",
        f"poke({kernel.plane()} + item, {word()}, one);", "v0 += turn((uint4)v0, v0, one).x + stir(v0 % 2, 1, v0 % 2);",
        f"{{ uint r; v0 += __builtin_{kernel.rng.choice(['add', 'mul'])}_overflow(v0, {word()}, &r) ? 1 : r; }}",
    ])


STATEMENTS = {
    "fields": [load_fields, store_fields, store_fields, records_by_pointer],
    "memory": [structs, mixed_types, block_move, odd_access],
    "arrays": [private_array] * 8 + [large_private_array],
    "calls": [call],
}
