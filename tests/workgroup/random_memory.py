"""The statements of random_kernels.py that work on memory: private, aliased, shared across barriers, and locked."""

import numpy as np

FIELDS = 3  # of each work-item's record, which `to`, `from` and `fixed` may all point to
TOTALS = 12  # words: 2 is a lock, 3 and 4 are a ticket lock, 7 to 9 stay zero, and 10 is a lock that names its owner
REAL_SUM = 5  # the word that holds a float
SUMS = [0, 1, 6, 11]  # the words that atomics and the three locks add to

PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { uchar tag; uint word[3]; } Cells;
constant uint primes[4] = {2, 3, 5, 7};
global uint scale = 3;

uint exchange(local uint *tile, uint value, uint from) {
  tile[get_local_linear_id()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = tile[from];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}
void pass_on(local uint *restrict from, local uint *restrict to, uint l) {
  uint value = from[l];
  barrier(CLK_LOCAL_MEM_FENCE);
  to[l] = 3 * value + 1;
}
uint scramble(uint x) { for (uint k = 0; k < 20; ++k) x = (x ^ x >> 3) * 5; return x; }
void put(uint *restrict place, uint value) { __builtin_assume(place); *place = value; }
void take_again(global uint *lock) { if (atomic_xchg(lock, 1)) { take_again(lock); atomic_or(lock, 0); } }
uint fibonacci(uint n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__attribute__((noinline)) void take(global uint *lock) { while (atomic_xchg(lock, 1)) ; }
__attribute__((noinline)) void attempt(global uint *lock, uint *busy) { *busy = atomic_xchg(lock, 1); }
"""

BARRIERS = ["barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
            "work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device)",
            "work_group_barrier(CLK_GLOBAL_MEM_FENCE, u % 2 ? memory_scope_device : memory_scope_work_group)"]

# Each takes a lock. `Z` is zero, which the compiler cannot know. Those that read their owner back have a word of their
# own: another group's failed atomic_xchg would erase the owner's name, and the owner would wait for ever.
LOCKS = [
    "while (atomic_cmpxchg(totals + 2, 0, 1)) ;",
    "do { atomic_cmpxchg(totals + 10, 0, i + 1); mem_fence(CLK_GLOBAL_MEM_FENCE); } while (totals[10] != i + 1);",
    "while (*(volatile global uint *)(totals + 2) || atomic_or(totals + 2, 1)) ;",
    "take(totals + 2);",
    "struct Lock { uint words[3]; } seen; do { atomic_cmpxchg(totals + 10, 0, i + 1); __builtin_memset(spare + l, 0, Z);"
    " seen = *(global struct Lock *)(totals + 8); } while (seen.words[2 + Z] != i + 1);",
    "uint word, *busy = spare + l; if (Z) busy = &word; do spare[l] = atomic_xchg(totals + 2, 1); while (*busy);",
    "do { atomic_cmpxchg(totals + 10, 0, i + 1); __asm__ volatile(\"\" ::: \"memory\"); } while (totals[10] != i + 1);",
    "uint old = 0; while (!atomic_compare_exchange_strong((global atomic_uint *)totals + 2 + old * Z, &old, 1)) old = 0;",
    "take_again(totals + 2);",
    "uint word, *busy = spare + l; if (Z) busy = &word;"
    " do *busy = atomic_xchg(totals + 2, 1); while (spare[l]);",
    "for (uint tries = 0;;) { if (atomic_xchg(totals + 2, 1)) { if (++tries % 2) continue;"
    " spare[l] = primes[tries % 4]; } else break; }",
    "uint old; do old = *(volatile global uint *)(totals + 8); while (atomic_cmpxchg(totals + 2, old, 1) != old);",
    "uint busy[4] = {0}; do attempt(totals + 2, busy + l % 4); while (busy[(l + Z) % 4]);",
    "do spare[l] = atomic_xchg(totals + 2, 1); while (spare[l + Z]);",
    "for (uint k = 0; k < 1 + Z;) if (!atomic_xchg(totals + 2 + k, 1)) ++k;",
    "for (uint got = 0; !got;) for (uint k = 0; k < 2 + Z; ++k) if (!got) got = !atomic_or(totals + 2, 1);",
    "uint old; do { uint seen = 0; do old = seen; while ((seen = atomic_cmpxchg(totals + 2, old, old | 1)) != old); }"
    " while (old);",
    "if (l % 2) goto laterN; againN: spare[l] = l; laterN: if (atomic_xchg(totals + 2, 1)) goto againN;",
    "uint mine = atomic_inc(totals + 3); while (totals[4] != mine) mem_fence(CLK_GLOBAL_MEM_FENCE);"]

# Each adds `x` to totals[0], and waits for nobody.
UPDATES = [
    "uint old, seen = 0; do old = seen; while ((seen = atomic_cmpxchg(totals, old, old + x)) != old);",
    "uint old; do old = *(volatile global uint *)totals; while (atomic_cmpxchg(totals, old, old + x) != old);",
    "uint old = 0; while (!atomic_compare_exchange_weak((global atomic_uint *)totals, &old, old + x)) ;",
    "for (uint k = 0; k < 2 + Z; ++k) atomic_add(totals, k ? x - 1 : 1);",
    "spare[l] = 3; for (uint k = 0, at = l + Z; k < spare[at]; ++k) if (k % 2) atomic_add(totals, x);",
    "spare[l] = 3; for (ulong k = 0, at = l + Z; k < spare[at]; ++k) if (k == 1) atomic_add(totals, x);",
    "for (int k = Z - 2; k < (int)totals[8]; ++k) atomic_add(totals + Z * k, k + 1 ? x - 1 : 1);",
    "float old, seen = 0; do old = seen; while (as_uint(seen = as_float(atomic_cmpxchg(totals + 5, as_uint(old),"
    " as_uint(old + 1)))) != as_uint(old)); atomic_add(totals, x - 1);",
    "uint old = 0; do if (Z) break; while (!atomic_compare_exchange_weak((global atomic_uint *)totals, &old, old + x));",
    "for (uint k = 0; k < 2 + Z; ++k) { if (Z) printf(\"%u\", k); atomic_add(totals, k * x); }",
    "uint text[3] = {1, x - 1, 0}; for (uint k = Z; k < 2 + Z; ++k) spare[l] = atomic_add(totals, text[k]);",
    "atomic_add(totals, x); for (global uint *p = totals + 7; !*p && p < totals + 9 + Z; ++p) atomic_add(totals, Z);"]


def scramble(x):
    for _ in range(20):
        x = (x ^ x >> np.uint32(3)) * np.uint32(5)
    return x


class Statements:
    def memory_kinds(self, place):
        kinds = [self.private_store, self.record_store, self.private_pointer, self.update, self.address_spaces]
        if self.with_waiting:
            kinds.append(self.locked)
        if place.together:
            kinds += [self.exchange, self.exchange, self.record_update, self.ping_pong, self.retyped]
        return kinds + [self.asynchronous_copy] * (place.together and not self.is_guarded)

    def load(self, text, index):
        return self.random.choice([
            (f"own[{text} % 4]", lambda s: s["own"][s["l"], index(s) % 4]),
            (f"cells.word[{text} % 3]", lambda s: s["cells"][s["l"], 1 + index(s) % 3]),
            (f"(cells.tag + {text})", lambda s: (s["cells"][:, 0] & 0xff) + index(s)),
            (f"primes[{text} % 4]", lambda s: np.array([2, 3, 5, 7], np.uint32)[index(s) % 4]),
            (f"(scale * {text})", lambda s: np.uint32(3) * index(s)),
            (f"fibonacci({text} % 5)", lambda s: np.array([0, 1, 1, 2, 3], np.uint32)[index(s) % 5]),
            *((f"{name}[{FIELDS} * i + {text} % {FIELDS}]", lambda s: s["from"][s["l"], index(s) % FIELDS])
              for name in ("from", "fixed"))])

    def store(self, target, array, column, value):
        text, model = value

        def run(state, active):
            state[array][active, column(state)[active]] = model(state)[active]
            return active
        return f"{target} = {text};", run

    def private_store(self, place):
        (text, index), value = self.expression(place), self.expression(place, depth=2)
        if self.random.random() < 0.4:
            return self.store(f"cells.word[{text} % 3]", "cells", lambda s: 1 + index(s) % 3, value)
        return self.store(f"own[{text} % 4]", "own", lambda s: index(s) % 4, value)

    def record_store(self, place):
        text, index = self.expression(place)
        target, value = f"to[{FIELDS} * i + {text} % {FIELDS}]", self.expression(place)
        plain, run = self.store(target, "to", lambda s: index(s) % FIELDS, value)
        return self.random.choice([plain, f"put(&{target}, {value[0]});"]), run

    def barrier(self):
        return self.random.choice(BARRIERS) + ";", lambda _, active: active

    def record_update(self, place):
        """Straight code between barriers, as LLVM's loop vectoriser likes it. Each field is made from another."""
        def update(field, source, name):
            value = f"{name}[{FIELDS} * i + {source}] * 3", lambda s: s["from"][:, source] * np.uint32(3)
            return self.store(f"to[{FIELDS} * i + {field}]", "to", lambda s: s["same"](field), value)
        fields, sources = (self.random.sample(range(FIELDS), FIELDS) for _ in range(2))
        plain = BARRIERS[0] + ";" if place.together else "", lambda _, active: active
        name = self.random.choice(["from", "from", "fixed"])
        return self.sequence([plain, *(update(*pair, name) for pair in zip(fields, sources)), plain])

    def private_pointer(self, place):
        """An array that lives for a short while, and a pointer that may be to it or to `own`."""
        (test, holds), (text, index) = self.condition(place), self.expression(place)
        between = self.barrier()[0] if place.together and self.random.random() < 0.6 else ""
        qualifier = self.random.choice(["", "volatile"])
        use, run_use = self.assign(f"p[{text} % 4] + (p == own)", lambda s, _: np.where(
            holds(s), s["own"][s["l"], index(s) % 4] + 1, np.choose(index(s) % 4, [s["a"], s["b"], s["c"], s["l"]])))
        return f"""{{ uint brief[4] = {{a, b, c, l}}; private uint *{qualifier} p = {test} ? own : brief;
{between} {use} }}""", run_use

    def address_spaces(self, place):
        text, index = self.expression(place)
        use, run = self.assign("!to_global(p) + 2 * !to_local(p) + 4 * !to_private(p)",
                               lambda s, _: np.array([6, 5, 3])[index(s) % 3])
        return f"{{ uint *spaces[3] = {{to, tile, own}}, *p = spaces[{text} % 3]; {use} }}", run

    def exchange(self, place):
        (text, value), (source, index) = self.expression(place, depth=2), self.expression(place)
        return self.assign(f"exchange(tile, {text}, {source} % n)",
                           lambda s, _: value(s)[index(s) % s["n"]])

    def ping_pong(self, place):
        (text, value), (steps, count) = self.expression(place), self.expression(place, True)

        def result(state, _):
            current = value(state)
            for step in range(4):
                current = np.where(step <= count(state) % 4, np.uint32(3) * current + np.uint32(1), current)
            return current
        use, run = self.assign("p[l]", result)
        return f"""{{ local uint *p = tile, *q = spare, *was; p[l] = {text};
for (uint k = 0, last = {steps} % 4; k <= last; ++k) {{ pass_on(p, q, l); was = p; p = q; q = was; }} {use} }}""", run

    def retyped(self, place):
        """Local memory that is written as one type and, after a barrier, read as another."""
        text, value = self.expression(place)
        use, run = self.assign("spare[l]", lambda s, _: (value(s) % 99).astype(np.float32).view(np.uint32))
        wait = BARRIERS[0]
        return f"spare[l] = 1; {wait}; ((local float *)spare)[l + totals[7]] = {text} % 99; {wait}; {use} {wait};", run

    def asynchronous_copy(self, _):
        """Of the first field of the records in the group's first row."""
        use, run = self.assign("tile[l % get_local_size(0)]", lambda s, _: s["from"][s["get_local_id"][0], 0])
        first = "i - get_local_id(0) - get_global_size(0) * (get_local_id(1) + get_global_size(1) * get_local_id(2))"
        return f"""{{ {BARRIERS[0]};
event_t copy = async_work_group_strided_copy(tile, from + {FIELDS} * ({first}), get_local_size(0), {FIELDS}, 0);
wait_group_events(1, &copy);
{use} {BARRIERS[0]}; }}""", run

    def adding(self, place, code):
        text, value = self.expression(place)

        def run(state, active):
            state["total"].append(int(value(state)[active].sum(dtype=np.uint64)))
            return active
        number = next(self.numbers)
        code = code.replace("Z", "totals[7]").replace("laterN", f"later{number}").replace("againN", f"again{number}")
        return f"{{ uint x = {text}; {code} }}", run

    def update(self, place):
        return self.adding(place, self.random.choice(UPDATES))

    def locked(self, place):
        lock = self.random.choice(LOCKS)
        if "mine" in lock:
            word, release = 6, "atomic_inc(totals + 4)"
        elif "totals + 10" in lock:
            word, release = 11, "atomic_xchg(totals + 10, 0)"
        else:
            word, release = 1, "atomic_xchg(totals + 2, 0)"
        fence = "mem_fence(CLK_GLOBAL_MEM_FENCE);"
        return self.adding(place, f"{lock} {fence} totals[{word}] += x; {fence} {release};")
