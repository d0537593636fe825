"""Random race-free kernels with barriers, collectives and locks, each with a model that runs a group in lockstep.

An expression is a pair of its text and a function from the state to one value for each work-item. A statement is a
pair of its text and a function from the state and the active work-items to those that are still active after it.
This file has the kernel and its control flow. The statements that work on memory are in random_memory.py, and those
that work across work-items in random_collectives.py.
"""

import collections
import dataclasses
import itertools
import operator
import random

import numpy as np

import random_collectives
import random_memory
from random_collectives import SUB_GROUP

VARYING = ["a", "b", "c"]
UNIFORM = ["u", "v"]
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "^": operator.xor, "|": operator.or_}
LOCAL_SIZES = [(1,), (2,), (5,), (8,), (19,), (32,), (64,), (3, 5), (8, 3), (1, 6), (16, 2), (4, 2, 3), (32, 1, 2)]
COUNTERS = {"uint": (np.uint32, 0), "uchar": (np.uint8, 254), "char": (np.int8, 126), "short": (np.int16, -2)}

# What each gives for a dimension past the last.
UNIFORM_QUERIES = {"get_group_id": 0, "get_num_groups": 1, "get_local_size": 1, "get_enqueued_local_size": 1,
                   "get_global_size": 1, "get_global_offset": 0}
VARYING_QUERIES = {"get_local_id": 0, "get_global_id": 0}

# All that a statement may name, so that it can stand in a function of its own.
SHARED = {"a": "uint", "b": "uint", "c": "uint", "u": "uint", "v": "uint", "l": "uint", "n": "uint", "i": "size_t",
          "own": "private uint *", "cells": "Cells", "to": "global uint *", "from": "global uint *",
          "fixed": "constant uint *", "totals": "global uint *", "tile": "local uint *", "spare": "local uint *"}

# A place that a jump can go to. `together`: if one work-item goes there, all must.
Target = collections.namedtuple("Target", "text key together")


@dataclasses.dataclass(frozen=True)
class Place:
    depth: int
    together: bool  # all work-items are here
    counters: tuple = ()
    targets: tuple = ()

    def inside(self, together, counters=(), targets=()):
        return Place(self.depth - 1, together, self.counters + counters, self.targets + targets)

    def without(self, *jumps):
        return dataclasses.replace(self, targets=tuple(target for target in self.targets if target.text not in jumps))


