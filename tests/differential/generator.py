"""Random kernels without undefined behaviour or races, each with its launch. `generator.py SEED` prints one."""

import math
import random
import sys
from dataclasses import dataclass

from expressions import BITS, FLOATS, VECTORS, Expressions

PLANES = 8  # of the output, each with one word for each work-item
FIELD_PLANES = 3  # each with 16 bytes for each work-item
COUNTERS = 64
LOCAL_SIZES = [(2,), (3,), (7,), (8,), (13,), (16,), (32,), (33,), (64,), (64,), (100,), (128,), (255,), (256,),
               (4, 4), (2, 16), (3, 5), (1, 32), (8, 8), (16, 4), (17, 3), (32, 4), (64, 4), (64, 2), (2, 2, 8),
               (5, 3, 2), (1, 1, 24), (16, 2, 2)]

PRELUDE = """
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { uchar tag; short small[3]; uint word; } Record;
float finite(float value) { return isnan(value) ? 1.0f : value; }
uint bits(float value) { return as_uint(finite(value)); }
uint wide_bits(double value) { return isnan(value) ? 1 : (uint)(as_ulong(value) ^ as_ulong(value) >> 32); }
__attribute__((noinline)) uint stir(uint a, uchar b) { return b & 1 ? a * 77 + b : a >> 3; }
__attribute__((noinline)) uint4 turn(uint4 a, uint b) { return a.yzwx + b; }
__attribute__((noinline)) void bump(Record *record, uint by) { record->small[by % 3] ^= by & 255; }
"""


@dataclass
class Case:
    name: str
    source: str
    global_size: tuple
    local_size: tuple
    offset: tuple
    scalars: tuple  # u0, u1, width, edge


