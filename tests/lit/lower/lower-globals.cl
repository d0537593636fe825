// Variables that can change move to the buffer that all of a program's kernels share. Plain constants stay.
// RUN: rvx-opt %this --options=-cl-std=CL2.0 -p lower-globals,drop-unreachable \
// RUN:   | FileCheck %this --implicit-check-not=@count --implicit-check-not=@other
// CHECK: @table = {{.*}}constant
// CHECK: [[BUFFER:%.+]] = call {{.*}}@__rvx_program_globals()
// CHECK-NEXT: getelementptr inbounds i8, ptr addrspace(1) [[BUFFER]], i64 0

// RUN: rvx-opt %this --options=-cl-std=CL2.0 -k __rvx_init_globals -p lower-globals,drop-unreachable \
// RUN:   | FileCheck %this --check-prefix=FIRST
// FIRST: constant i32 7
// FIRST: define spir_kernel void @__rvx_init_globals()
// FIRST: call void @llvm.memcpy

// RUN: not rvx-opt %this --options=-cl-std=CL2.0 -k absent -p lower-globals 2>&1 | FileCheck %this --check-prefix=ABSENT
// ABSENT: error: the program has no kernel named 'absent'
global long total;
global int count = 7;
constant int table[2] = {1, 2};
kernel void k(int i) { count += table[i]; }
kernel void other(void) { total = 1; }
