"""Statements through which work-items meet: atomics, barriers and sub-group functions."""

from indices import small_index


def atomic(kernel):
    """Operations that commute share a counter, so the order of work-items does not show."""
    rng, make = kernel.rng, kernel.make
    slot = rng.choice(["0", f"({make.uniform()} & 7)", f"({kernel.word()} & 7)"])
    value = make.pick(kernel.word, make.uniform)
    commuting = [("add", "uint"), ("sub", "uint"), ("max", "uint"), ("min", "uint"), ("max", "int"), ("min", "int"),
                 ("xor", "uint"), ("or", "uint"), ("and", "uint")]
    return rng.choice([
        *(f"atomic_{name}((global {kind} *)counters + {8 * row} + {slot}, ({kind}){value});"
          for row, (name, kind) in enumerate(commuting)),
        "atomic_inc(&counters[80 + atomic_add(&counters[72], 3u) % 7]);",
        "atomic_inc(&counters[80 + atomic_sub(&counters[73], (uint)one) % 7]);",
        "atomic_inc(&counters[80 + atomic_add(&counters[74], (v0 & (one - 1)) + 2) % 7]);",
        "atomic_add(&counters[76], atomic_or(&counters[75], 2u));",
        "atomic_add(&counters[78], atomic_xchg(&counters[77], 4));",
        f"atom_add((global ulong *)(counters + 88), (ulong){value} << 20);",
        "atomic_xchg((global float *)counters + 79, 2.0f + (v0 & (one - 1)));",
        kernel.ours("global atomic_uint *p = (global atomic_uint *)own + item; uint old = atomic_load_explicit(p, "
                    "memory_order_relaxed, memory_scope_device); atomic_store_explicit(p, old * 3 + v0, "
                    "memory_order_relaxed, memory_scope_device);"),
        f"v0 += atomic_cmpxchg({kernel.plane()} + item, {value}, 3u);",
    ])


def retry_loop(kernel):
    slot, value = kernel.rng.choice(["0", "(lx & 7)", "(v0 & 7)"]), kernel.make.pick(kernel.word, kernel.make.uniform)
    loops = [
        "uint old, seen = *p; do { old = seen; seen = atomic_cmpxchg(p, old, old + by); } while (seen != old);",
        "uint old; do old = *p; while (atomic_cmpxchg(p, old, old + by + lx) != old);",
        "for (uint old = 0, seen; (seen = atomic_cmpxchg(p, old, max(old, by))) != old;) old = seen;",
        "float old; do old = as_float(*p);"
        " while (atomic_cmpxchg(p, as_uint(old), as_uint(fmax(old, by & 255))) != as_uint(old));"]
    row, loop = kernel.rng.choice(list(enumerate(loops)))
    return f"{{ volatile global uint *p = &counters[{96 + 8 * row} + {slot}]; uint by = {value}; {loop} }}"


def lock(kernel):
    take = kernel.rng.choice(["atomic_cmpxchg(&counters[92], 9, 1) == 9", "atomic_xchg(&counters[92], 1) == 9"])
    return (f"for (bool done = false; !done;) if ({take}) {{"
            " atomic_add(&counters[93], v0); atomic_xchg(&counters[92], 9); done = true; }")


def exchange(kernel):
    make, items = kernel.make, kernel.group_items
    index = make.pick(make.affine, make.uniform, kernel.word)
    place = f"(uint){index} % {items}" if items < 8 or kernel.rng.random() < 0.7 else small_index(kernel)
    memory = kernel.rng.choice(["shared", "scratch"])
    return (f"{memory}[lid] = {kernel.word()}; barrier(CLK_LOCAL_MEM_FENCE);\n"
            f"v0 += {memory}[{place}]; barrier(CLK_LOCAL_MEM_FENCE);")


def late_exchange(kernel):
    """All work-items come to the barriers equally often, but after different numbers of steps."""
    step = f"((v0 = v0 / 2 + words[steps++]) & {kernel.rng.choice(['3', '3', '(one - 1)'])})"
    loop = kernel.rng.choice([
        f"for (; left; --left) {{ while {step}; MEET }}", f"while (left) {{ if {step} continue; MEET --left; }}",
        "for (; left; --left) if (lx < u0 + 256) { MEET }", "for (; left; --left) if (lx + left < u0 + 999) { MEET }",
        "for (; left; --left) if (words[left] & 1) { if (lx + left > u0 + 999) break; MEET }"])
    return f"{{ int left = 1 + u1 % 3, steps = 0; {loop.replace('MEET', exchange(kernel))} }}"


def reduction(kernel):
    items = kernel.group_items
    test = kernel.rng.choice(["lid < step", "step > lid", "lid % (2 * step) < step && lid < step"])
    return (f"shared[lid] = v0; barrier(CLK_LOCAL_MEM_FENCE); for (int step = {items // 2}; step > 0; step /= 2) {{"
            f" if ({test}) shared[lid] += shared[lid + step]; barrier(CLK_LOCAL_MEM_FENCE); }}"
            " v0 ^= shared[0]; barrier(CLK_LOCAL_MEM_FENCE);")


def sub_group(kernel):
    value = kernel.word()
    operation = kernel.rng.choice([
        f"sub_group_reduce_add({value})", f"sub_group_scan_inclusive_max({value})", f"sub_group_any({value} & 1)",
        f"sub_group_broadcast({value}, 0)", f"sub_group_scan_exclusive_add({value})", f"sub_group_all({value} & 7)",
        f"(uint)(sub_group_reduce_min((ulong){value} << 9) >> 9)", "(sub_group_barrier(CLK_LOCAL_MEM_FENCE), 1)"])
    return kernel.ours(f"own[item] = own[item] * 3 + {operation};")


STATEMENTS = {
    "atomics": [atomic] * 16 + [retry_loop] * 2 + [lock],
    "barriers": [exchange, late_exchange, reduction],
    "sub_groups": [sub_group],
}