class Generator:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.name = f"seed_{seed}"
        self.local_size = rng.choice(LOCAL_SIZES)
        self.global_size = tuple(size * rng.randint(1, 3 if d == 0 else 2) for d, size in enumerate(self.local_size))
        self.items, self.group_items = math.prod(self.global_size), math.prod(self.local_size)
        # Each kernel has only some features, so that many are simple enough for long vectors.
        self.has = {name for name in ["floats", "wide", "vectors", "barriers", "arrays", "atomics", "calls", "jumps",
                                      "sub_groups", "fields", "walks", "calm"] if rng.random() < 0.3}
        kinds = ["uint", "int", "uchar", "short"] + ["float"] * 2 * ("floats" in self.has)
        kinds += ["long", "ulong", "double"] * ("wide" in self.has) + list(VECTORS) * ("vectors" in self.has)
        variables = {"v0": "uint"} | {f"v{index}": rng.choice(kinds) for index in range(1, rng.randint(2, 5))}
        self.make = Expressions(rng, variables, "floats" in self.has)
        self.array = (rng.choice(["uint", "uchar", "ulong", "short"]), rng.choice([3, 8, 21]))
        self.names = 0
        self.labels = []
        self.fields_plane = {}

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def word(self):
        return self.make.integer("uint", self.rng.randrange(3))

    def assignment(self):
        name, kind = self.rng.choice(list(self.make.variables.items()))
        value = self.make.value(kind, self.rng.randint(1, 3))
        if kind in BITS:
            return f"{name} = ({kind})((u{kind.lstrip('u')}){name} * 3u + {value});"
        return f"{name} {self.rng.choice(['=', '+='])} {value};"

    def store(self):
        """Each plane has its own one-to-one map from work-items to words."""
        items = self.items
        place = self.rng.choice([
            "out[item]", f"out[{2 * items - 1} - item]", f"out[{2 * items} + item * 2 + (u0 & 1)]",
            f"out[{4 * items} + (item + u1) % {items}]", f"out[{5 * items} + (uint)item * one]",
            f"((global uchar *)(out + {6 * items}))[item + (v0 & 3) * {items}]",
        ])
        return f"{place} {self.rng.choice(['=', '+=', '^='])} {self.word()};"

    def whole_vectors(self):
        kind = self.rng.choice(["uint4", "uchar16", "ushort8"])
        return f"((global {kind} *)quads)[item] += {self.make.vector(kind, 2, whole=True)};"

    def fields(self):
        """Some fields of a record in the input, or in the work-item's own 16 bytes."""
        kind = self.rng.choice(["uchar", "ushort", "uint"])
        size = self.rng.choice([2, 3, 4, 5, 8])
        chosen = self.rng.sample(range(size), self.rng.choice([size, self.rng.randint(1, size)]))
        if size * BITS[kind] > 128 or self.rng.random() < 0.5:
            return " ".join(f"v0 = v0 * 3 + ((global const {kind} *)words)[x * {size} + {field}];" for field in chosen)
        plane = self.fields_plane.setdefault((kind, size), len(self.fields_plane))
        if plane >= FIELD_PLANES:
            return self.assignment()
        records = f"((global {kind} *)(quads + {4 * (plane + 1) * self.items}))"
        # The source is another buffer, or these very records under a name that the compiler cannot see through.
        source = self.rng.choice([f"((global const {kind} *)many_words)", records.replace("quads", "same_quads")])
        value = self.rng.choice(["v0 >> {field}", "{source}[item * {size} + {field}] * 3",
                                 "{source}[item * {size} + ({field} + 1) % {size}] + 1"])
        return " ".join(f"{records}[item * {size} + {field}] = {value.format(source=source, size=size, field=field)};"
                        for field in chosen)

    def walk(self):
        """A loop along memory: each work-item's own row, or a matrix product's row and column."""
        count = self.rng.choice(["u0", "u1", "(int)(words[item] % 70)", "40"])
        term = self.rng.choice(["words[lx * 40 + k]", "words[y * 9 + k] * words[k * 64 + x]",
                                "words[(y + k) * 50 + x] * words[k]", "sum * 2 + words[(y + k) * 50 + x]",
                                "words[(v0 & 1023) + k] ^ words[words[lx + k] & 255]"])
        return f"{{ uint sum = 0; for (int k = 0, end = {count}; k < end; ++k) sum += {term}; v0 += sum; }}"

    def private_memory(self):
        kind, size = self.array
        index = f"(uint){self.make.pick(self.word, self.make.uniform, self.make.linear)}"
        return self.rng.choice([
            f"array[{index} % {size}] = {self.make.integer(kind, 1)};", f"v0 += array[{index} % {size}];",
            f"records[{index} & 1].small[v0 % 3] = (short){self.word()};", f"records[v0 & 1] = records[{index} & 1];",
            f"v0 ^= records[{index} & 1].small[1] + records[v0 & 1].tag;",
            f"for (int k = 0; k < {index} % {size}; ++k) array[k] = 0;",
        ])

    def atomic(self):
        """Operations that commute share a counter, so the order of work-items does not show."""
        slot = self.rng.choice(["0", f"({self.make.uniform()} & 7)", f"({self.word()} & 7)"])
        value = self.make.pick(self.word, self.make.uniform)
        return self.rng.choice([
            *(f"atomic_{name}(&counters[{8 * row} + {slot}], (uint){value});"
              for row, name in enumerate(["add", "max", "xor", "or"])),
            "atomic_inc(&counters[40 + atomic_add(&counters[39], 3u) % 7]);",
            f"{{ global uint *p = &counters[48 + {slot}]; uint by = {value}, old, seen = *(volatile global uint *)p;"
            " do { old = seen; seen = atomic_cmpxchg(p, old, old + by); } while (seen != old); }",
        ])

    def call(self):
        choices = [f"v0 += stir({self.word()}, (uchar){self.word()});",
                   f"v0 ^= turn((uint4)(v0, x, 1, 2), {self.word()}).w;"]
        return self.rng.choice(choices + [f"bump(&records[v0 & 1], {self.word()});"] * ("arrays" in self.has))

    def own_result(self):
        """Results that only our own modes must agree on."""
        function = self.rng.choice(["exp", "log", "sin", "cos", "tanh", "rsqrt", "erf"])
        return f"own[item] = own[item] * 5 + bits({function}({self.make.real('float', 1)}));"

    def sub_group(self):
        value = self.word()
        operation = self.rng.choice([
            f"sub_group_reduce_add({value})", f"sub_group_scan_inclusive_max({value})", f"sub_group_any({value} & 1)",
            f"sub_group_broadcast({value}, 0)", f"sub_group_scan_exclusive_add({value})"])
        return f"\n#ifdef OURS\nown[item] = own[item] * 3 + {operation};\n#endif\n"

    def exchange(self):
        index = self.make.pick(self.make.linear, self.make.uniform, self.word)
        return (f"shared[lid] = {self.word()}; barrier(CLK_LOCAL_MEM_FENCE);\n"
                f"v0 += shared[(uint){index} % {self.group_items}]; barrier(CLK_LOCAL_MEM_FENCE);")

    def jump(self, in_loop):
        targets = ["break", "continue"] * in_loop + [f"goto {label}" for label in self.labels]
        if "barriers" not in self.has and "sub_groups" not in self.has:
            targets.append("return")
        if not targets:
            return self.store()
        last = self.make.pick(self.assignment, self.store)
        return f"if {self.make.condition(1)} {{ {last} {self.rng.choice(targets)}; }}"

    def loop(self, depth, together, _in_loop):
        counter, make = self.fresh("i"), self.make
        uniform = self.rng.random() < 0.5 or "calm" in self.has
        start, end, step = "0", f"({make.uniform()} & 7)", "1"
        if not uniform:
            start, end, step = self.rng.choice([
                ("0", f"(int)({self.word()} & 7)", "1"), ("lx", f"{make.uniform()} * 2", str(self.local_size[0] + 20)),
                ("(int)(v0 & 3)", f"(int)({self.word()} & 7)", "one"), (f"({make.linear(1)} & 31)", "40", "13")])
        bound = self.fresh("end")
        make.counters[counter] = uniform
        synchronises = together and uniform and self.rng.random() < 0.5
        body = self.block(depth - 1, synchronises, not synchronises)
        del make.counters[counter]
        return f"for (int {counter} = {start}, {bound} = {end}; {counter} < {bound}; {counter} += {step}) {body}"

    def branch(self, depth, together, in_loop):
        uniform = self.rng.random() < 0.25 or "calm" in self.has
        condition = f"({self.make.uniform()} & 1)" if uniform else self.make.condition(self.rng.randrange(3))
        arms = [self.block(depth - 1, together and uniform, in_loop) for _ in range(self.rng.randint(1, 2))]
        return f"if {condition} " + " else ".join(arms)

    def switch(self, depth, together, in_loop):
        cases = "".join(f"{label}: {self.block(depth - 1, False, in_loop)} {self.rng.choice(['break;', ''])}\n"
                        for label in ["case 0", "case 1: case 4", "default"])
        return f"switch ((uint){self.make.pick(self.word, self.make.uniform)} % 5) {{\n{cases}}}"

    def labelled(self, depth, together, in_loop):
        self.labels.append(self.fresh("done"))
        body = self.block(depth, False, in_loop)
        return f"{body} {self.labels.pop()}:;"

    def two_entry_loop(self, depth, together, in_loop):
        count, top, middle = self.fresh("n"), self.fresh("top"), self.fresh("middle")
        return (f"{{ uint {count} = {self.word()} & 3; if {self.make.condition(0)} goto {middle};\n"
                f"{top}: {self.assignment()} {middle}: {self.store()} if ({count}--) goto {top}; }}")

    def statement(self, depth, together, in_loop):
        """`together` says that the whole work-group comes here."""
        simple = [self.assignment] * 3 + [self.store]
        for feature, makers, allowed in [
            ("arrays", [self.private_memory] * 2, True), ("atomics", [self.atomic], True), ("calls", [self.call], True),
            ("floats", [self.own_result], True), ("vectors", [self.whole_vectors], True),
            ("fields", [self.fields] * 3, True), ("walks", [self.walk] * 3, len(self.make.counters) < 2),
            ("barriers", [self.exchange] * 3, together), ("sub_groups", [self.sub_group] * 2, together),
        ]:
            simple += makers * (feature in self.has and allowed)
        if (in_loop or "jumps" in self.has) and "calm" not in self.has:
            simple += [lambda: self.jump(in_loop)] * 2
        if depth == 0 or self.rng.random() < 0.45:
            return self.make.pick(*simple)
        compound = [self.branch] * 3 + [self.loop] * 3
        compound += [self.switch, self.labelled, self.two_entry_loop] * ("jumps" in self.has)
        return self.rng.choice(compound)(depth, together, in_loop)

    def block(self, depth, together, in_loop):
        statements = (self.statement(depth, together, in_loop) for _ in range(self.rng.randint(1, 3)))
        return "{\n" + "\n".join(statements) + "\n}"

    def digest(self, name, kind):
        element, count = VECTORS.get(kind, (kind, 0))
        parts = [f"{name}.s{index:x}" for index in range(count)] or [name]
        form = ("bits({})" if element == "float" else "wide_bits({})" if element in FLOATS
                else "(uint)({0} ^ {0} >> 32)" if BITS[element] == 64 else "(uint){}")
        return " ".join(f"sum = sum * 31 + {form.format(part)};" for part in parts)

    def case(self):
        rng, variables = self.rng, self.make.variables
        (width, height), (group_width, group_height) = (*self.global_size, 1)[:2], (*self.local_size, 1)[:2]
        declarations = "\n".join(
            f"{kind} {name} = ({kind})(({VECTORS.get(kind, (kind,))[0]})(words[item] >> {index} & 127));"
            for index, (name, kind) in enumerate(variables.items()))
        body = "\n".join(self.block(rng.randint(1, 3), True, False) for _ in range(rng.randint(1, 2)))
        if not self.has & {"barriers", "sub_groups"} and rng.random() < 0.3:
            body = f"if (x >= {width} - (u0 & 7) || y >= {height} - (u1 & {min(height - 1, 3)})) return;\n{body}"
        source = f"""
kernel void {self.name}(global const uint *words, global const float *reals, global uint *out, global uint *quads,
    global uint *own, global uint *counters, global uint *same_quads, global const uint *many_words,
    int u0, int u1, int width, uint edge, int one) {{
local uint shared[{self.group_items}];
const int x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1), lx = get_local_id(0);
const int item = x + {width} * (y + {height} * (int)(get_global_id(2) - get_global_offset(2)));
const int lid = lx + {group_width} * (int)(get_local_id(1) + {group_height} * get_local_id(2));
const ulong edge64 = (ulong)edge << 32 | 0xFFFFFFE0u;
{self.array[0]} array[{self.array[1]}] = {{1, 2}};
Record records[2] = {{{{1, {{2, 3, 4}}, 5}}}};
{declarations}
{body}
uint sum = array[v0 % {self.array[1]}] * {int("arrays" in self.has)};
{" ".join(self.digest(name, kind) for name, kind in variables.items())}
out[{(PLANES - 1) * self.items} + item] = sum;
}}
"""
        offset = tuple(rng.choice([0, 0, 0, 5, 1000]) for _ in self.local_size)
        edge = rng.choice([0x7FFFFFFF, 0xFFFFFFFF, 0x7FFFFFFF - rng.randrange(90), 0xFFFFFFFF - rng.randrange(90)])
        scalars = (rng.randrange(64), rng.randrange(64), rng.choice([1, 3, 16, 50, 64, 200]), edge)
        return Case(self.name, source, self.global_size, self.local_size, offset, scalars)


def generate(seed):
    return Generator(seed).case()


if __name__ == "__main__":
    case = generate(int(sys.argv[1]))
    print(f"// global {case.global_size}, local {case.local_size}, offset {case.offset}, scalars {case.scalars}")
    print(PRELUDE + case.source)
