"""Random kernels without undefined behaviour or races, each with its launch. `generator.py SEED` prints one.

Most kernels are a few statements of one feature, which is what lets a transform that looks for that feature apply.
The others mix features within deep control flow.
"""

import math
import random
import sys
from dataclasses import dataclass

import affine
import arithmetic
import cooperation
import indices
import layouts
import loops
import memory
from expressions import BITS, FLOATS, VECTORS, Expressions
from inputs import OUT_PLANES, PARAMETERS, PLANE_WORDS, PRELUDE

STATEMENTS = {feature: makers for module in [arithmetic, cooperation, indices, affine, loops, memory, layouts]
              for feature, makers in module.STATEMENTS.items()}
SHARE_ROWS = {"products", "stencils", "straight_stencils", "tiles"}
NEED_WHOLE_GROUP = {"barriers", "sub_groups", "tiles", "columns"}
# Features with many variants get more kernels.
WEIGHTS = {"affine": 3, "stencils": 3, "unit_stride": 2, "indices": 2, "addresses": 2, "fields": 2, "vectors": 2,
           "atomics": 2, "memory": 1.5, "tiles": 0.5, "words": 3, "look_ups": 2, "columns": 2}
MIXED_SHARE = 0.2
LOCAL_SIZES = [(1,), (2,), (3,), (7,), (8,), (13,), (16,), (32,), (33,), (64,), (64,), (100,), (128,), (255,),
               (256,), (4, 4), (2, 16), (3, 5), (1, 32), (8, 8), (16, 4), (17, 3), (32, 4), (64, 4), (64, 2),
               (2, 2, 8), (5, 3, 2), (1, 1, 24), (16, 2, 2)]
ROWS_OF_LANES = [(8, 8), (16, 4), (16, 8), (32, 4), (12, 6), (64, 2), (16, 2, 2)]


@dataclass
class Case:
    name: str
    source: str
    global_size: tuple
    local_size: tuple
    offset: tuple
    scalars: tuple  # u0, u1, width, edge
    planes: int  # of `cells`


def plane_words(items):
    """Enough for each work-item's words, and for an index that is a uniform number or an id."""
    return PLANE_WORDS * max(items, 8)


