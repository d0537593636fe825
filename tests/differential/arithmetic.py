"""Statements on OpenCL vectors, and floating point that only our own modes must agree on."""

from expressions import BITS

INTEGERS = {8: ("char", "uchar"), 16: ("short", "ushort"), 32: ("int", "uint"), 64: ("long", "ulong")}


def whole_vectors(kernel):
    """No component is singled out, so the vectors may stay whole."""
    rng, make = kernel.rng, kernel.make
    element, count = rng.choice([("uint", 4), ("uchar", 16), ("ushort", 8), ("uint", 2), ("ulong", 2), ("uint", 16)])
    kind, plane = f"{element}{count}", kernel.plane()
    left, right = (f"((global const {kind} *)words)[{at}]"
                   for at in rng.sample(["lx", "x", "u0", "2 * lx", "v0 & 255", "x % width"], 2))
    value = rng.choice([
        f"{left} * {right}", f"{left} < {right} ? {left} : ({kind})({element})x", f"{left} / ({right} | ({kind})1)",
        f"{make.condition(0)} ? {left} : {right}", f"u0 & 1 ? {left} : {right} + ({kind})({element})u1",
        f"max({left}, {right})", f"clz({left})", f"({kind})({element})v0 ^ {left}", f"{left} % ({kind})7",
        f"convert_{kind}(convert_float{count}({left} & ({kind})63) * 1.5f)",
        f"{left} + ({kind})({', '.join(rng.choice(['1', f'({element})u0']) for _ in range(count))})",
        f"({kind})({element})u0 > ((global const {kind} *)words)[u1] ? {left} : {right}",
        f"as_{kind}(as_uint{count * BITS[element] // 32}({left}) + 1)"])
    if rng.random() < 0.25:
        return (f"{{ {kind} sum = 0; for (int k = 0; k < ({rng.choice(['u0', 'v0'])} & 7); ++k) sum += sum + ({value});"
                f" ((global {kind} *){plane})[item] = sum; }}")
    return f"((global {kind} *){plane})[item] += {value};"


def components(kernel):
    """Pairs of work-items may store different components of one vector."""
    rng, plane = kernel.rng, kernel.plane()
    element = rng.choice(["uchar", "ushort", "uint", "float"])
    value, vectors = f"({element})(v0 & 127)", f"((global {element}4 *){plane})"
    count = rng.choice([2, 3, 4, 8])
    return rng.choice([
        f"if (item & 1) {vectors}[item / 2].xy = ({element}2)({value}, 1); else {vectors}[item / 2].zw = {value};",
        f"if (item & 1) {vectors}[item / 2].odd = {value}; else {vectors}[item / 2].x = {value};",
        f"((global {element}3 *){plane})[item] = ({element}3)({value}, 1, 2);"
        f" ((global {element} *){plane})[4 * item + 3] = 0;",
        f"{vectors}[item].{rng.choice(['x', 'wy', 'xyz', 'hi'])} = {value};",
        f"vstore{count}(vload{count}(x, (global const {element} *){'reals' if element == 'float' else 'words'} + 1)"
        f" + {value}, item, (global {element} *){plane});",
    ])


def bit_casts(kernel):
    """Eight bytes are cut up in one way, worked on, and cut up in another."""
    rng = kernel.rng
    bits = rng.choice([8, 16, 32])
    signed, unsigned = (f"{element}{64 // bits}" for element in INTEGERS[bits])
    value = rng.choice([f"as_{unsigned}((uint2)(v0, x))", f"((global const {unsigned} *)words)[x]",
                        f"as_{unsigned}((ulong)v0 * {kernel.word()})",
                        f"as_{unsigned}(vload8(x, (global uchar *)words) / (uchar)3)"])
    other = f"((global const {signed} *)words)[{rng.choice(['lx', 'u0'])}]"
    result = rng.choice([
        f"select(a, ~a, {other})", f"{other} < ({signed})0 ? a : ({unsigned})3", f"shuffle(a, as_{unsigned}({other}))",
        "as_uint2(convert_float2(as_uint2(a) & 0xFFFFFFu))",
        f"add_sat(a, as_{unsigned}({other}))", f"a + ({unsigned})any(as_{signed}(a) > {other})",
        f"a + ({unsigned})all({other} != as_{signed}(a))", f"convert_{unsigned}_sat({other}) ^ a"])
    return f"{{ {unsigned} a = {value}; ushort4 b = as_ushort4({result}); v0 += b.x + b.w * 3 + as_uint2(b).y; }}"


def own_result(kernel, value, pragma=""):
    return kernel.ours(f"{pragma}own[item] = own[item] * 5 + bits({value});")


def math_call(kernel):
    real = kernel.make.real
    function = kernel.rng.choice(["exp", "log", "sin", "cos", "tanh", "rsqrt", "erf", "round", "native_recip"])
    return own_result(kernel, kernel.rng.choice([
        f"{function}({real('float', 1)})", f"fmin({real('float', 1)}, {real('float', 0)})",
        f"__builtin_powif({real('float', 0)}, {kernel.rng.choice(['3', '(int)(v0 & 3)'])})",
        "vload_half(x, (global const half *)words)",
        f"dot(((global const float4 *)reals)[x], (float4){real('float', 0)})"]))


def halves(kernel):
    kind, index = kernel.rng.choice(["half", "half4"]), kernel.rng.choice(["x", "v0 & 255", "3 * x"])
    value = f"((global const {kind} *)words)[{index}]"
    # Which NaN comes out is not specified, so none is stored.
    result = f"{kind} h = {value} * (half)0.5f + (half)lx; h = h == h ? h : ({kind})1;"
    use = "own[item] += as_uint2(h).x;" if kind == "half4" else kernel.rng.choice([
        "((global any_half *)own)[2 * item] = h;", "((volatile global any_half *)own)[2 * item] = h;"])
    return kernel.ours(f"\n#ifdef cl_khr_fp16\n{result} {use}\n#endif\n")


def wide_integers(kernel):
    """Integers of widths that no vector element has, and divisions that must not trap in a lane that is off."""
    word = kernel.word
    return kernel.rng.choice([
        f"v0 += mul_hi((ulong)v0 << 33 | x, settings.wide + {word()});",
        "v0 += mad_sat((long)v0, (long)x << 30, 5L) >> 20;",
        f"if (v0 & 6) v0 += ((long)words[x] << 20) {kernel.rng.choice('/%')} (v0 & 6);",
        "{ uint sum = 0; for (uint k = 0; k < (v0 & 63); ++k) sum += k * k; v0 += sum; }",
        "if ((int)v0 > 0) v0 = (int)v0 % (int)(words[x] | -2);", "v0 += (x & 127) % 100 + (x & 15) * 2 / 3;",
    ])


def contraction(kernel):
    """Whether a product is rounded must not depend on what the compiler knows of its factors."""
    rng = kernel.rng
    factors = ["get_local_id(0)", "(float)lx", "(float)get_local_size(0)", "get_local_id(1)", "settings.scale",
               "reals[x]"]
    product = f"{rng.choice(factors)} * {rng.choice(['0.7f', '1.1f', '0.1f'])}"
    return own_result(kernel, f"{product} {rng.choice('+-')} {rng.choice(['reals[item]', '0.3f'])}",
                      "\n#pragma OPENCL FP_CONTRACT ON\n")


STATEMENTS = {
    "vectors": [whole_vectors, whole_vectors, components, bit_casts],
    "floats": [math_call, math_call, contraction, halves],
    "wide": [wide_integers],
}
