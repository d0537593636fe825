"""Statements whose addresses are hard to follow: biased, wrapping, chosen, or computed as integers."""

from expressions import BITS
from inputs import BIASES, INPUT_SIZE, MAX_ITEMS


def small_index(kernel):
    """From 0 to 7, mostly as the sum of parts that are far from small."""
    rng, make = kernel.rng, kernel.make
    section = rng.randrange(len(BIASES))
    bias, at = BIASES[section], rng.choice(["item", "item", "lx", make.uniform()])
    kind, suffix = rng.choice([("uint", "u"), ("uint", "L")] if bias >> 31 > 0 else [("int", ""), ("int", "L")])
    mark, first = f"({kind})marks[{section * MAX_ITEMS} + {at}]", f"(int)marks[{at}]"
    return rng.choice([
        f"{mark} - ({bias}{suffix})", f"{mark} - ({bias}{suffix})", f"({bias + 7}{suffix}) - {mark}",
        f"{first} - settings.bias", f"(long){first} - settings.bias", f"7L + settings.bias - {first}",
        f"({first} + settings.wide) - (settings.wide + {BIASES[0]})", f"({first} - {BIASES[0]}) / 2 * 2 + (u0 & 1)",
        f"(long){first} * 3 - (long){first} * 2 * one - {BIASES[0]}", "((uint)x + edge) % 8", f"{kernel.word()} & 7",
        f"(uchar)({first} - settings.bias)", f"{make.affine()} & 7",
    ])


def look_up(kernel):
    index, other = small_index(kernel), small_index(kernel)
    choices = [f"primes[{index}]", f"digits[({index}) * 2 + 1]", f"(digits + 8)[{index}]", f"grid[u0 & 1][{index}]",
               f"grid[({other}) & 1][{index}]", f"catalogue[{index}].small[({other}) & 1]", f"catalogue[{index}].word",
               f"constants[{index}]", f"settings.rows[{index}]", f"words[{index}]", f"(words + lx)[{index}]",
               f"(words + 300)[((global const char *)words)[x] * {kernel.rng.choice([1, 2])} + u0]",
               f"(primes + 7)[-(long)({index})]", f"((v0 & 1) ? primes : constants)[{index}]"]
    return f"v0 = v0 * 3 + (uint){kernel.rng.choice(choices)};"


def private_look_up(kernel):
    kind = kernel.rng.choice(["uchar", "uint", "ulong"])
    return (f"{{ {kind} table[8]; for (int k = 0; k < 8; ++k) table[k] = v0 + k * u0;"
            f" table[{small_index(kernel)}] ^= 77; v0 += table[{small_index(kernel)}]; }}")


def wrapping_index(kernel):
    """Some lanes' index wraps or leaves the buffer, and a test keeps just those from the access."""
    rng, make = kernel.rng, kernel.make
    kind = rng.choice(["uint", "uint", "int", "ulong", "ushort", "uchar", "char"])
    base = rng.choice(["x", "lx", "-x", "2 * x", "item", make.affine(1)])
    index = f"({kind})((uint)({base}) {rng.choice(['+ edge', '- u0', '+ 250', '+ u1', '- edge + 0x7FFFFFFF'])})"
    buffer = rng.choice(["words", "((global const uchar *)words)", "((global const ushort *)words + 300)"])
    if BITS[kind] == 8:
        return f"v0 += ({buffer} + 128)[{index}];"
    test = f"at >= 0 && at < {rng.choice([100, INPUT_SIZE])}"
    use = rng.choice([f"if ({test}) v0 += {buffer}[at];", f"v0 += {buffer}[{test} ? at : 0];",
                      f"v0 += *({test} ? &{buffer}[at] : &{buffer}[u0]);"])
    return f"{{ {kind} at = {index}; {use} }}"


def regular_index(kernel):
    """Indices that real kernels make of their ids, in each width and with wrap flags."""
    rng, uniform = kernel.rng, kernel.make.uniform
    wide = rng.choice(["get_global_id(0)", "get_local_id(0)", "(size_t)item"])
    index = rng.choice([
        f"(int)({wide} + {uniform()})", f"(int){wide} * {rng.choice([2, 3, 4])} + 1", f"(uint)({wide} * width) & 8191",
        f"(int)({wide} + get_global_id(1) * u0)", f"(int)(4000 - {wide})", f"(int){wide} + (int)get_local_id(1) * u1",
        f"(int){wide} * one - lx + 300", f"(short){wide} + {uniform()}", "(uint)lx * 3u + 2u", "(lx << (u0 & 3)) + u1",
        "(u0 & 3) * lx", "x / width + (1 << (x / width & 7))", "x / width * lx % 1000",
        "(int)(words[item] & 63) * 5 + u0",
        "((int)(words[item] & 63) << 2) + u0", "(words[item] & 63) * 12u + 3", "(uchar)v0 + (lx >> (u0 & 7))",
        "x >= 5 ? 1 << (x - 5) / 200 : 0", "(x + 64 & ~(one << 8)) ^ (one << 9)", "63 - (x & 63) | one << 10",
        "min(x / width, u0) + max(u1, 2 * x)", "x < u0 ? x : 2 * x", "u1 & 1 ? u0 : x", "x & ~(x / width << 9)",
        "(x ^ 63) + (-4 * x >> 1 & 255)",
    ])
    return f"v0 = v0 * 3 + {rng.choice(['words', '((global const uchar *)words)'])}[{index}];"


