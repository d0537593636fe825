"""Statements whose elements the lanes can share or regroup: words of fields, repeats, small tables and local arrays."""

from inputs import INPUT_SIZE, PLANE_WORDS

SMALL_KINDS = {"uchar": 1, "ushort": 2, "uint": 4}


def run_of_fields(rng, size):
    first = rng.choice([0, 0, rng.randrange(size)])
    fields = list(range(first, rng.choice([size, size, rng.randint(first + 1, size)])))
    return rng.sample(fields, rng.choice([len(fields)] * 3 + [rng.randint(1, len(fields))]))


def load_words(kernel):
    """Records of any width, which may start at an odd element, or end where the buffer does."""
    rng = kernel.rng
    kind, size = rng.choice(list(SMALL_KINDS)), rng.choice([2, 3, 4, 6, 8, 10, 12, 16, 20])
    fields = run_of_fields(rng, size)
    last_record = INPUT_SIZE * 4 // SMALL_KINDS[kind] - max(fields) - 1
    at = rng.choice([f"x * {size}", f"x * {size} + u0", f"x * {size} + 2 * u0", "x * (u1 & 15)", "lx * 2 * (u1 & 15)",
                     f"(800 - x) * {size}", f"x % width * {size}", f"(v0 & 255) * {size}",
                     f"{last_record - (kernel.global_size[0] - 1) * size} + x * {size}"])
    return f"{{ global const {kind} *p = (global const {kind} *)words + ({at}); " + " ".join(
        f"v0 = v0 * 3 + p[{field}];" for field in fields) + " }"


def store_words(kernel):
    rng = kernel.rng
    kind, size = rng.choice(list(SMALL_KINDS)), rng.choice([2, 4, 6, 8, 10, 12, 14])
    at = rng.choice([f"item * {size}", f"item * {size} + (u0 & 1)", f"item * ({size} + (u1 & 1))",
                     f"({kernel.items - 1} - item) * {size}", f"item * {PLANE_WORDS} + (v0 & 2)"])
    return f"{{ global {kind} *p = (global {kind} *){kernel.plane()} + ({at}); " + " ".join(
        f"p[{field}] = v0 * {2 * field + 1} >> 3;" for field in run_of_fields(rng, size)) + " }"


def vectors_by_index(kernel):
    """Their alignment is known, so an indexed access can move several components at once."""
    rng = kernel.rng
    kind, count = rng.choice(list(SMALL_KINDS)), rng.choice([4, 8])
    vector, parts = f"{kind}{count}", [f"v.s{index}" for index in range(count)]
    mixed = ", ".join(f"({kind})({rng.choice(parts)} + {index})" for index in range(count))
    return (f"{{ {vector} v = ((global const {vector} *)words)[v0 & 511]; v0 += {rng.choice(parts)} * 5u;"
            f" ((global {vector} *){kernel.plane()})[item * 2 + (v0 & 1)] = ({vector})({mixed}); }}")


def padded_vectors(kernel):
    """The fourth field of such a record is undefined, and must not spoil the third, with which it may share a word."""
    kind = kernel.rng.choice(list(SMALL_KINDS))
    at = kernel.rng.choice(["item", "item * 2", "item * 3", "item * 4 + (v0 & 3)"])
    record = f"((global {kind}3 *){kernel.plane()})"
    return (f"{record}[{at}] = ((global const {kind}3 *)words)[x].zxy + ({kind})v0;"
            f" ((global {kind} *)({record} + {at}))[3 * one] = 0;")


def repeated(kernel):
    rng = kernel.rng
    kind = rng.choice([*SMALL_KINDS, "ulong"])
    dividend = rng.choice(["x", "x", "lx", "(uint)x", "get_local_id(0)", "(x + u0)", "(x + 8 * u0)", "(x - 16)",
                           "(x - 4 * u1)", "(x % width)", "(uchar)(x + 224)", "(char)(x + 96)", "(short)(x - 32)"])
    division = rng.choice(["/ 2", "/ 2", ">> 1", "/ 4", ">> 3", "/ 3"])
    row = rng.choice(["", "", "y / 2 * width + ", "u0 + "])
    return f"v0 = v0 * 3 + (uint)((global const {kind} *)words + 300)[{row}({dividend} {division})];"


def small_table(kernel):
    """The table may be cut short by the end of its buffer, or lie across the end of a page."""
    rng = kernel.rng
    kind, entries = rng.choice(list(SMALL_KINDS)), rng.choice([2, 4, 5, 8, 16, 32, 64, 256])
    elements = 4 // SMALL_KINDS[kind]
    index = rng.choice([f"v0 % {entries}", f"(uint)x % {entries}", f"min(v0 >> 25, {entries - 1}u)", "v0 >> 29",
                        f"clamp((int)v0 >> 27, 0, {entries - 1})", "(char)v0 >> 6"])
    start = rng.choice(["8", "8 + u0", f"{1024 * elements} - (u0 & 7)"])
    return "v0 = v0 * 5 + " + rng.choice([
        *[f"((global const {kind} *)words + {start})[{index}];"] * 3, "digits[marks[item] - settings.bias];",
        f"((global const {kind} *)words + {INPUT_SIZE * elements - 3})[(v0 & 7) % (2 + one) & 7];"])


