; RUN: rvx-opt %this -p forget-aliasing-across-barriers | FileCheck %this
; CHECK: store i32 1, ptr %p, align 4{{$}}
; RUN: sed '/^  call/d' %this | rvx-opt - -p forget-aliasing-across-barriers | FileCheck %this --check-prefix=KEPT
; KEPT: store i32 1, ptr %p, align 4, !tbaa
define void @item(ptr %p) {
  store i32 1, ptr %p, !tbaa !0
  call void @__rvx_barrier()
  ret void
}
declare void @__rvx_barrier()
!0 = !{!1, !1, i64 0}
!1 = !{!"int", !{!"root"}, i64 0}
