"""Random race-free kernels with barriers and collectives, each with a model that runs its work-items in lockstep.

An expression is a pair of its text and a function from the state to one value for each work-item. A statement is a
pair of its text and a function from the state and the active work-items to those that are still active after it.
"""

import operator
import random

import numpy as np

VARYING = ["a", "b", "c"]
UNIFORM = ["u", "v"]
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "^": operator.xor, "|": operator.or_}
SUB_GROUP = 8

PRELUDE = """
uint exchange(local uint *tile, uint value, uint from) {
  tile[get_local_linear_id()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = tile[from];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}
"""


class RandomKernel:
    def __init__(self, seed, with_sub_groups):
        self.random = random.Random(seed)
        self.with_sub_groups = with_sub_groups
        self.local_size = self.random.choice([(2,), (5,), (8,), (19,), (32,), (64,), (3, 5), (8, 3), (1, 6), (4, 2, 3)])
        self.items = int(np.prod(self.local_size))
        self.loops = 0
        text, self.body = self.block(depth=3, together=True, in_loop=None, counters=[], length=5)
        self.source = f"""{PRELUDE}
kernel void test(global uint *out, global const uint *in, uint u) {{
  local uint tile[{self.items}];
  uint l = get_local_linear_id(), g = get_group_id(0), i = g * {self.items} + l;
  uint a = in[i], b = l, c = 7, v = in[g], own[4] = {{1, 2, 3, l}};
  {text}
  out[i] = a + 3 * b + 5 * c + 7 * u + 11 * v + own[a % 4];
}}"""

    def expected(self, inputs, u):
        results = []
        for group, a in enumerate(inputs.reshape(-1, self.items)):
            ids = np.arange(self.items, dtype=np.uint32)
            state = {"a": a.copy(), "b": ids.copy(), "c": self.same(7), "u": self.same(u), "l": ids,
                     "v": self.same(inputs[group]), "g": self.same(group), "out": self.same(0),
                     "own": np.stack([self.same(1), self.same(2), self.same(3), ids], axis=1)}
            active = self.body(state, np.full(self.items, True))
            total = sum(np.uint32(k) * state[name] for k, name in zip((1, 3, 5, 7, 11), VARYING + UNIFORM))
            results.append(np.where(active, total + state["own"][ids, state["a"] % 4], state["out"]))
        return np.concatenate(results).astype(np.uint32)

    def same(self, value):
        return np.full(self.items, value, np.uint32)

    def expression(self, uniform, counters, depth=2):
        choice = self.random.random()
        if depth == 0 or choice < 0.25:
            name = self.random.choice(UNIFORM + ["g"] + counters + ([] if uniform else 2 * VARYING + ["l"]))
            return name, lambda s: s[name]
        text, left = self.expression(uniform, counters, depth - 1)
        if choice < 0.4:
            shift = self.random.randrange(1, 5)
            return f"(({text} >> {shift}) + {shift}u)", lambda s: (left(s) >> np.uint32(shift)) + np.uint32(shift)
        if choice < 0.5 and not uniform:
            return f"own[{text} % 4]", lambda s: s["own"][s["l"], left(s) % 4]
        symbol = self.random.choice(list(OPERATORS))
        other, right = self.expression(uniform, counters, depth - 1)
        return f"({text} {symbol} {other})", lambda s: OPERATORS[symbol](left(s), right(s))

    def condition(self, uniform, counters, one_in=2):
        text, value = self.expression(uniform, counters, 1)
        return f"{text} % {2 * one_in + 1} < 2", lambda s: value(s) % (2 * one_in + 1) < 2

    def block(self, depth, together, in_loop, counters, length=3):
        """`together`: all work-items are here. `in_loop`: whether they must leave the enclosing loop together."""
        statements = [self.statement(depth, together, in_loop, counters) for _ in range(self.random.randint(2, length))]

        def run(state, active):
            for _, statement in statements:
                active = statement(state, active)
            return active
        return "\n".join(text for text, _ in statements), run

    def statement(self, depth, together, in_loop, counters):
        kinds = [self.assignment, self.assignment, self.private_store]
        if together:
            kinds += [self.uniform_assignment, self.exchange, self.exchange, self.work_group_function, self.ragged_loop]
        if self.with_sub_groups:
            kinds += [self.ballot, self.active_fold] + ([self.shuffle] if together else [])
        kinds = [lambda kind=kind: kind(counters) for kind in kinds]
        if in_loop is not None and (together or not in_loop):
            kinds += 2 * [lambda: self.jump(self.random.choice(["break", "continue"]), in_loop, counters)]
        if together and depth < 3:
            kinds.append(lambda: self.jump("return", True, counters))
        if depth > 0:
            kinds += 3 * [lambda: self.branch(depth - 1, together, in_loop, counters),
                          lambda: self.loop(depth - 1, together, counters)]
        return self.random.choice(kinds)()

    def assign(self, text, value, names=VARYING):
        """`value` also gets the active work-items."""
        name = self.random.choice(names)

        def run(state, active):
            state[name] = np.where(active, state[name] + value(state, active), state[name]).astype(np.uint32)
            return active
        return f"{name} += {text};", run

    def assignment(self, counters):
        text, value = self.expression(False, counters)
        return self.assign(text, lambda s, _: value(s))

    def uniform_assignment(self, counters):
        text, value = self.expression(True, counters)
        return self.assign(text, lambda s, _: value(s), UNIFORM)

    def private_store(self, counters):
        (place, index), (text, value) = self.expression(False, counters, 1), self.expression(False, counters)

        def run(state, active):
            state["own"][active, index(state)[active] % 4] = value(state)[active]
            return active
        return f"own[{place} % 4] = {text};", run

    def exchange(self, counters):
        (text, value), (source, index) = self.expression(False, counters), self.expression(False, counters, 1)
        return self.assign(f"exchange(tile, {text}, {source} % {self.items})",
                           lambda s, _: value(s)[index(s) % self.items])

    def work_group_function(self, counters):
        text, value = self.expression(False, counters, 1)
        if self.random.random() < 0.5:
            return self.assign(f"work_group_reduce_max({text})", lambda s, _: self.same(value(s).max()), UNIFORM)
        return self.assign(f"work_group_scan_inclusive_add({text})", lambda s, _: value(s).cumsum(dtype=np.uint32))

    def by_sub_group(self, function, *arrays):
        parts = [[array[at:at + SUB_GROUP] for array in arrays] for at in range(0, self.items, SUB_GROUP)]
        return np.concatenate([np.broadcast_to(function(*part), len(part[0])) for part in parts]).astype(np.uint32)

    def ballot(self, counters):
        text, holds = self.condition(False, counters, 1)
        return self.assign(f"sub_group_ballot({text}).x", lambda s, active: self.by_sub_group(
            lambda votes: np.packbits(votes, bitorder="little"), holds(s) & active))

    def active_fold(self, counters):
        text, value = self.expression(False, counters, 1)
        name, fold = self.random.choice([("reduce_add", np.sum), ("scan_inclusive_add", np.cumsum)])
        return self.assign(f"sub_group_non_uniform_{name}({text})",
                           lambda s, active: self.by_sub_group(fold, np.where(active, value(s), 0)))

    def shuffle(self, counters):
        (text, value), (lane, index) = self.expression(False, counters, 1), self.expression(False, counters, 1)
        return self.assign(f"sub_group_shuffle({text}, {lane} % get_sub_group_size())", lambda s, _: self.by_sub_group(
            lambda values, lanes: values[lanes % len(values)], value(s), index(s)))

    def jump(self, keyword, uniform, counters):
        text, holds = self.condition(uniform, counters, 5 if keyword == "return" else 2)

        def run(state, active):
            taken = active & holds(state)
            if keyword == "return":
                state["out"] = np.where(taken, state["a"] ^ state["b"], state["out"])
            else:
                state[keyword] = state[keyword] | taken
            return active & ~taken
        return f"if ({text}) " + ("{ out[i] = a ^ b; return; }" if keyword == "return" else f"{keyword};"), run

    def branch(self, depth, together, in_loop, counters):
        uniform = together and self.random.random() < 0.6
        text, holds = self.condition(uniform, counters, 1)
        first, run_first = self.block(depth, uniform, in_loop, counters)
        second, run_second = ("", lambda _, active: active)
        if self.random.random() < 0.5:
            second, run_second = self.block(depth, uniform, in_loop, counters)

        def run(state, active):
            taken = holds(state)
            return run_first(state, active & taken) | run_second(state, active & ~taken)
        return f"if ({text}) {{\n{first}\n}} else {{\n{second}\n}}", run

    def counted(self, least, bound, make_body):
        self.loops += 1
        k, (text, value) = f"k{self.loops}", bound
        body, run_body = make_body(k)

        def run(state, active):
            outer = state.get("break"), state.get("continue")
            trips, left = least + value(state) % 4, np.full(self.items, False)
            for iteration in range(least + 4):
                left |= active & (trips <= iteration)
                state[k], state["break"], state["continue"] = self.same(iteration), left, np.full(self.items, False)
                active = run_body(state, active & (trips > iteration)) | state["continue"]
                left = state["break"]
            state["break"], state["continue"] = outer
            return left
        return f"for (uint {k} = 0, n{k} = {least} + {text} % 4; {k} < n{k}; ++{k}) {{\n{body}\n}}", run

    def loop(self, depth, together, counters):
        uniform = together and self.random.random() < 0.7
        return self.counted(0, self.expression(uniform, counters, 1),
                            lambda k: self.block(depth, uniform, uniform, counters + [k]))

    def ragged_loop(self, counters):
        """The work-items go round a different number of times, and meet at barriers in the first two."""
        def make_body(k):
            (shared, run_shared), (own, run_own) = self.exchange(counters + [k]), self.assignment(counters + [k])
            return f"if ({k} < 2) {shared}\n{own}", lambda s, active: run_own(
                s, run_shared(s, active & (s[k] < 2)) | (active & (s[k] >= 2)))
        return self.counted(2, self.expression(False, counters, 1), make_body)