class RandomKernel(random_memory.Statements, random_collectives.Statements):
    def __init__(self, seed, may_return_early=True):
        self.random = random.Random(seed)
        self.with_sub_groups, self.with_waiting = seed % 2 == 0, seed % 3 == 0
        self.is_guarded = may_return_early and seed % 7 == 5  # the last third of a group returns before its barriers
        self.has_barriers = self.is_guarded or seed % 5 != 1
        # Bitcode from elsewhere does not say where its loops end, so it has no sub-group function on the way out of one.
        self.is_foreign = seed % 11 in (4, 10)
        self.is_aliased = self.random.random() < 0.8
        self.choose_grid()
        self.numbers, self.functions = itertools.count(), []
        together = self.has_barriers
        leave = Target("{ out[i] = a ^ b; return; }", "return", together)
        parts = [self.block(Place(3, together, targets=(leave,)), 4), self.record_update(Place(0, together))]
        if self.with_sub_groups:
            parts.append(self.loop(Place(1, False)))
        if self.with_waiting:
            parts.append(self.waiting(Place(0, together)))
        self.random.shuffle(parts)
        text, self.body = self.sequence(parts)
        guard = f"n -= n / 3; {self.random.choice(['', 'barrier(CLK_LOCAL_MEM_FENCE);'])} if (l >= n) return;"
        functions = "\n".join(self.functions)
        self.source = f"""{random_memory.PRELUDE}{random_collectives.PRELUDE if self.with_sub_groups else ""}
{functions}
kernel void test(global uint *{self.random.choice(["", "restrict"])} out, global const uint *in, uint u, Cells cells,
                 global uint *to, global uint *from, constant uint *fixed, global uint *totals, local uint *spare) {{
  local uint tile[{self.items}];
  size_t i = get_global_linear_id();
  uint l = get_local_linear_id(), n = get_local_size(0) * get_local_size(1) * get_local_size(2);
  uint a = in[i], b = l, c = 7, v = in[get_group_id(0)], own[4] = {{1, 2, 3, l}};
  {guard if self.is_guarded else ""}
  {text}
  out[i] = a + 3 * b + 5 * c + 7 * u + 11 * v + own[a % 4] + cells.word[b % 3];
}}"""

    def choose_grid(self):
        self.local_size = self.random.choice(LOCAL_SIZES)
        self.items = int(np.prod(self.local_size))
        size = [extent * self.random.randint(1 + (d == 0), 2) for d, extent in enumerate(self.local_size)]
        if self.random.random() < 0.12:
            size[0] -= self.random.randrange(self.local_size[0])
        self.global_size = tuple(size)
        start = self.random.choice([0, 0, 0, 5, 2**32 - 3])
        self.offset = tuple(start * (d + 1) for d in range(len(size)))

    def expected(self, inputs, u, cells, records):
        """What `out`, `to` and the total become."""
        out, to, total = np.zeros_like(inputs), records.copy(), 0
        for state in self.groups():
            i, ids = state["i"], state["l"]
            same = state["same"] = lambda value, ids=ids: np.full(len(ids), value).astype(np.uint32)
            live = len(ids) - len(ids) // 3 * self.is_guarded
            state |= {"a": inputs[i], "b": ids, "c": same(7), "u": same(u), "n": same(live),
                      "v": same(inputs[state["get_group_id"][0, 0]]),
                      "own": np.stack([same(1), same(2), same(3), ids], axis=1), "total": [],
                      "cells": np.tile(cells, (len(ids), 1)), "to": to[i], "jumped": {"return": ids < 0}}
            state["from"] = state["to"] if self.is_aliased else records[i]
            active = self.body(state, ids < live)
            result = sum(np.uint32(k) * state[name] for k, name in zip((1, 3, 5, 7, 11), VARYING + UNIFORM))
            result = result + state["own"][ids, state["a"] % 4] + state["cells"][ids, 1 + state["b"] % 3]
            out[i] = np.select([active, state["jumped"]["return"]], [result, state["a"] ^ state["b"]])
            to[i] = state["to"]
            total += sum(state["total"])
        return out, to, total % 2**32

    def groups(self):
        """For each work-group, what its work-items' queries give: a row for each dimension, and one for those past."""
        def padded(values, fill):
            return np.array(values + (fill,) * (3 - len(values)))
        size, full, offset = padded(self.global_size, 1), padded(self.local_size, 1), padded(self.offset, 0)
        counts = -(-size // full)
        for group in np.ndindex(*counts):
            shape = np.minimum(full, size - group * full)
            local = np.indices(shape[::-1]).reshape(3, -1)[::-1].T
            position = local + group * full
            answers = {"get_group_id": group, "get_num_groups": counts, "get_local_size": shape, "get_global_size": size,
                       "get_enqueued_local_size": full, "get_global_offset": offset, "get_local_id": local,
                       "get_global_id": position + offset}
            state = {name: np.vstack([np.broadcast_to(answers[name], local.shape).T, np.full(len(local), past)])
                     .astype(np.uint32) for name, past in (UNIFORM_QUERIES | VARYING_QUERIES).items()}
            yield state | {"l": np.arange(len(local), dtype=np.uint32),
                           "i": np.ravel_multi_index(position.T[::-1], size[::-1])}

    def query(self, uniform):
        if self.with_sub_groups and not uniform and self.random.random() < 0.5:
            most = min(SUB_GROUP, self.items)
            name, model = self.random.choice([
                ("get_sub_group_id", lambda ids: ids // SUB_GROUP),
                ("get_sub_group_local_id", lambda ids: ids % SUB_GROUP),
                ("get_sub_group_size", lambda ids: np.minimum(SUB_GROUP, len(ids) - ids // SUB_GROUP * SUB_GROUP)),
                ("get_max_sub_group_size", lambda _: most),
                ("get_num_sub_groups", lambda ids: -(-len(ids) // SUB_GROUP)),
                ("get_enqueued_num_sub_groups", lambda _: -(-self.items // SUB_GROUP)),
                ("get_work_dim", lambda _: len(self.local_size))])
            return f"{name}()", lambda s: s["same"](model(s["l"]))
        name = self.random.choice(list(UNIFORM_QUERIES if uniform else VARYING_QUERIES))
        dimension = self.random.randrange(5)
        if dimension == 4:
            return f"(uint){name}(u % 4)", lambda s: s[name][s["u"] % 4, s["l"]]
        return f"(uint){name}({dimension})", lambda s: s[name][dimension]

    def expression(self, place, uniform=False, depth=1):
        choice = self.random.random()
        if depth == 0 or choice < 0.25:
            if self.random.random() < 0.2:
                return self.query(uniform)
            name = self.random.choice(UNIFORM + list(place.counters) + ([] if uniform else 2 * VARYING + ["l"]))
            return f"(uint){name}" if name in place.counters else name, lambda s: s[name]
        text, left = self.expression(place, uniform, depth - 1)
        if choice < 0.4:
            shift = self.random.randrange(1, 5)
            return f"(({text} >> {shift}) + {shift}u)", lambda s: (left(s) >> np.uint32(shift)) + np.uint32(shift)
        if choice < 0.55 and not uniform:
            return self.load(text, left)
        symbol = self.random.choice(list(OPERATORS))
        other, right = self.expression(place, uniform, depth - 1)
        return f"({text} {symbol} {other})", lambda s: OPERATORS[symbol](left(s), right(s))

    def condition(self, place, uniform=False, one_in=1):
        text, value = self.expression(place, uniform)
        return f"{text} % {2 * one_in + 1} < 2", lambda s: value(s) % (2 * one_in + 1) < 2

    @staticmethod
    def sequence(statements):
        def run(state, active):
            for _, statement in statements:
                active = statement(state, active)
            return active
        return "\n".join(text for text, _ in statements), run

    def block(self, place, length=3):
        return self.sequence([self.statement(place) for _ in range(self.random.randint(length - 1, length))])

    def statement(self, place):
        kinds = [self.assignment, self.side_entry] + self.memory_kinds(place) + self.collective_kinds(place)
        if place.together:
            kinds += [self.uniform_assignment, self.ragged_loop, self.staggered_loop, self.dead_end]
        if any(place.together or not target.together for target in place.targets):
            kinds += 3 * [self.jump]
        if place.depth > 0:
            kinds += (2 + place.depth) * [self.branch, self.loop] + [self.call, self.labelled, self.switch]
        return self.random.choice(kinds)(place)

    def assign(self, text, value, uniform=False):
        """`value` also gets the active work-items."""
        name = self.random.choice(UNIFORM if uniform else VARYING)

        def run(state, active):
            added = np.asarray(value(state, active)).astype(np.uint32)
            state[name] = np.where(active, state[name] + added, state[name])
            return active
        return f"{name} += {text};", run

    def assignment(self, place):
        text, value = self.expression(place, depth=2)
        return self.assign(text, lambda s, _: value(s))

    def uniform_assignment(self, place):
        text, value = self.expression(place, True, 2)
        if self.random.random() < 0.3:
            return self.assign(f"scramble({text})", lambda s, _: random_memory.scramble(value(s)), True)
        return self.assign(text, lambda s, _: value(s), True)

    def dead_end(self, _):
        """Code that never runs, and from which no path returns."""
        end = self.random.choice(["for (;;) atomic_inc(totals);", "__builtin_unreachable();", "__builtin_trap();"])
        return f"if (totals[7]) {{ barrier(CLK_LOCAL_MEM_FENCE); {end} }}", lambda _, active: active

    def side_entry(self, place):
        """A jump into a loop's way out."""
        (test, holds), (text, value), number = self.condition(place), self.expression(place), next(self.numbers)
        use, run = self.assign("5", lambda s, _: 5 * (holds(s) | (value(s) % 4 < 3)))
        return f"""if ({test}) goto side{number};
for (uint k = 0; k < 3; ++k) if (k == {text} % 4) {{ side{number}: {use} break; }}""", run

    def parting(self, place, together):
        """What work-items do just before they leave."""
        here = Place(0, together, place.counters)
        if not self.with_sub_groups:
            return self.statement(here)
        if self.is_foreign:
            return self.assignment(here)
        first = [self.random.choice([self.update, self.update, self.private_pointer])(here)]
        return self.sequence(first * (self.random.random() < 0.4) + [self.active_lanes_function(here)])

    def jump(self, place):
        target = self.random.choice([target for target in place.targets if place.together or not target.together])
        text, holds = self.condition(place, target.together, 5 if target.key == "return" else 2)
        last, run_last = self.parting(place, target.together)

        def run(state, active):
            taken = run_last(state, active & holds(state))
            state["jumped"][target.key] = state["jumped"][target.key] | taken
            return active & ~taken
        return f"if ({text}) {{ {last} {target.text} }}", run

    @staticmethod
    def catching(key, run_body):
        """Adds those that jump to `key` to those that come to the end."""
        def run(state, active):
            state["jumped"][key] = np.zeros_like(active)
            return run_body(state, active) | state["jumped"][key]
        return run

    def stays_together(self, place):
        return place.together and self.random.random() < 0.6

    def labelled(self, place):
        label, together = f"end{next(self.numbers)}", self.stays_together(place)
        inside = place.inside(together, targets=2 * (Target(f"goto {label};", label, together),))
        text, run = self.sequence([self.loop(inside), self.statement(inside)])
        return f"{{\n{text}\n}} {label}: ;", self.catching(label, run)

    def call(self, place):
        name, together = f"function{next(self.numbers)}", self.stays_together(place)
        inside = Place(place.depth - 1, together, targets=2 * (Target("return a ^ b;", name, together),))
        text, run_body = self.sequence([self.loop(inside), self.statement(inside)])
        parameters = ", ".join(f"{type_name} {variable}" for variable, type_name in SHARED.items())
        self.functions.append(f"uint {name}({parameters}) {{\n{text}\nreturn a ^ b;\n}}")

        def value(state, active):
            copy = state | {"cells": state["cells"].copy()}
            self.catching(name, run_body)(copy, active)
            return copy["a"] ^ copy["b"]
        return self.assign(f"{name}({', '.join(SHARED)})", value)

    def branch(self, place):
        together = self.stays_together(place)
        text, holds = self.condition(place, together)
        first, run_first = self.block(place.inside(together), 2)
        second, run_second = self.block(place.inside(together), 2) if self.random.random() < 0.5 else self.sequence([])

        def run(state, active):
            taken = holds(state)
            return run_first(state, active & taken) | run_second(state, active & ~taken)
        return f"if ({text}) {{\n{first}\n}} else {{\n{second}\n}}", run

    def switch(self, place):
        """The first case runs on into the second."""
        together = self.stays_together(place)
        text, value = self.expression(place, together)
        inside = place.without("break;").inside(together)
        (first, run_first), (second, run_second), (third, run_third) = (self.statement(inside) for _ in range(3))

        def run(state, active):
            case = value(state) % 4
            came = run_first(state, active & (case == 0)) | (active & (case == 1))
            return run_second(state, came) | run_third(state, active & (case > 1))
        cases = f"case 0: {{ {first} }}\ncase 1: {{ {second} break; }}\ndefault: {{ {third} }}"
        return f"switch ({text} % 4) {{\n{cases} }}", run

    def counted(self, k, least, bound, body, last=None):
        """Runs `body` from `least` to three more times. A work-item runs `last` in the round after its last."""
        type_name = "uint" if least else self.random.choice(list(COUNTERS))
        (dtype, start), (trips, value), (text, run_body) = COUNTERS[type_name], bound, body
        declaration = f"{type_name} {k} = {start}, n{k} = {start + least} + {trips} % 4"
        ending, run_last = last or self.sequence([])
        forms = [f"for ({declaration}; {k} != n{k}; ++{k}) {{\n{text}\n}}"] if not last else [
            f"for ({declaration};; ++{k}) {{ if ({k} == n{k}) {{ {ending} break; }}\n{text}\n}}",
            f"for ({declaration}, done = 0; !done; ++{k}) if ({k} == n{k}) {{ {ending} done = 1; }} else {{\n{text}\n}}",
            f"{{ {declaration}; --{k}; while (1) {{ if (++{k} != n{k}) {{\n{text}\ncontinue; }} {ending} break; }} }}"]

        def rounds(state, active):
            count, left = least + value(state) % 4, np.zeros_like(active)
            for number in range(least + 4):
                state[k] = state["same"](np.array(start + number).astype(dtype))
                left |= run_last(state, active & (count == number))
                active = self.catching(f"continue {k}", run_body)(state, active & (count > number))
            return left
        return self.random.choice(forms), self.catching(f"break {k}", rounds)

    def loop(self, place):
        k, together = f"k{next(self.numbers)}", self.stays_together(place)
        targets = tuple(Target(f"{word};", f"{word} {k}", together) for word in ("break", "continue"))
        inside = place.without("break;", "continue;").inside(together, (k,), targets)
        last = self.parting(inside, together) if self.random.random() < 0.6 else None
        return self.counted(k, 0, self.expression(place, together), self.block(inside, 2), last)

    def ragged_loop(self, place):
        """The work-items go round a different number of times, and meet at barriers in the first two."""
        k = f"k{next(self.numbers)}"
        inside = place.inside(False, (k,))
        (shared, run_shared), (own, run_own) = self.exchange(inside), self.assignment(inside)
        return self.counted(k, 2, self.expression(place), (f"if ({k} < 2) {shared}\n{own}", lambda s, active: run_own(
            s, run_shared(s, active & (s[k] < 2)) | (active & (s[k] >= 2)))))

    def staggered_loop(self, place):
        """The work-items come to the same barriers, but each in iterations of its own."""
        k, (text, value) = f"k{next(self.numbers)}", self.expression(place)
        body, run_body = self.sequence([self.exchange(place.inside(False, (k,))), self.assign(k, lambda s, _: s[k])])

        def run(state, active):
            first = value(state) % 3
            for passed in (0, 3):
                state[k] = first + np.uint32(passed)
                run_body(state, active)
            return active
        return f"""for (uint {k} = 0, first = {text} % 3; {k} < 6 + get_work_dim() / 4; ++{k})
if ({k} % 3 == first) {{ {body} }}""", run
