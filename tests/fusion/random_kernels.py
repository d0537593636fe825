"""Seeded random kernels for random_commands.py.

A kernel computes `to[f(j)] = g(from[h(j)])` for the elements `j` of each work-item, where no two work-items share a `j`
and `f` is one-to-one. So it is free of races if `to` and `from` lie apart, and also if they are equal when it is
`in_place`.
"""

import random
from dataclasses import dataclass

# Every index is below this, and no element is larger than 16 bytes.
ELEMENTS = 512

PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { int n; } Count;
typedef struct { char one; long k; int words[4]; } Mixed;
typedef struct { uint a; ushort b; float c; } Record;
typedef struct { uint words[16]; } Block;
constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
global uint shared_word = 12345;
uint collatz(uint v, int depth) { return depth > 0 ? collatz(v * 3 + 1, depth - 1) ^ collatz(v / 2, depth - 2) : v; }
void swap(uint *restrict a, uint *restrict b) { uint old = *a; *a = *b; *b = old; }
__attribute__((noinline, nodebug, const)) uint triangle(int k) { uint sum = 0; while (k > 0) sum += k--; return sum; }
float tame(uint v) { return as_float((v & 0x807fffff) | 0x3d800000); }
"""

# For each type of element: how to read {0} as a uint, and how to write `v` to it.
WORDS = {
    "uint": ("{0}", "{0} = v;"),
    "int": ("{0}", "{0} = as_int(v);"),
    "float": ("as_uint({0})", "{0} = as_float(v);"),
}
TYPES = WORDS | {
    "uchar": ("{0}", "{0} = v;"),
    "short": ("{0}", "{0} = v;"),
    "ulong": ("(uint)({0} >> 16)", "{0} = v * 0x100000001UL;"),
    "double": ("(uint)as_ulong({0})", "{0} = v;"),
    "uint2": ("{0}.x", "{0}.y = v;"),
    "float4": ("as_uint({0}.z)", "{0}.xy = as_float2((uint2)(v, ~v));"),
    "Record": ("({0}.a + {0}.b)", "{0}.a = v; {0}.c = 0.1f;"),
}

# Other ways to say `j`, which is below 256. The host passes 1 for `one` and a number from 0 to 16 for `k`.
SAME = ["j", "j", "j", "j * one", "j * one", "j * one", "(uchar)j", "(short)j", "j / 4 * 4 + j % 4",
        "(uint)j / 3u * 3u + (uint)j % 3u", "j / (k + 1) * (k + 1) + j % (k + 1)",
        "(int)((uint)j + BIAS) - (int)BIAS", "((ulong)j + BIAS) - BIAS", "(j << one) - j"]
# These are `j` too, but the analysis sees only their range.
OBSCURE = ["(int)(2 * j) >> one", "((uint)j << 2) >> 2", "j & 0xff", "min((int)j, 300)", "max((uint)j, 0u)",
           "as_int((short2)(j, 0))", "(int)((long long)j * one)", "j + get_global_id(3)"]
ONE_TO_ONE = ["j + k", "2 * j", "2 * j + 1", "255 - j", "(uchar)(j + 15 * k)", "j ^ 1", "128 + (char)(j + 7 * k)"]
MIRROR = "j - 2 * get_local_id(0) + get_local_size(0) - 1"
ANYWHERE = [*8 * [MIRROR], "y + 1", "y", "x", "0", "get_group_id(0)", "j / 2", "j % (k + 1)", "max((int)j - 1, 0)",
            "j > 0 ? j - 1 : 0", "get_local_linear_id()", "get_local_id(one)", "get_num_groups(0) + get_work_dim()",
            "index[j] % 64", "get_sub_group_local_id()"]

ROWS = "x + {} * (y + get_global_size(1) * z)"
IDS = 2 * [ROWS.format("get_global_size(0)")] + ["get_global_linear_id()"]
GUARDS = ["", "", "if (j < n)", "if (j < n)", "if (!(j >= n))", "if (n > j && k >= 0)", "if (j != k)", "if (x == 0)",
          "if (y <= 2u)", "if (z == 0 && x > 0)", "if (j + k < n || one == 0)", "if (k == 16)", "if (x + y < n / 8)",
          "if (to + j < to + n)", "if (tame(j) > 0.063f)", "if (!((j >= n) | (y > 5)))", "if ((j < n) & (x != 1))",
          "if ((bool)(j < n) == (bool)one)", "for (bool in = !(j >= n); in; in = false)", "switch (j & 1) case 1:"]

# Each runs BODY for the work-item's values of `j`. The host passes at most twice the number of work-items for `n`.
PLAIN = "INT j = i; BODY"
SWEEPS = [
    "for (INT j = i; j < n; j += all) { BODY }",
    "for (long j = i; j < n; j += get_global_size(0) * get_global_size(1) * get_global_size(2)) { BODY }",
    "for (INT j = i; n > j; j += all) { uint kept[2] = {j, k}; e = kept[one]; BODY e = 0; }",
]
LOOPS = [
    "for (int c = 0; c < 2; ++c) { INT j = 2 * i + c; BODY }",
    "for (uchar c = 255; c != 1; ++c) { INT j = i + all * (uchar)(c + 1); BODY }",
    "for (long j = i + all; j >= (long)i; j -= all) { BODY }",
    "for (uint c = 2; c > 0; c >>= 1) { INT j = 2 * i + c - 1; BODY }",
    "INT j = i; do { BODY j += all; } while (j < n);",
    "for (int j = i; j < n; j = all + j) { BODY }",
    "for (int j = i; j < n; j += all) { if (j == 70) break; BODY }",
    "for (int j = i; j < n; j += all / one) { BODY }",
    "for (int j = i, c = 0; j < n; j += all, ++c) { e += c; BODY }",
    "for (int j = i; j < n; j += j + all) { BODY }",
    "for (int j = i - all; j < n - all; j += all) if (j >= 0) { BODY }",
    "for (int j = i; j < n; j += all) { e = sub_group_elect() > 1; BODY }",
    "for (int j = i; j < n && k < 20; j += all) { BODY }",
    "for (short j = i; j < n; j += (short)all) { BODY }",
    "for (global const int *p = index + i; p < index + n; p += all) { INT j = p - index; e ^= *p & 1; BODY }",
    "for (int c = 0; c < 2; ++c) for (int d = c; d < 1 + c; ++d) { INT j = 2 * i + d; BODY }",
    "for (int c = 0; c < k; ++c) e += c * c; for (INT j = i; j < n; j += all) { BODY }",
    "INT j = i; if (k == 1) goto test; body: { BODY } j += all; test: if (j < n) goto body;",
    "INT j = i; while (true) { if (j >= n) return; BODY j += all; if (j & 1) continue; ++e; }",
    "if (i >= n) return; INT j = i; BODY",
    "for (uint c = 1; c < 3; c *= 2) { INT j = 2 * i + c - 1; BODY }",
    "for (int j = i; j < n; j += all + one - 1 + one - 1 + one - 1 + one - 1) { BODY }",
    "for (int j = i; j < n; j += all + index[0]) { BODY }",
    "for (int j = i; (float)j < n; j += all) { BODY }",
    "uint last_seen[2]; for (int j = i; j < n; j += all) { last_seen[one] = j; e = last_seen[one]; BODY }",
    "e = triangle(k); for (int j = i; j < n; j += all) { BODY }",
    "int j = i; if (k) goto top; ++e; top: if (j < n) { BODY j += all; goto top; }",
    "int j = i; top: if (j < n) { BODY j += all; if (k) goto top; ++e; goto top; }",
    "int j = i; top: switch (j / n) { case 0: BODY j += all; goto top; }",
    "for (int j = i; j < n; j += all) { BODY for (int c = 0; c < k; ++c) e += c; e = 0; }",
    "for (int j = i; j < n; j += all) { bool in = !(j == k); if (in) { BODY } }",
]
# Loops over a few rows, as OpenCV writes them. Most go round once, and some a second time if `k` is odd.
ROW_LOOPS = [
    "INT j = i; for (int r = y, end = min(n, (int)y + one); r < end; ++r, j += all) { BODY }",
    "INT j = i; for (int r = y, end = min((int)y + 1 + (k & 1), n); r < end; ++r, j += all) { BODY }",
    "INT j = i; for (int r = y; r < n && r < (int)y + 1 + (k & 1); ++r, j += all) { BODY }",
    "INT j = i; for (int r = 0; r < one || r < 2 * (k & 1); ++r, j += all) { BODY }",
    "INT j = i; for (int r = 0; !(j >= n || r > (k & 1)); ++r, j += all) { BODY }",
    "INT j = i; for (int r = 0; r < one; ++r) if (j < n) { BODY j += all; }",
    "INT j = i; for (int r = 0; r <= (k & 1); ++r) if (j < n) { BODY j += all; }",
    "INT j = i; for (int r = y; max(r, (int)y) < min(n, (int)y + 2); ++r, j += all) { BODY }",
    "INT j = i; for (bool more = one && j < n; more; more = j < all && k, j += all) { BODY }",
]

# Each changes `v`. None makes a NaN, whose bits may differ.
STEPS = [
    "v = v * 3 + k;", "v ^= j;", "v += 77;", "v = as_uint(0.1f);", "v = as_uint(tame(v) * 0.7f + tame(~j * 40503));",
    "v = as_uint(tame(v) * tame(v));", "v = as_uint(tame(v) - scale);", "v = as_uint((float)(tame(v) * 0.3 + 0.1));",
    "v += primes[v & 7] + primes[2];", "uint own[4] = {v, k, j, 9}; own[v & 3] += 1; v += own[j & 3];",
    "uint other = k; swap(&v, &other); v += other;", "for (int c = 0; c < (v & 3); ++c) v += 4 * c;",
    "switch (v & 3) { case 0: v += 5; break; case 2: v *= 7; }", "v /= (k + 1);",
    "v += primes[((int)j >> 5) & 7];", "v = v & 1 ? v : 0;", "v = 0;",
    "uint d = v & 3, q = 1000 / d; v ^= d ? q : 7;", "v += as_int(~v) % (int)v;", "v += (int)(tame(v) * 99);",
    "v ^= (uint)as_float(v) + convert_int(as_float(v)) + (char)as_float(v);",
    "v = 0x80000000;", "int d = -1; v += as_int(v) / d + as_int(v) % d;",
]
# One of these is in each kernel, in turn, so that a few programs have them all. The first goes before the loop, where all
# work-items pass, and may change `e`; the second is a step.
FEATURES = [
    ("local uint tile[128]; tile[l] = i * k; barrier(CLK_LOCAL_MEM_FENCE); e = tile[last - l];", ""),
    ("", "v = as_uint(exp(tame(v)) + sin(tame(v) * 1e30f));"),
    ("room[l] = i; for (int s = (last + 1) / 2; s > 0; s /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < s) "
     "room[l] += room[l + s]; } barrier(CLK_LOCAL_MEM_FENCE); e = room[0];", ""),
    ("", 'if (n < 0) printf("%u", v);'),
    ("e = work_group_reduce_add((uint)i);", ""),
    ("", "v += mixed.words[v & 3] + mixed.words[1];"),
    ("", "v += *(k ? index + j : index) & 1;"),
    ("", "v += shared_word;"),
    ("", "void __rvx_abort(long, long, long, long, long, long); if (n < 0) __rvx_abort(0, 0, 0, 0, 0, 0);"),
    ("e = sub_group_scan_inclusive_add((uint)i);", ""),
    ("", "Block block = *(global const Block *)index; block.words[v & 15] = 1; v += block.words[j & 15] & 1;"),
    ("if (i >= n) return; barrier(CLK_GLOBAL_MEM_FENCE);", ""),
    ("for (int c = 0; c < collatz(i, 2) % 2; c = 1) e = 3;", ""),
    ("local uint sum; sum = 0; barrier(CLK_LOCAL_MEM_FENCE); atomic_add(&sum, i); "
     "barrier(CLK_LOCAL_MEM_FENCE); e = sum;", ""),
    ("", "v += read_imageui(image, (int2)(j % 16, k % 4)).x;"),
    ("", "v += get_core_id() >> 16;"),
    ("", "float sum = 0; for (int c = 0; c < n; ++c) sum += tame(v + c) * tame(c); v = as_uint(sum);"),
    ('__asm__("li %0, 5" : "=r"(e)); while (e > 7) --e;', ""),
    ("", "v += ((volatile global const int *)index)[j] & 1;"),
    ("", "v += *(global const int *)((ulong)index + 4 * k) & 1;"),
    ("", "uint zeros[40] = {0}; zeros[v % 40] = 1; __builtin_memset(zeros, 1, k); v += zeros[j % 40];"),
    ("", "if (n < 0) __builtin_trap();"),
    ("", "v += " + " + ".join(f"(index[j + {c}] & 1) + primes[(j + {c}) & 7]" for c in range(100)) + ";"),
    ("", "const int *any = index; v += any[j] & 1; if ((ulong)primes != j) v += index[k] & 1;"),
    ("e = index[sub_group_broadcast((ulong)i, 0)] + index[sub_group_reduce_add(1UL)];", ""),
    ("", "if (n < 0) { int unset; v += index[unset + j] + index[mixed.words[9]] + index[*(long *)&mixed.words[3]]; }"),
    ("", " ".join(f"if (j != {300 + c})" for c in range(70)) + " v += index[j] & 1;"),
    ("", "if (n < 0) v += **(global int *global const *)index;"),
    ("local int copy[128]; event_t done = async_work_group_copy(copy, index, last + 1, 0); wait_group_events(1, &done); "
     "e = copy[last - l];", ""),
    ("", "v += as_ulong(sin(v * 1e200) + fmod(v, 3.3)) + shuffle((uint4)(1, 2, 3, v), (uint2)(v, k)).x;"),
    ("room[l] = i; local uint *rooms[2] = {room, room + l}; barrier(CLK_LOCAL_MEM_FENCE); e = *rooms[one];", ""),
    ("", "{\n#pragma clang fp reassociate(on)\nv = as_uint(tame(v) + 1);\n}"),
    ("", "v += index[j" + " + one - 1" * 40 + "] & 1;"),
    ("", "mixed.k += 1; v += index[mixed.k] & 1;"),
    ("", "uint unset; uint *p; if (one) p = &v; else if (n < 0) p = &unset; *p += 1;"),
]
# The host may pass a wild `index`, and then these fault. Their outcome depends on nothing else.
FAULTS = ["v ^= index[index[j]];", "v ^= index[index[j]];", "v ^= primes[index[j] & ~56];",
          "v ^= ((volatile local uint *)room)[index[j] & ~63] * 0;"]

PARAMETERS = {
    "index": "global const int *index", "k": "int k", "one": "int one", "width": "int width", "scale": "float scale",
    "room": "local uint *room", "mixed": "Mixed mixed", "image": "read_only image2d_t image", "count": "Count count",
    "n": "int n",
}


@dataclass
class Kernel:
    name: str
    source: str
    parameters: list[str]  # after `to` and `from`
    in_place: bool
    faults: bool


def words_of(text):
    return set("".join(c if c.isalnum() or c == "_" else " " for c in text).split())


def make_statement(choose, types, feature_step, faults, oddity):
    """Returns it with whether it may run in place."""
    to = choose.choice(SAME if choose.random() >= oddity / 2 else ONE_TO_ONE + OBSCURE)
    source = choose.choice(SAME if choose.random() >= oddity else ONE_TO_ONE + OBSCURE + ANYWHERE)
    in_place = types[0] == types[1] or set(types) <= set(WORDS)
    in_place &= {to, source} <= set(SAME + OBSCURE)
    steps = choose.sample(STEPS, choose.randint(1, 2)) + [feature_step] + [choose.choice(FAULTS)] * faults
    read = TYPES[types[1]][0].format(f"from[{source}]")
    write = TYPES[types[0]][1].format(f"to[{to}]")
    if choose.random() < 0.15:
        write = f"v += {TYPES[types[0]][0].format(f'to[{to}]')}; {write}"
    elif choose.random() < oddity / 5:
        write, in_place = "atomic_add((global uint *)to + j % 8, v);", False
    elif choose.random() < oddity / 3 and not faults:
        write, in_place = f"if (x == 0 && z == 0 && j == i) {{ {TYPES[types[0]][1].format('to[y]')} }}", False
    return f"uint v = {read} + e; {' '.join(f'{{ {step} }}' for step in steps)} {write}", in_place


def make_kernel(choose, name, is_padded, feature, loop, oddity, faults=False):
    """`oddity` is how likely it is to use other elements than its neighbours do, which mostly keeps it from merging."""
    types = [choose.choice(list(WORDS if choose.random() >= oddity / 2 else TYPES)) for _ in range(2)]
    # The first kernel stores floats everywhere, which most others then read as integers.
    is_first = name == "k0"
    types[0] = "float" if is_first else types[0]
    statement, in_place = make_statement(choose, types, feature[1], faults, oddity)
    guard = "" if faults or is_first else choose.choice([choose.choice(GUARDS), choose.choice(GUARDS), "if (j < n)"])
    # A padded grid has rows of `width` elements, which is less than its own width.
    body = f"{'if (x < width)' * is_padded} {guard} {{ {statement} }}"
    position = ROWS.format("width") if is_padded else choose.choice(IDS)
    code = f"{feature[0]}\n  {loop.replace('BODY', body)}"
    ids = ", ".join(f"{id} = get_global_id({d}) - get_global_offset({d})" for d, id in enumerate("xyz"))
    code = (f"INT {ids}, i = {position};\n  int all = get_global_size(0) * get_global_size(1) * get_global_size(2);\n"
            "  int l = get_local_linear_id(), last = get_local_size(0) * get_local_size(1) * get_local_size(2) - 1;\n"
            f"  uint e = 0;\n  {code}")
    code = code.replace("INT", choose.choice(["int", "int", "uint", "long", "size_t"]))
    code = code.replace("BIAS", choose.choice(["1700000000u", "0x7fffff00u"]))
    # Some scalars come as members of a struct, which the host passes with the same bytes.
    used = words_of(code)
    for scalar, member in (("n", "count.n"), ("one", "mixed.one"), ("k", "mixed.k")):
        if scalar in used and loop == PLAIN and "mixed" not in used and choose.random() < (0.5 if scalar == "n" else 0.2):
            code = f"int {scalar} = {member};\n  {code}"
            used = used - {scalar} | {member.split(".")[0] + "."}
    parameters = [each for each in PARAMETERS if each in used or each + "." in used]
    choose.shuffle(parameters)
    space = "constant" if choose.random() < oddity / 5 else "global const"
    head = [f"global {types[0]} *to", f"{space} {types[1]} *from"] + [PARAMETERS[each] for each in parameters]
    if not in_place and choose.random() < 0.3:
        head[0] = head[0].replace("*", "*restrict ")
    attribute = "__attribute__((nodebug)) " * (choose.random() < 0.05)
    return Kernel(name, f"{attribute}kernel void {name}({', '.join(head)}) {{\n  {code}\n}}", parameters,
                  in_place and space != "constant", faults)


def make_kernels(seed):
    choose, nothing = random.Random(seed), ("", "")
    sweep = SWEEPS[seed % len(SWEEPS)]
    shapes = [(nothing, PLAIN, 0), (nothing, PLAIN, 0.1), (nothing, sweep, 0), (nothing, sweep, 0.2)]
    shapes += [(nothing, PLAIN, 1), (nothing, choose.choice([PLAIN, sweep]), 1)]
    shapes += [(nothing, LOOPS[(2 * seed + turn) % len(LOOPS)], 0.1) for turn in range(2)]
    shapes += [(nothing, ROW_LOOPS[(2 * seed + turn) % len(ROW_LOOPS)], 0.1) for turn in range(2)]
    shapes += [(FEATURES[(3 * seed + turn) % len(FEATURES)], choose.choice([PLAIN, PLAIN, sweep]), 0.1)
               for turn in range(3)]
    is_padded = choose.random() < 0.25
    kernels = [make_kernel(choose, f"k{number}", is_padded, *shape) for number, shape in enumerate(shapes)]
    return kernels + [make_kernel(choose, "faulty", is_padded, nothing, PLAIN, 0, faults=True)]


def program_source(kernels):
    return PRELUDE + "\n".join(kernel.source for kernel in kernels)
