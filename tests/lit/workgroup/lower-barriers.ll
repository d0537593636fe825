; Each region gets a loop over the work-items. What was loaded before the barrier is kept for each of them, while the
; address is computed again.
; RUN: rvx-opt %this --local 16 -p lower-barriers | FileCheck %this --implicit-check-not='call {{.*}}@__rvx' \
; RUN:   --implicit-check-not=parallel_accesses
; CHECK: %context = alloca [64 x i8]
; CHECK-NOT: %context{{[0-9]+}} = alloca
; CHECK: load i32, ptr addrspace(1)
; CHECK: getelementptr i32, ptr addrspace(1) %data
; CHECK: store i32 %{{.*}}, ptr addrspace(1)

; RUN: rvx-opt %this --local 16 -p 'lower-barriers<parallel>' | FileCheck %this --check-prefix=PARALLEL
; PARALLEL: load i32, ptr addrspace(1) {{.*}} !llvm.access.group
; PARALLEL: !"llvm.loop.parallel_accesses"

; One work-item needs no loop.
; RUN: rvx-opt %this --local 1 -p lower-barriers | FileCheck %this --check-prefix=ALONE --implicit-check-not=' br '
; ALONE: getelementptr i32, ptr addrspace(1) %data, i32 0
define void @item(ptr addrspace(1) %data) {
  %id = call i32 @__rvx_local_id(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %value = load i32, ptr addrspace(1) %own
  call void @__rvx_barrier()
  store i32 %value, ptr addrspace(1) %own
  ret void
}
declare i32 @__rvx_local_id(i32) memory(none) nounwind willreturn
declare void @__rvx_barrier() convergent