class Generator:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.name = f"seed_{seed}"
        self.is_mixed = rng.random() < MIXED_SHARE
        if self.is_mixed:
            self.has = {name for name in [*STATEMENTS, "jumps", "calm"] if rng.random() < 0.15}
        else:
            self.has = set(rng.choices(list(STATEMENTS), [WEIGHTS.get(name, 1) for name in STATEMENTS]))
        self.local_size = rng.choice(ROWS_OF_LANES if self.has and self.has <= SHARE_ROWS else LOCAL_SIZES)
        self.global_size = tuple(size * rng.randint(1, 3 if d == 0 else 2) for d, size in enumerate(self.local_size))
        self.items, self.group_items = math.prod(self.global_size), math.prod(self.local_size)
        self.synchronises = bool(self.has & NEED_WHOLE_GROUP)
        kinds = ["uint", "int", "uchar", "short"] + ["float"] * 2 * ("floats" in self.has)
        kinds += ["long", "ulong", "double"] * ("wide" in self.has) + list(VECTORS) * ("vectors" in self.has)
        count = rng.randint(2, 5) * self.is_mixed
        variables = {"v0": "uint"} | {f"v{index}": rng.choice(kinds) for index in range(1, count)}
        self.make = Expressions(rng, variables, "floats" in self.has)
        self.array = (rng.choice(["uint", "uchar", "ulong", "short"]), rng.choice([3, 8, 21]))
        self.names = 0
        self.labels = []
        self.planes = 0
        self.locals = []

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def plane(self):
        """A part of `cells` that no other statement uses, so that this one may share it out as it likes."""
        self.planes += 1
        return f"(cells + {(self.planes - 1) * plane_words(self.items)})"

    def local_array(self, kind, size):
        name = self.fresh("tile")
        self.locals.append(f"local {kind} {name}[{size}];")
        return name

    @staticmethod
    def ours(statement):
        """For what the peers lack. Its results go to `own`, if anywhere."""
        return f"\n#ifdef OURS\n{{ {statement} }}\n#endif\n"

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

    def jump(self, in_loop):
        targets = ["break", "continue"] * in_loop + [f"goto {label}" for label in self.labels]
        if not self.synchronises:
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
                ("(int)(v0 & 3)", f"(int)({self.word()} & 7)", "one"), (f"({make.affine(1)} & 31)", "40", "13")])
        kind, bound = self.rng.choice(["int", "int", "uint", "long", "short", "uchar"]), self.fresh("end")
        test = "!=" if start == "0" and self.rng.random() < 0.5 else "<"
        # A step could take a byte past its end and round again.
        kind = "short" if kind == "uchar" and start == "lx" else kind
        make.counters[f"(int){counter}"] = uniform
        synchronises = together and uniform and self.rng.random() < 0.5
        body = self.block(depth - 1, synchronises, not synchronises)
        del make.counters[f"(int){counter}"]
        return f"for ({kind} {counter} = {start}, {bound} = {end}; {counter} {test} {bound}; {counter} += {step}) {body}"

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

    def feature(self, name):
        return self.rng.choice(STATEMENTS[name])(self)

    def focused_body(self):
        (name,) = self.has
        count = self.rng.choice([1, 1, 2] if name in loops.STATEMENTS else [1, 2, 4, 6, 8])
        statements = [self.feature(name) for _ in range(count)]
        if self.synchronises or name in SHARE_ROWS:
            return "\n".join(statements)
        around = ["", "", "", "", "if (words[item] & 2)", f"if {self.make.condition(1)}",
                  "for (int pass = 0; pass < (u1 & 3); ++pass)"]
        return "\n".join(f"{self.rng.choice(around)} {{ {statement} }}" for statement in statements)

    def statement(self, depth, together, in_loop):
        """`together` says that the whole work-group comes here."""
        features = [name for name in STATEMENTS
                    if name in self.has and (together or name not in NEED_WHOLE_GROUP)
                    and (name not in loops.STATEMENTS or len(self.make.counters) < 2)]
        simple = [self.assignment] * 3 + [self.store] + [lambda name=name: self.feature(name) for name in features] * 2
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
        if self.is_mixed:
            body = "\n".join(self.block(rng.randint(1, 3), True, False) for _ in range(rng.randint(1, 2)))
        else:
            body = self.focused_body()
        if not self.synchronises and rng.random() < 0.3:
            outside = (f"{name} >= {size} - ({scalar} & {min(size - 1, 7)})"
                       for name, size, scalar in zip("xyz", self.global_size, ["u0", "u1", "u0"]))
            body = f"if ({' || '.join(outside)}) return;\n{body}"
        source = f"""
kernel void {self.name}({PARAMETERS}) {{
local uint shared[{self.group_items}]; {" ".join(self.locals)}
const int x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1), lx = get_local_id(0);
const int z = get_global_id(2) - get_global_offset(2), item = x + {width} * (y + {height} * z);
const int lid = lx + {group_width} * (int)(get_local_id(1) + {group_height} * get_local_id(2));
const ulong edge64 = (ulong)edge << 32 | 0xFFFFFFE0u;
{self.array[0]} array[{self.array[1]}] = {{1, 2}};
Record records[2] = {{{{1, {{2, 3, 4}}, 5}}}};
{declarations}
{body}
uint sum = array[v0 % {self.array[1]}] * {int("array" in body)};
{" ".join(self.digest(name, kind) for name, kind in variables.items())}
out[{(OUT_PLANES - 1) * self.items} + item] = sum;
}}
"""
        offset = tuple(rng.choice([0, 0, 0, 0, 5, 1000, 1 << 32]) for _ in self.local_size)
        edge = rng.choice([0x7FFFFFFF, 0xFFFFFFFF, 0x7FFFFFFF - rng.randrange(90), 0xFFFFFFFF - rng.randrange(90)])
        scalars = (rng.randrange(64), rng.randrange(64), rng.choice([1, 3, 16, 50, 64, 200]), edge)
        return Case(self.name, source, self.global_size, self.local_size, offset, scalars, self.planes)


def generate(seed):
    return Generator(seed).case()


if __name__ == "__main__":
    case = generate(int(sys.argv[1]))
    print(f"// global {case.global_size}, local {case.local_size}, offset {case.offset}, scalars {case.scalars}")
    print(PRELUDE + case.source)
