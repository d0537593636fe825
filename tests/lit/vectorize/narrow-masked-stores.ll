; RUN: rvx-opt %this -p narrow-masked-stores,dce | FileCheck %this

; Three lanes fit a vector of four. The load stays before the store that follows it.
; CHECK-LABEL: @first_lanes(
; CHECK:       %[[LOADED:.*]] = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p, <4 x i1> <i1 true, i1 true, i1 true, i1 false>
; CHECK-NEXT:  store i32 0, ptr %p
; CHECK-NEXT:  %[[OTHER:.*]] = shufflevector <8 x i32> %other, {{.*}} <i32 0, i32 1, i32 2, i32 3>
; CHECK-NEXT:  %[[SUM:.*]] = add <4 x i32> %[[LOADED]], %[[OTHER]]
; CHECK-NEXT:  @llvm.masked.store.v4i32.p0(<4 x i32> %[[SUM]], ptr align 4 %q, <4 x i1> <i1 true, i1 true, i1 true, i1 false>)
define void @first_lanes(ptr %p, ptr %q, <8 x i32> %other) {
  %loaded = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %p, <8 x i1> <i1 1, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0>, <8 x i32> poison)
  store i32 0, ptr %p
  %sum = add <8 x i32> %loaded, %other
  call void @llvm.masked.store.v8i32.p0(<8 x i32> %sum, ptr align 4 %q, <8 x i1> <i1 1, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0>)
  ret void
}

; CHECK-LABEL: @other_masks(
; CHECK-COUNT-2: @llvm.masked.store.v8i32
define void @other_masks(ptr %p, <8 x i32> %value, <8 x i1> %mask) {
  call void @llvm.masked.store.v8i32.p0(<8 x i32> %value, ptr align 4 %p, <8 x i1> <i1 1, i1 0, i1 0, i1 0, i1 1, i1 0, i1 0, i1 0>)
  call void @llvm.masked.store.v8i32.p0(<8 x i32> %value, ptr align 4 %p, <8 x i1> %mask)
  ret void
}
