// RUN: rvx-opt %this -q --local 256 -k optional -p lower,make-item,make-work-group | FileCheck %this --check-prefix=SHARED
// RUN: rvx-opt %this -q --local 256 -k nested -p lower,make-item | FileCheck %this --check-prefix=NESTED
// RUN: rvx-opt %this -q --local 256 -k small -p lower,make-item,make-work-group | FileCheck %this --check-prefix=SMALL
#define FOUR(x) x x x x

#define STAGE if (*wanted++) { tile[l] = s; barrier(CLK_LOCAL_MEM_FENCE); s += tile[255 - l]; barrier(CLK_LOCAL_MEM_FENCE); } s *= s;
#define START local int tile[256]; int l = get_local_id(0), s = out[l];

// SHARED: lanes along x{{.*}}; to save compile time, all barriers share one loop
kernel void optional(global int *out, global int *wanted) { START FOUR(FOUR(STAGE STAGE)) out[l] = s; }

// NESTED: to save compile time, large loops are not optimised
kernel void nested(global int *out, int n) { FOUR(FOUR(for (int k = 0; k < n; ++k))) out[*out] = 1; }

// RUN: rvx-opt %this -q -k straight -p lower,make-item,make-work-group | FileCheck %this --check-prefix=STRAIGHT
// STRAIGHT: instructions are not scheduled
kernel void straight(volatile global int *out) { FOUR(FOUR(FOUR(FOUR(FOUR(*out *= *out; *out += 3;))))) }

// SMALL: lanes along x
// SMALL-NOT: compile time
kernel void small(global int *out, global int *wanted) { START FOUR(STAGE) out[l] = s; }