def narrowed_index(kernel):
    """32-bit indices that are cut from 64-bit sums, which the optimiser turns into shifts and masks."""
    rng = kernel.rng
    wide = rng.choice(["(get_global_id(0) + settings.wide)", "(settings.wide | lx)", "(settings.wide + (words[x] & 63))"])
    index = rng.choice([
        wide, f"{wide} + 5", f"{wide} * {rng.choice([2, 3, 8])}", f"{wide} * (settings.wide + 2)", f"4000 - {wide}",
        f"{wide} + (get_local_id(1) + settings.wide) * 7", f"{wide} + 2000 - get_global_id(1) * (settings.wide + 1)",
        f"4000 + {wide} - (get_local_id(1) + settings.wide) - (settings.wide + u0)",
        f"((({wide} + 1) * (settings.wide + 1) + 2) * (settings.wide + 2) + 3) * (settings.wide + 1) + 4"])
    kind, buffer = rng.choice(["int", "int", "uint"]), rng.choice(["words", "((global const uchar *)words)"])
    return rng.choice([f"v0 = v0 * 3 + {buffer}[({kind})({index})];"] * 3 + [
        f"{{ long at = ({kind})({index}); v0 += {buffer}[at] + (at * settings.wide >> 37) + grid[at & 1][0]; }}",
        f"v0 += (long)(({wide} << 32) {rng.choice('+-')} {rng.choice(['(settings.wide + u0 << 32)', 'edge64'])}) >> 32;",
        f"v0 += ((global const Record *)words)[({kind})({wide})].word;",
        f"v0 += (long)({wide} << {rng.choice([20, 32, 40])}) >> {rng.choice([20, 32])};"])


def far_index(kernel):
    """Large strides, scales and constants, in indices that only some lanes use."""
    rng = kernel.rng
    index = rng.choice([
        "(long)lx << 21", "(long)lx * -3000000", "(long)(v0 & 3) << 32", "(v0 & 3) * 3000000000L", "(v0 & 3) * -5 + 20",
        "(int)(v0 & 3) * -5 + 20", "(long)(short)(lx + u0) + 3", "(uchar)(lx + 200) + u0", "(uint)(short)(lx - u0) + 70u",
        "(long)((ulong)lx << 63) + u0", "(short)(words[x] | 0xFF00) + 256u", "(uint)(char)words[x] + 200u",
        "((global const char *)words)[x] + u0", "((global const short *)words)[x] * 2 + u0",
        "(uint)lx * 3u + settings.rows[4]",
        "(long)((4 * x + u0) & -4) + 1", "(uint)(uchar)((settings.rows[3] << 6) + lx) * 3u + settings.rows[4]",
        "(4 * x + u0) & -4", "(long)(v0 & 3) * 0x7FFFFFFFL", "(ulong)(uint)(v0 & (one - 1)) * 0x50000000u",
        "x + u0 + u1 + one + width + y + z + (int)constants[0] % 4 + (int)constants[1] % 4 + (int)constants[2] % 4 + 9"])
    return f"if ((ulong)({index}) < {INPUT_SIZE}) v0 += words[{index}];"


def tested_id(kernel):
    """Conditions that scalar code may settle for all lanes at once."""
    rng = kernel.rng
    tests = ["x < u0", "x / width <= lx", "lx != x / width", "u1 > get_local_id(0)", "lid == 3", "(x & 63) < u0",
             "u0 & 1",
             "(lx ^ 128) > u1", "!(x < u1 || y > 1)", "(x < u0) != (u1 & 1)", "(ulong)x * 3 + edge64 < edge64 + u0"]
    one, other = rng.sample(tests, 2)
    return rng.choice([
        f"if ({one}) v0 += words[x];", f"v0 += words[{one} ? u0 : x + 1];",
        "v0 += words[min(u0 * u1, x) + max(u1 * u1, lx)];",
        f"{{ bool a = ({one}) && ({other}); if (a) v0 += words[x]; v0 += words[!a && u0 ? lx : 5] + !a; }}",
        f"for (int k = 0; k < u0; ++k) if ({one}) v0 += words[x + k]; else if (k % 5) v0 ^= marks[k];",
        f"for (int k = 2; k < (u0 & 7); ++k) if ({rng.choice(['u1 % 3 < x / k', 'x / k < u1'])}) v0 += words[x];",
        f"{{ int at = x; if (u0 & 1) {{ at = 2 * x; v0 += marks[x]; }} {kernel.plane()}[item] = v0; v0 += words[at]; }}",
        kernel.ours(f"if (one != 1 && ({one})) __builtin_trap(); __builtin_assume(lx < 256);"),
    ])


