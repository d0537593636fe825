; RUN: rvx-opt %this -p adapt-calls | FileCheck %this
; CHECK: [[GENERIC:%.+]] = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
; CHECK-NEXT: call spir_func void @callee(ptr addrspace(4) [[GENERIC]])

; RUN: sed 's/^  call .*/  call void @callee(float 1.0)/' %this | not rvx-opt - -p adapt-calls 2>&1 \
; RUN:   | FileCheck %this --check-prefix=MISMATCH
; MISMATCH: error: the call of 'callee' does not match the function's definition
define void @f(ptr addrspace(1) %p) {
  call void @callee(ptr addrspace(1) %p)
  ret void
}
declare spir_func void @callee(ptr addrspace(4))
