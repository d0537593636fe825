; An annotated function of a riscv64 module gets a kernel around it, and what no kernel reaches goes.
; RUN: rvx-opt %this -p adopt-riscv-kernels | FileCheck %this --implicit-check-not=@unused
; CHECK: define internal void @fill.body(ptr %out)
; CHECK: define weak_odr spir_kernel void @fill(ptr addrspace(1) %out)
; CHECK-NEXT: [[OUT:%.+]] = addrspacecast ptr addrspace(1) %out to ptr
; CHECK-NEXT: call void @fill.body(ptr [[OUT]])

; RUN: rvx-opt %this -p import-foreign | FileCheck %this --check-prefix=IMPORTED
; IMPORTED: target triple = "spir64
; IMPORTED: spir_kernel void @fill(

; RUN: sed s/rvx.kernel/rvx.others/ %this | not rvx-opt - -p adopt-riscv-kernels 2>&1 | FileCheck %this --check-prefix=NONE
; NONE: error: the riscv64 module has no function with
target triple = "riscv64"
@text = private constant [11 x i8] c"rvx.kernel\00"
@llvm.global.annotations = appending global [1 x { ptr, ptr }] [{ ptr, ptr } { ptr @fill, ptr @text }]
define void @fill(ptr %out) {
  store i32 1, ptr %out
  ret void
}
define void @unused() {
  ret void
}