def search(kernel):
    """Only some of these take the same number of steps for all data."""
    rng = kernel.rng
    first, size = rng.choice([0, 0, -8, 3]), rng.choice([4, 8, 16, 64, 7, 15, 12])
    middle = rng.choice(["(low + high) / 2", "low + (high - low) / 2", "(low + high) >> 1"])
    test, start = rng.choice([("high - low > 1", "middle"), ("low < high", "middle + 1")])
    middle = middle if first >= 0 or start == "middle" else "(low + high) >> 1"
    return (f"{{ int low = {first}, high = {first + size}; while ({test}) {{ int middle = {middle};"
            f" if (v0 < words[middle + 8]) high = middle; else low = {start}; }} v0 = v0 * 7 + low + 100 * high; }}")


def stride_over_grid(kernel):
    """The lanes leave the loop together, but for the chunk in which its end lies."""
    rng = kernel.rng
    kind, step = rng.choice(["int", "uint", "size_t"]), rng.choice([str(kernel.items), "64", "(width + 20)"])
    body = rng.choice(["v0 = v0 * 3 + words[i];", "if (i > u1) v0 += words[i] ^ last;", "last = words[i + 1] + last * 3;",
                       "for (int k = 0; k < (u0 & 3); ++k) v0 += words[i + k];", "if (words[i] & 1) v0 += words[i + 2];"])
    return (f"{{ uint last = 1; {kind} i = {rng.choice(['x', 'lx'])}; do {{ {body} i += {step}; }}"
            f" while (i < u0 * 16 + u1); v0 += last + (uint)i; }}")


def own_length(kernel):
    length = kernel.rng.choice(["(int)(words[item] & 31)", "(int)(words[item] & 31) - 4", "(uchar)v0 / 8", "lx & 15"])
    step = kernel.rng.choice(["v0 += words[k] * k;", "v0 = v0 * 3 + words[k * 64 + x];",
                              "if (words[k] < v0) break; ++v0;"])
    return f"for (int k = 0, length = {length}; k < length; ++k) {{ {step} }}"


def straight_stencil(kernel):
    """Neighbouring rows load the same elements, with no loop around the loads."""
    rng, plane = kernel.rng, kernel.plane()
    pitch, row = rng.choice(["50", "width"]), rng.choice(["y", "y", "(uint)y", "(size_t)y", "min(y, u0)"])
    taps = [f"words[({row} + {r}) * {pitch} + x + {c}]"
            for r in range(rng.randint(2, 4)) for c in range(rng.randint(1, 3))]
    steps = [f"v0 = v0 * {rng.choice(['3', 'constants[1]'])} + {tap};" for tap in taps]
    steps.insert(rng.choice([len(steps)] * 3 + [1]),
                 rng.choice([f"{plane}[item] = v0;", f"{plane}[item] += v0;", "",
                             f"{plane}[item] = v0; v0 += {plane.replace('cells', 'same_cells')}[item] >> 1;"]))
    return " ".join(steps)


def local_columns(kernel):
    """Each work-item owns a row of a local array, and walks along it or along a diagonal of the whole."""
    rng, items = kernel.rng, kernel.group_items
    kind, pitch = rng.choice([*SMALL_KINDS, "ulong"]), rng.choice([2, 3, 4, 8, 17])
    name = kernel.local_array(kind, items * pitch)
    own = rng.choice(["lid", "lid", f"({items - 1} - lid)"])
    read = rng.choice([
        f"v0 = v0 * 3 + {name}[lid * {pitch} + k];", f"if (lid > 0) v0 += {name}[(lid - 1) * {pitch} + k];",
        f"if (k - lid >= 0 && k - lid < {pitch}) v0 += {name}[lid * {pitch} + k - lid];",
        f"if (lid < {items // 2}) v0 ^= {name}[2 * lid * {pitch} + k];"])
    once = rng.choice(["", f"v0 += {name}[lid];", f"v0 += {name}[v0 % {items * pitch}];",
                       f"v0 += {name}[u0 % {items * pitch}];", f"v0 += ((local any_uchar *){name})[lid];"])
    wait = "barrier(CLK_LOCAL_MEM_FENCE);"
    return (f"for (int k = 0; k < {pitch} * one; ++k) {name}[{own} * {pitch} + k] = v0 * (k + 3) >> 5; {wait}"
            f" for (int k = 0; k < {pitch} * one; ++k) {{ {read} }} {once} {wait}")


def argument_columns(kernel):
    pitch = kernel.rng.choice([2, 3, 4])
    rows, wait = kernel.group_items // pitch, "barrier(CLK_LOCAL_MEM_FENCE);"
    return (f"scratch[lid] = v0; {wait} for (int k = 0; k < u0; ++k) if (lid < {rows})"
            f" v0 = v0 * 3 + scratch[lid * {pitch} + k % {pitch}]; {wait}")


STATEMENTS = {
    "words": [load_words, load_words, store_words, store_words, vectors_by_index, padded_vectors],
    "look_ups": [repeated, small_table, search],
    "straight_stencils": [straight_stencil],
    "grid_strides": [stride_over_grid, stride_over_grid, own_length],
    "columns": [local_columns] * 3 + [argument_columns],
}
