"""Random OpenCL C expressions that have one defined value on every device."""

from inputs import INPUT_SIZE

BITS = {"char": 8, "uchar": 8, "short": 16, "ushort": 16, "int": 32, "uint": 32, "long": 64, "ulong": 64}
FLOATS = ["float", "double"]
VECTORS = {"uint4": ("uint", 4), "float4": ("float", 4), "uchar4": ("uchar", 4), "float2": ("float", 2),
           "uint3": ("uint", 3), "ushort8": ("ushort", 8), "uchar16": ("uchar", 16)}
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
EDGES = [0, 1, 2, 7, 31, 127, 128, 255, 32767, 65535, 0x7FFFFFF0, 0x7FFFFFFF, 0x80000000, 0xFFFFFFF0, 0xFFFFFFFF]


class Expressions:
    """`variables` maps names to types, and `counters` the loop counters in scope to whether they are uniform."""

    def __init__(self, rng, variables, floats):
        self.rng = rng
        self.variables = variables
        self.floats = floats
        self.counters = {}

    def pick(self, *makers):
        return self.rng.choice(makers)()

    def of_type(self, wanted):
        return [name for name, kind in self.variables.items() if kind in wanted]

    def uniform(self):
        """An int from 0 to 63 that is the same for the whole work-group."""
        shared = [name for name, is_uniform in self.counters.items() if is_uniform]
        return self.rng.choice(["u0", "u1", "one", str(self.rng.randrange(40)), "(int)(get_group_id(0) % 5)",
                                "(int)settings.rows[4]", *shared])

    def affine(self, depth=2):
        """A small int, perhaps negative, of the kinds that the stride analysis follows."""
        rng = self.rng
        if depth == 0:
            return rng.choice(["x", "x", "x", "lx", "y", "item", "lid", "(int)get_global_id(0)", *self.counters])
        inner = self.affine(rng.randrange(depth))
        power = 1 << rng.randrange(8)
        return "(" + rng.choice([
            f"{inner} + {self.uniform()}", f"{inner} - {self.uniform()}", f"{self.uniform()} - {inner}",
            f"{inner} * {rng.randrange(2, 5)}", f"{inner} * one", f"{inner} + y * width", f"{inner} * (u0 & 3)",
            f"{inner} / width", f"{inner} % width", f"{inner} / {power}", f"{inner} % {power}", f"{inner} % 100",
            f"{inner} >> {rng.randrange(7)}", f"{inner} >> (u1 & 7)", f"{inner} & {power - 1}", f"{inner} & -{power}",
            f"{inner} ^ {power}", f"{inner} | {power}", f"{inner} ^ (one << (u0 & 7))", f"~{inner}",
            f"{inner} & ((one << (u1 & 7)) - 1)", f"(int)(uchar){inner}", f"(int)(char){inner}",
            f"clamp({inner}, 0, width)", f"min({inner}, {self.uniform()})", f"max({inner}, {self.uniform()})",
            f"{inner} < {self.uniform()} ? {inner} + width : {inner}", f"u0 & 1 ? {inner} : {self.affine(0)}",
            f"{inner} + {self.affine(0)}", f"(int)((uint){inner} % (uint)width)",
        ]) + ")"

    def wrapping(self):
        """An affine value whose lanes may straddle the end of its type."""
        kind = self.rng.choice(["int", "uint", "uint", "long", "ulong", "short", "uchar"])
        if BITS[kind] == 64:
            return f"({kind})((ulong){self.affine(1)} + {self.rng.choice(['edge64', '-20L', '0'])})", kind
        return f"({kind})((uint){self.affine(1)} + {self.rng.choice(['edge', '-20', '32750', '0'])})", kind

    def load(self, buffer="words", size=INPUT_SIZE):
        """An element of an input. A lane that is not meant to read may hold an index far outside it."""
        index = self.pick(self.affine, self.affine, lambda: self.affine(0), lambda: self.integer("int", 1))
        kind = self.rng.choice(["int", "uint", "long"])
        return self.rng.choice([
            f"((uint){index} < {size} ? {buffer}[({kind}){index}] : {buffer}[1])",
            f"{buffer}[{index} & {size - 1}]",
            f"{buffer}[({kind})({self.rng.choice(['x', 'item', 'lx'])} % {size // 2} + {self.uniform()})]",
            f"{buffer}[({kind})(lx * {self.rng.randrange(1, 5)} + {self.uniform()})]",
            f"{buffer}[{self.uniform()}]",
        ])

    def integer(self, kind, depth):
        rng = self.rng
        if depth <= 0:
            return f"({kind})" + self.pick(
                lambda: rng.choice(self.of_type(BITS)), lambda: rng.choice(self.of_type(BITS)), self.uniform,
                lambda: f"{rng.choice(EDGES)}u", self.affine, lambda: self.wrapping()[0])
        work = "ulong" if BITS[kind] == 64 else "uint"

        def operand(of=kind):
            return self.integer(of, rng.randrange(depth))

        def division():
            divisor, safe = operand(), rng.choice([3, 7, 16, 100])
            return rng.choice([f"({divisor} > 0 ? {operand()} {rng.choice('/%')} {divisor} : 5)",
                               f"({operand()} {rng.choice('/%')} {safe})"])

        def arithmetic():
            return f"(({work}){operand()} {rng.choice('++-*&|^^')} ({work}){operand()})"

        return f"({kind})" + self.pick(
            arithmetic, arithmetic, arithmetic, division,
            lambda: f"(({work}){operand()} << ({operand('uint')} & 7))",
            lambda: f"({operand()} >> ({operand('uint')} & 7))",
            lambda: f"{rng.choice(['min', 'max', 'rotate', 'add_sat', 'hadd', 'mul_hi'])}({operand()}, {operand()})",
            lambda: f"{rng.choice(['popcount', 'clz'])}({operand()})",
            lambda: f"({self.condition(depth - 1)} ? {operand()} : {operand()})",
            lambda: operand(rng.choice(list(BITS))),
            self.load, self.load, lambda: self.load("((global const uchar *)words)"),
            lambda: self.component(lambda element: element in BITS) or operand(),
            lambda: f"convert_{kind}(clamp(finite({self.real('float', depth - 1)}), 0.0f, 127.0f))"
            if self.floats else operand())

    def component(self, wanted):
        names = [name for name in self.of_type(VECTORS) if wanted(VECTORS[self.variables[name]][0])]
        if not names:
            return None
        name = self.rng.choice(names)
        return f"{name}.s{self.rng.randrange(VECTORS[self.variables[name]][1]):x}"

    def real(self, kind, depth):
        rng = self.rng
        if depth <= 0:
            return f"({kind})" + self.pick(
                lambda: rng.choice(self.of_type(FLOATS) or ["0.5f"]), lambda: f"({rng.uniform(-4, 4):.3f}f)",
                self.affine, lambda: self.load("reals"), lambda: self.component(lambda e: e == "float") or "2.0f")

        def operand():
            return self.real(kind, rng.randrange(depth))

        return f"({kind})" + self.pick(
            lambda: f"({operand()} {rng.choice('++--**/')} {operand()})",
            lambda: f"({operand()} {rng.choice('+-*')} {operand()})",
            lambda: f"fma({operand()}, {operand()}, {operand()})",
            lambda: f"{rng.choice(['floor', 'rint', 'fabs', '-'])}({operand()})",
            lambda: f"sqrt(fabs({operand()}))",
            lambda: f"({self.condition(depth - 1)} ? {operand()} : {operand()})",
            lambda: self.integer(rng.choice(["int", "uchar", "uint"]), depth - 1))

    def vector(self, kind, depth, whole=False):
        """With `whole`, no component is singled out."""
        element, count = VECTORS[kind]
        source = f"((global const {kind} *){'reals' if element == 'float' else 'words'})"
        makers = [lambda: self.load(source, INPUT_SIZE // 4), lambda: f"{source}[lx]",
                  lambda: f"({kind})(({element}){self.pick(self.uniform, self.affine)})"]
        if not whole:
            makers += [lambda: self.rng.choice(self.of_type([kind]) or [f"({kind})(3)"]),
                       lambda: f"({kind})({', '.join(self.value(element, 0) for _ in range(count))})"]
        if depth > 0:
            left, right = (self.vector(kind, self.rng.randrange(depth), whole) for _ in range(2))
            makers = [lambda: f"({left} {self.rng.choice('+-*')} {right})",
                      lambda: f"({left} < {right} ? {left} : {right})"]
            if not whole:
                makers.append(lambda: f"({left}).s{''.join(f'{self.rng.randrange(count):x}' for _ in range(count))}")
        return self.pick(*makers)

    def value(self, kind, depth):
        maker = self.integer if kind in BITS else self.real if kind in FLOATS else self.vector
        return maker(kind, depth)

    def condition(self, depth):
        rng = self.rng
        operator = rng.choice(COMPARISONS)

        def at_edge():
            value, kind = self.wrapping()
            return f"({value} {operator} ({kind}){rng.choice(['edge', 'edge64', 'u0', '-5', '10'])})"

        makers = [lambda: f"({self.affine(1)} {operator} {self.uniform()} * {rng.randrange(1, 5)})", at_edge,
                  lambda: f"({self.uniform()} {operator} {self.uniform()})",
                  lambda: f"(({self.integer('uint', depth)} >> {rng.randrange(4)} & 3) {operator} 1)"]
        if self.floats:
            makers.append(lambda: f"({self.real('float', 0)} {operator} {self.real('float', 0)})")
        if depth > 0:
            makers += [lambda joint=joint: f"({self.condition(depth - 1)} {joint} {self.condition(depth - 1)})"
                       for joint in ["&&", "||"]]
        return self.pick(*makers)
