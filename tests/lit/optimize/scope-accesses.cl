// RUN: rvx-opt %this --local 64 -p lower,make-item,scope-accesses | FileCheck %this

// `a` and `b` may be one buffer, so neither lists the other.
// CHECK: store i32 1, {{.*}} !alias.scope ![[A:[0-9]+]], !noalias ![[APART:[0-9]+]]
// CHECK: store i32 2, {{.*}} !alias.scope ![[B:[0-9]+]], !noalias ![[APART]]
// CHECK: store i32 3, {{.*}} !alias.scope ![[C:[0-9]+]], !noalias
// CHECK: store i32 4, {{.*}} !alias.scope ![[TILE:[0-9]+]], !noalias
// CHECK: store volatile i32 5,
// CHECK-NOT: !alias.scope
// CHECK: store i32 6,
// CHECK-NOT: !alias.scope
// CHECK: ret void
// CHECK: ![[APART]] = !{![[OF_C:[0-9]+]], ![[OF_TILE:[0-9]+]]}
// CHECK: ![[C]] = !{![[OF_C]]}
// CHECK: ![[TILE]] = !{![[OF_TILE]]}
kernel void k(global int *a, global int *b, global int *restrict c, local int *tile, int which) {
  int i = get_global_id(0);
  a[i] = 1;
  b[i + which] = 2;
  c[i] = 3;
  tile[i] = 4;
  ((volatile global int *)a)[i + 64] = 5;
  (which ? a : c)[i + 128] = 6;
}
