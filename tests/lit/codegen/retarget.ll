; RUN: rvx-opt %this --vlen 512 -p retarget | FileCheck %this
; RUN: rvx-opt %this --vlen 512 -p prepare-helpers | FileCheck %this
; CHECK: target triple = "riscv64-unknown-elf"
; CHECK: define void @f()
; CHECK: vscale_range(8,8) {{.*}}"no-builtins"
; CHECK: !"target-abi", !"lp64d"

; RUN: not rvx-opt %this --isa rv64imac --vlen 0 -p retarget 2>&1 | FileCheck %this --check-prefix=WRONG
; WRONG: error: the ABI 'lp64d' does not suit the ISA 'rv64imac'
target triple = "spir64"
define spir_func void @f() {
  ret void
}
