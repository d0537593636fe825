; A kernel gets its code back from the function that Clang moved it to, and saturating casts become plain ones.
; RUN: rvx-opt %this -p simplify-clang-output | FileCheck %this --implicit-check-not=__clang_ocl
; CHECK-LABEL: define spir_kernel void @k(ptr addrspace(1) %out, float %x)
; CHECK-NEXT: [[N:%.+]] = fptosi float %x to i32
; CHECK-NEXT: store i32 [[N]], ptr addrspace(1) %out
; CHECK-NEXT: call spir_func void @elsewhere()
; CHECK: declare spir_kernel void @elsewhere()
define spir_kernel void @k(ptr addrspace(1) %out, float %x) {
  call spir_func void @__clang_ocl_kern_imp_k(ptr addrspace(1) %out, float %x)
  ret void
}
define spir_func void @__clang_ocl_kern_imp_k(ptr addrspace(1) %p, float %y) {
  %n = call i32 @llvm.fptosi.sat(float %y)
  store i32 %n, ptr addrspace(1) %p
  call spir_func void @__clang_ocl_kern_imp_elsewhere()
  ret void
}
declare spir_func void @__clang_ocl_kern_imp_elsewhere()
