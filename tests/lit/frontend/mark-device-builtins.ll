; RUN: rvx-opt %this -p mark-device-builtins | FileCheck %this
; RUN: sed 's/<vscale x 4 x i32> %a, i64 %vl/<vscale x 2 x i32> %a, i64 %vl/' %this > "%t.ll"
; RUN: not rvx-opt "%t.ll" -p mark-device-builtins 2>&1 | FileCheck --check-prefix=MISFIT %this
; MISFIT: 'form' cannot be a vector form of 'scalar': its parameter 1 must have the built-in's type
target triple = "riscv64-unknown-elf"
@text = private constant [23 x i8] c"rvx.vector_form scalar\00", section "llvm.metadata"
@llvm.global.annotations = appending global [1 x { ptr, ptr, ptr, i32, ptr }]
  [{ ptr, ptr, ptr, i32, ptr } { ptr @form, ptr @text, ptr null, i32 1, ptr null }], section "llvm.metadata"

; CHECK: define i32 @scalar(i32 %a) [[PURE:#[0-9]+]]
; CHECK-NEXT: @llvm.fake.use(ptr @scalar)
; CHECK-NEXT: @llvm.fake.use(ptr @form)
define i32 @scalar(i32 %a) {
  %result = call i32 asm ".insn r 0x0b, 0, 0, $0, $1, zero", "=r,r"(i32 %a)
  ret i32 %result
}
; CHECK: @form({{.*}}) [[VECTOR:#[0-9]+]]
define internal <vscale x 4 x i32> @form(<vscale x 4 x i32> %a, i64 %vl) "target-features"="+v" {
  ret <vscale x 4 x i32> zeroinitializer
}
; A write of a register keeps its callers whole too.
; CHECK: define void @writes() [[WHOLE:#[0-9]+]]
; CHECK: define void @calls() [[WHOLE]]
; CHECK: define void @plain() {
define void @writes() {
  call void asm sideeffect "csrwi 0x800, 1", ""()
  ret void
}
define void @calls() {
  call void @writes()
  ret void
}
define void @plain() {
  ret void
}
; CHECK: define void @rvx_dma_wait(i64 %event) [[DMA:#[0-9]+]]
; CHECK-NEXT: load volatile
; CHECK-NEXT: asm sideeffect "fence", "~{memory}"
define void @rvx_dma_wait(i64 %event) {
  %status = load volatile i32, ptr inttoptr (i64 4096 to ptr)
  ret void
}
; CHECK: [[PURE]] = { noinline willreturn memory(none) "rvx-whole" }
; CHECK: [[VECTOR]] = { noinline "rvx-vector-features"="+v" "rvx-whole"
; CHECK: [[WHOLE]] = { noinline "rvx-whole" }
; CHECK: [[DMA]] = { noinline "rvx-drives-dma" "rvx-whole" }
