; RUN: rvx-opt %this -p release-device-builtins | FileCheck %this --implicit-check-not=@unused
target triple = "riscv64-unknown-elf"
; CHECK: define i32 @scalar(i32 %a) {
; CHECK-NEXT: ret i32 %a
define i32 @scalar(i32 %a) noinline "rvx-whole" {
  call void (...) @llvm.fake.use(ptr @scalar)
  call void (...) @llvm.fake.use(ptr @used)
  call void (...) @llvm.fake.use(ptr @unused)
  ret i32 %a
}
; CHECK: @used({{.*}}) [[INLINED:#[0-9]+]]
define internal <vscale x 2 x i32> @used(i32 %a, i64 %vl) noinline "rvx-whole" {
  ret <vscale x 2 x i32> zeroinitializer
}
define internal <vscale x 4 x i32> @unused(i32 %a, i64 %vl) noinline "rvx-whole" {
  ret <vscale x 4 x i32> zeroinitializer
}
define void @chunk() {
  %all = call <vscale x 2 x i32> @used(i32 0, i64 8)
  ret void
}
; CHECK: [[INLINED]] = { alwaysinline }
