; RUN: rvx-opt %this -p forget-aliasing | FileCheck %this
; CHECK: define void @f(ptr %p)
; CHECK-NEXT: load i32, ptr %p, align 4{{$}}
; CHECK-NEXT: store i32 %x, ptr %p, align 4{{$}}
define void @f(ptr noalias %p) {
  %x = load i32, ptr %p, !invariant.load !{}
  store i32 %x, ptr %p, !tbaa !0
  ret void
}
!0 = !{!1, !1, i64 0}
!1 = !{!"int", !{!"root"}, i64 0}
