// RUN: rvx-opt %this -q -k guarded -p 'prepare-summary,print<summary>' | FileCheck %this --check-prefix=GUARDED
// GUARDED: reads 4 bytes of argument 1 at {{.*}}local_id(0){{.*}} + 1)) * 4)
// GUARDED-NEXT: if {{.*}}local_id(0){{.*}} < parameter(40), signed
// GUARDED-NEXT: writes 4 bytes of argument 0 at {{.*}}local_id(0)
kernel void guarded(global int *to, global int *from, int n) {
  int i = get_global_id(0);
  if (i < n)
    to[i] = from[i + 1];
}

// RUN: rvx-opt %this -q -k scatter -p 'prepare-summary,print<summary>' | FileCheck %this --check-prefix=SCATTER
// SCATTER: synchronises
// SCATTER: updates 4 bytes of argument 0 at {{.*}}?
kernel void scatter(global int *bins, global int *keys) { atomic_inc(&bins[keys[get_global_id(0)]]); }

// RUN: rvx-opt %this -q -k strided -p 'prepare-summary,print<summary>' | FileCheck %this --check-prefix=STRIDED
// STRIDED: is a sweep
// STRIDED: loop 0
// STRIDED: writes 4 bytes of argument 0 at {{.*}}iteration(0)
kernel void strided(global int *x, ulong n) {
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
    x[i] = 0;
}

// RUN: rvx-opt %this -q -k leaves -p 'prepare-summary,print<summary>' | FileCheck %this --check-prefix=LEAVES
// LEAVES: may skip barriers
kernel void leaves(global int *x) {
  if (x[get_global_id(0)])
    return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  x[0] = 1;
}

// RUN: rvx-opt %this -q -k chases -p 'prepare-summary,print<summary>' | FileCheck %this --check-prefix=CHASES
// CHASES: never fused, because it uses a pointer that does not come from an argument
kernel void chases(global ulong *x) { *(global int *)x[0] = 1; }

// RUN: rvx-opt %this -q -k rows -p 'prepare-summary,print<summary>' | FileCheck %this --check-prefix=ROWS
// ROWS: while {{.*}}iteration(0){{.*}} < parameter(32), signed
// ROWS-NEXT: while {{.*}}iteration(0){{.*}} < parameter(36), signed
// ROWS: writes 4 bytes of argument 0 at {{.*}}(7 then ?)
kernel void rows(global int *x, int rows, int limit) {
  for (int y = 0, i = 7; y < rows && y < limit; ++y, i *= 3)
    x[i] = 0;
}
