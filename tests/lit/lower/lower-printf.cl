// RUN: rvx-opt %this -p lower-printf | FileCheck %this
// CHECK-LABEL: define {{.*}}@k(
// CHECK-NOT: call {{.*}}@printf(
// CHECK: call {{.*}}@__rvx_printf_
// CHECK-NOT: call {{.*}}@printf(
// CHECK: ret void
kernel void k(int x) { printf("%d %s\n", x, "text"); }
