"""The ways in which programs add floats atomically. Each must run in lanes, and lose no update."""

import unittest

import test_lanes

CAS = "atomic_cmpxchg((volatile global uint *)p, old, as_uint(as_float(old) + x))"
FORMS = {
    "found": f"uint seen = as_uint(*p), old; do old = seen; while ((seen = {CAS}) != old);",
    "reloaded": f"uint old; do old = *(volatile global uint *)p; while ({CAS} != old);",
    "reloaded_float": f"uint old; do old = as_uint(*p); while ({CAS} != old);",
    "read_by_atomic": f"uint old; do old = atomic_add((volatile global uint *)p, 0); while ({CAS} != old);",
    "floats_compared": f"float seen = *p; uint old; do {{ old = as_uint(seen); seen = as_float({CAS}); }} "
                       "while (seen != as_float(old));",
    "pair": """union { uint2 bits; float2 value; } seen, old, sum; seen.value = *(volatile global float2 *)p;
        do { old.value = seen.value; sum.value = old.value + x + old.value.y * 0;
             seen.bits.x = atomic_cmpxchg((volatile global uint *)p, old.bits.x, sum.bits.x);
        } while (seen.bits.x != old.bits.x);""",
    "wide_pair": """union { ulong bits; float2 value; } seen, old, sum; seen.value = *(volatile global float2 *)p;
        do { old.value = seen.value; sum.value = old.value + (float2)(x, 0);
             seen.bits = atom_cmpxchg((volatile global ulong *)p, old.bits, sum.bits);
        } while (seen.bits != old.bits);""",
    "c11": """volatile global atomic_float *a = (volatile global atomic_float *)p; float old = atomic_load(a);
        while (!atomic_compare_exchange_weak(a, &old, old + x));""",
    "exchange": "float rest = x; while ((rest = atomic_xchg(p, atomic_xchg(p, 0.0f) + rest)) != 0.0f);",
    "exchange_ahead": """float sum = atomic_xchg(p, 0.0f) + x, rest;
        while ((rest = atomic_xchg(p, sum)) != 0.0f) sum = atomic_xchg(p, 0.0f) + rest;""",
    "in_loops": f"""for (int j = 0; j < one; ++j) {{ if (x < j) break; for (int k = 0; k < one; ++k) if (x > k) {{
        uint old; do old = as_uint(*p); while ({CAS} != old); }} if (x > 9) break; }}""",
}


class FloatAtomics(test_lanes.Profiled):
    def test_every_form(self):
        self.in_lanes(f"""
            for name, add in {FORMS!r}.items():
                source = '''kernel void %s(global float *sums, global float *v, int one) {{
                  int i = get_global_id(0); volatile global float *p = sums + i %% 4 * 2;
                  float x = exp(exp(v[i]) - 1); %s }}''' % (name, add)
                out = launch(source, 1024, 64, np.zeros(8, np.float32), np.zeros(1024, np.float32), np.int32(1),
                             options='-cl-std=CL3.0')
                assert out.tolist() == [256, 0] * 4, (name, out)
        """)


if __name__ == "__main__":
    unittest.main()
