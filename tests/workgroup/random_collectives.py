"""The statements of random_kernels.py that call work-group and sub-group functions."""

import numpy as np

SUB_GROUP = 8
TYPES = {"char": np.int8, "uchar": np.uint8, "short": np.int16, "ushort": np.uint16, "int": np.int32, "uint": np.uint32,
         "long": np.int64, "ulong": np.uint64, "half": np.float16, "float": np.float32, "double": np.float64}
WORK_GROUP_TYPES = list(TYPES)[4:]
ARITHMETIC = {"add": np.add, "min": np.minimum, "max": np.maximum, "mul": np.multiply}
BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
FORMS = ["reduce", "scan_inclusive", "scan_exclusive", "scan_exclusive"]  # only the last shows an identity

PRELUDE = """
__attribute__((noinline)) uint await(local atomic_uint *flag) { while (!atomic_load(flag)) ; return atomic_load(flag); }
uint peers_at_return(uint key) {
  for (;;) {
    { uint first = sub_group_broadcast_first(key); if (key != first) continue; }
    return sub_group_ballot(1).x;
  }
}
uint peers_at_label(uint key) {
  uint peers = 0;
  {
    uint rounds = 0;
    for (;;) {
      if (key != sub_group_broadcast_first(key)) continue;
      count: peers = sub_group_ballot(1).x;
      if (rounds++ < key) goto count;
      goto cleanup;
    }
    cleanup: ;
  }
  return peers & sub_group_ballot(1).x;
}
uint peers_before_label(uint key) {
  uint peers;
  { uint k = 0; for (;;) if (k++ == key) { peers = sub_group_ballot(1).x; goto cleanup; } cleanup: ; }
  return peers & sub_group_ballot(1).x;
}
"""

# Each adds up the flags of the later sub-groups, once they are all set.
POLLS = [
    "for (uint k = me + 1, seen; k < count;) if ((seen = atomic_load(flags + k))) sum += seen, ++k;",
    "for (uint k = me + 1; k < count; ++k) sum += await(flags + k);",
    "for (uint k = me + 1; k < count; ++k) { while (!((volatile local uint *)flags)[k]) ; sum += tile[k]; }",
    "for (uint set = 0; set < count - me - 1;) { set = sum = 0;"
    " for (uint k = me + 1; k < count; ++k) { uint seen = atomic_load(flags + k); set += seen % 2; sum += seen; } }",
    "for (uint k = me + 1; k < count; ++k) { while (sub_group_any(!atomic_load(flags + k))) ; sum += tile[k]; }"]


def is_real(type_name):
    return np.dtype(TYPES[type_name]).kind == "f"


def to_type(type_name, text, value):
    """Real numbers are small and whole, so that no order of operations rounds them."""
    if is_real(type_name):
        return f"({type_name})((int)({text} % 5) - 2)", lambda s: (value(s) % 5 - 2.0).astype(TYPES[type_name])
    return f"({type_name})((int){text} * 65537L)", lambda s: (
        value(s).astype(np.int32).astype(np.int64) * 65537).astype(TYPES[type_name])


def to_word(type_name, text):
    return f"as_uint((float){text})" if is_real(type_name) else f"(uint)((ulong){text} % 4294967291)"


def word_of(values):
    values = np.asarray(values)
    if values.dtype.kind == "f":
        return values.astype(np.float32).view(np.uint32)
    return (values.astype(np.uint64) % np.uint64(4294967291)).astype(np.uint32)


def fold_model(form, operation):
    name = operation.removeprefix("logical_")

    def model(values):
        dtype = values.dtype
        low, high = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        identity = {"mul": 1, "min": high, "max": low, "and": -1, "logical_and": 1}.get(operation, 0)
        operands = values if name == operation else (values != 0).astype(dtype)
        scan = (ARITHMETIC | BITWISE)[name].accumulate(operands, dtype=dtype)
        return {"reduce": scan[-1:], "scan_inclusive": scan,
                "scan_exclusive": np.append(np.array([identity]).astype(dtype), scan[:-1])}[form]
    return model


def among_active(model, *operands, span=SUB_GROUP):
    """Gives `model` the lanes of the active work-items in each `span`, and their operands."""
    def value(state, active):
        result, arrays = np.zeros(len(active), np.uint32), [operand(state) for operand in operands]
        for first in range(0, len(active), span):
            lanes = np.flatnonzero(active[first:first + span])
            if len(lanes):
                result[first + lanes] = model(lanes, *(array[first + lanes] for array in arrays))
        return result
    return value


def bits_of(lanes):
    return int(sum(1 << int(lane) for lane in lanes))