def chosen_address(kernel):
    """The optimiser merges these into one access, or computes one index on several paths."""
    rng, make, cells = kernel.rng, kernel.make, kernel.plane()
    test, other = (rng.choice(["(words[item] & 4)", "(v0 & 1)", make.condition(0)]) for _ in range(2))
    place = [f"{cells}[item + {side * kernel.items}]" for side in range(4)]
    return rng.choice([
        f"v0 += {test} ? words[x] : marks[x + 1];", f"v0 += words[{test} ? x + 3 : lx];",
        f"v0 += words[({test} ? x : lx) + ({other} ? 64 : 5)];", f"*({test} ? &{place[0]} : &{place[1]}) = v0;",
        f"if {test} {{ v0 += words[x]; {place[0]} = v0; }} else {{ v0 ^= marks[x] / 3; {place[1]} = v0; }}",
        f"if {test} {{ v0 += words[x]; {place[0]} = v0; }} else if {other} {place[1]} = marks[x]; else {place[2]} = 7;",
        f"{{ int at = x; if {test} {{ {place[0]} = 1; at = lx + 9; }} v0 += constants[u0] + words[at]; }}",
        f"{{ int at = x; if {test} {{ {place[0]} = 1; at = lx + 9; }} {place[1]} = words[lx]; v0 += words[at]; }}",
        f"if {test} {place[0]} = words[item + u0]; else {place[1]} = marks[item + u0] + 1; v0 += words[item + u0 + 64];",
        f"{{ int at = x, by = 3; if {test} {{ {place[0]} = 1; at = lx; by = u0; }}"
        " v0 += words[at + by] + marks[at * 3 + at]; }",
        "{ long at = words[item] & 4 ? x : lx + 1; v0 += (words + at)[at * (u0 & 3)]; }",
        f"{{ long at = x; if (words[item] & 4) {{ {place[0]} = 1; at = lx; }} v0 += (words + at)[at * (u0 & 3)]; }}",
        f"if {test} {place[0]} = words[x * 2 + u1]; v0 += marks[x * 2 + u1];",
        f"switch (words[item] & 3) {{ case 0: {place[0]} = 1; break; case 1: {place[1]} = marks[x]; break;"
        f" case 2: {place[2]} = words[lx]; break; default: {place[3]} = 4; }}",
    ])


def pointer_value(kernel):
    rng, index = kernel.rng, small_index(kernel)
    return rng.choice([
        f"v0 += *(global const uint *)((size_t)(words + x) + 4 * {rng.choice(['u0', 'lx', '(v0 & 7)'])});",
        f"v0 += (uint)((size_t)(words + x * {rng.choice(['2', 'one'])}) - (size_t)words);",
        f"v0 += peek(words + {rng.choice(['x', '(v0 & 255)', 'x % width'])}, {index}, one);",
        f"{{ global const uint *global *kept = (global const uint *global *){kernel.plane()} + 2 * item;"
        " kept[0] = words + x; kept[1] = marks; v0 += *kept[v0 & 1] + *kept[u0 & 1]; kept[0] = kept[1] = 0; }",
        "{ uint a[2] = {v0, 1}, b[2] = {2, x}, *both[3] = {a, b, a}; both[v0 % 3][u0 & 1] += 5; v0 += a[1] * b[0]; }",
        f"{{ constant uint *p = primes + ({index}), *q = primes + (v0 & 7); v0 += p < q ? *p : q - p; }}",
        f"{{ global const uint *rows[3] = {{words + x, marks, words + u0}}; v0 += rows[v0 % 3][{index}]; }}",
        "{ global const uint *p = words + lx; for (int k = 0; k < (u0 & 7);"
        " ++k) p = words + (*p & 1023); v0 += p[1]; }",
    ])


def vector_index(kernel):
    kind, mask = kernel.rng.choice([("uchar4", "char4"), ("ushort2", "short2")])
    chosen = f"((global const {mask} *)words)[item] > ({mask})0 ? as_{kind}(x) : as_{kind}({kernel.make.uniform()})"
    return f"v0 += words[as_uint({chosen})];"


STATEMENTS = {
    "tables": [look_up, look_up, private_look_up],
    "indices": [wrapping_index, regular_index, regular_index, far_index],
    "narrowed": [narrowed_index],
    "tests": [tested_id],
    "addresses": [chosen_address, chosen_address, chosen_address, pointer_value, pointer_value, vector_index],
}