class Statements:
    def collective_kinds(self, place):
        whole = place.together and not self.is_guarded
        kinds = [self.work_group_fold, self.work_group_function] * whole
        if self.with_sub_groups:
            kinds += 3 * [self.active_lanes_function] + [self.sub_group_fold, self.shuffle, self.lane_exchange] * whole
            kinds += [self.peers] * (not self.is_foreign)
            kinds += [self.relay] * (whole and self.with_waiting)
        return kinds

    def waiting(self, place):
        can_relay = self.with_sub_groups and place.together and not self.is_guarded
        return self.sequence([self.locked(place)] + ([self.relay(place)] if can_relay else []))

    def fold(self, place, prefix, types, operations, forms=FORMS, span=SUB_GROUP, extra=""):
        form, operation = self.random.choice(forms), self.random.choice(operations)
        type_name = self.random.choice([name for name in types if operation in ARITHMETIC or not is_real(name)])
        text, value = to_type(type_name, *self.expression(place))
        call = f"{prefix}_{form}_{operation}"
        if operation.startswith("logical_"):
            type_name, (test, holds) = "int", self.condition(place)
            text, value = f"({test}) * 6", lambda s: holds(s).astype(np.int32) * 6
        model = fold_model(form, operation)
        result = f"!!{call}({text}{extra})" if operation.startswith("logical_") else f"{call}({text}{extra})"
        return self.assign(to_word(type_name, result), among_active(lambda _, x: word_of(model(x)), value, span=span),
                           prefix == "work_group" and form == "reduce")

    def work_group_fold(self, place):
        return self.fold(place, "work_group", WORK_GROUP_TYPES, ["add", "min", "max"], span=self.items)

    def sub_group_fold(self, place):
        return self.fold(place, "sub_group", TYPES, ["add", "min", "max"])

    def work_group_function(self, place):
        if self.random.random() < 0.4:
            name, (test, holds) = self.random.choice(["all", "any"]), self.condition(place)
            return self.assign(f"!!work_group_{name}({test})", lambda s, _: getattr(np, name)(holds(s)), True)
        type_name = self.random.choice(WORK_GROUP_TYPES)
        (text, value), (source, index) = to_type(type_name, *self.expression(place)), self.expression(place, True)
        dimensions = range(len(self.local_size))

        def chosen(state, _):
            found = [state["get_local_id"][d] == index(state) % state["get_local_size"][d] for d in dimensions]
            return word_of(value(state))[np.argmax(np.all(found, axis=0))]
        ids = ", ".join(f"{source} % get_local_size({d})" for d in dimensions)
        return self.assign(to_word(type_name, f"work_group_broadcast({text}, {ids})"), chosen, True)

    def active_lanes_function(self, place):
        operations = [*ARITHMETIC, *BITWISE, *(f"logical_{name}" for name in BITWISE)]
        choice = self.random.random()
        if choice < 0.25:
            return self.fold(place, "sub_group_non_uniform", TYPES, operations)
        if choice < 0.35:
            size = self.random.choice([size for size in (1, 2, 4, 8) if size <= self.items])
            return self.fold(place, "sub_group_clustered", TYPES, operations, ["reduce"], size, f", {size}")
        if choice < 0.5:
            type_name = self.random.choice(list(TYPES))
            text, value = to_type(type_name, *self.expression(place))
            call, model = self.random.choice([
                (to_word(type_name, f"sub_group_broadcast_first({text})"), lambda _, x: word_of(x[:1])),
                (f"!!sub_group_non_uniform_all_equal({text})", lambda _, x: np.all(x == x[0]))])
            return self.assign(call, among_active(model, value))
        test, holds = self.condition(place)
        ballot, everyone = f"sub_group_ballot({test})", "sub_group_ballot(1)"
        whole = (1 << min(SUB_GROUP, self.items)) - 1
        call, model = self.random.choice([
            (f"{ballot}.x", lambda lanes, x: bits_of(lanes[x])),
            (f"{everyone}.x", lambda lanes, _: bits_of(lanes)),
            ("!!sub_group_elect()", lambda lanes, _: lanes == lanes[0]),
            (f"!!sub_group_non_uniform_all({test})", lambda _, x: x.all()),
            (f"!!sub_group_non_uniform_any({test})", lambda _, x: x.any()),
            (f"!!sub_group_inverse_ballot({ballot})", lambda _, x: x),
            (f"!!sub_group_ballot_bit_extract({ballot}, 0)", lambda lanes, x: 0 in lanes[x]),
            (f"sub_group_ballot_bit_count({ballot})", lambda _, x: x.sum()),
            (f"sub_group_ballot_inclusive_scan({ballot})", lambda _, x: x.cumsum()),
            (f"sub_group_ballot_exclusive_scan({ballot})", lambda _, x: x.cumsum() - x),
            (f"sub_group_ballot_find_msb({everyone})", lambda lanes, _: lanes[-1]),
            (f"sub_group_non_uniform_broadcast(l % 8, sub_group_ballot_find_lsb({everyone}))", lambda lanes, _: lanes[0]),
            *((f"get_sub_group_{name}_mask().x", lambda lanes, _, mask=mask: mask(1 << lanes) & whole)
              for name, mask in self.random.sample([("eq", lambda bit: bit), ("lt", lambda bit: bit - 1),
                                                    ("le", lambda bit: 2 * bit - 1), ("ge", lambda bit: -bit),
                                                    ("gt", lambda bit: -2 * bit)], 1))])
        return self.assign(call, among_active(model, holds))

    def peers(self, place):
        """The work-items with one key leave a loop in each round."""
        name = self.random.choice(["peers_at_return", "peers_at_label", "peers_before_label"])
        text, value = self.expression(place)
        return self.assign(f"{name}({text} % 3)", among_active(
            lambda lanes, x: [bits_of(lanes[x % 3 == key]) for key in x % 3], value))

    def shuffle(self, place):
        """What is taken from a lane that does not exist is dropped."""
        type_name = self.random.choice(list(TYPES))
        text, value = to_type(type_name, *self.expression(place))
        most, lane = min(SUB_GROUP, self.items), "get_sub_group_local_id()"
        name, source, model = self.random.choice([
            ("shuffle({x}, {d})", "{d}", lambda _, d: d), ("broadcast({x}, {d})", "{d}", lambda _, d: d),
            (f"broadcast(({type_name}3)(0, 0, {{x}}), {{d}}).z", "{d}", lambda _, d: d),
            ("shuffle_xor({x}, {d})", f"({lane} ^ {{d}})", np.bitwise_xor),
            ("shuffle_up({x}, {d})", f"{lane} - {{d}}", np.subtract),
            ("shuffle_down({x}, {d})", f"{lane} + {{d}}", np.add),
            ("rotate({x}, {d})", f"({lane} + {{d}}) % {most}", lambda lanes, d: (lanes + d) % most),
            *[("clustered_rotate({x}, {d}, 2)", f"({lane} ^ {{d}} % 2)", lambda lanes, d: lanes ^ d % 2)] * (most >= 2)])
        amount, distance = self.expression(place, uniform=not name.startswith("shuffle"))
        amount = f"({amount} % get_sub_group_size())"

        def taken(lanes, values, distances):
            sources = model(lanes, distances.astype(int) % len(lanes))
            return np.where((0 <= sources) & (sources < len(lanes)), word_of(values)[sources % len(lanes)], 0)
        use, run = self.assign(f"{source.format(d=amount)} < get_sub_group_size() ? taken : 0",
                               among_active(taken, value, distance))
        return f"{{ uint taken = {to_word(type_name, 'sub_group_' + name.format(x=text, d=amount))}; {use} }}", run

    def lane_exchange(self, place):
        (text, value), (source, index) = self.expression(place), self.expression(place)
        wait = self.random.choice(["sub_group_barrier(CLK_LOCAL_MEM_FENCE);",
                                   "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);"])
        name, (test, holds) = self.random.choice(["all", "any"]), self.condition(place)
        use, run = self.assign(
            f"tile[l / 8 * 8 + {source} % get_sub_group_size()] + !sub_group_{name}({test})",
            among_active(lambda _, x, lanes, votes: x[lanes % len(x)] + np.uint32(not getattr(np, name)(votes)),
                         value, index, holds))
        return f"tile[l] = {text}; {wait} {use} {wait}", run

    def relay(self, place):
        """Each sub-group waits for all the later ones, which on one hart have yet to start."""
        text, value = self.expression(place)

        def later(state, _):
            flags = value(state)[::SUB_GROUP] | np.uint32(1)
            return (flags.sum(dtype=np.uint32) - flags.cumsum(dtype=np.uint32))[state["l"] // SUB_GROUP]
        use, run = self.assign("sum", later)
        wait = "barrier(CLK_LOCAL_MEM_FENCE);"
        return f"""{{ local atomic_uint *flags = (local atomic_uint *)tile;
uint me = get_sub_group_id(), count = get_num_sub_groups(), sum = 0;
{wait} tile[l] = 0; {wait} if (l % 8 == 0) atomic_store(flags + me, {text} | 1);
{self.random.choice(POLLS)} {use} {wait} }}""", run
