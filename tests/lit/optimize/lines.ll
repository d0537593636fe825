; LICM drops the line of the load that it hoists.
; RUN: rvx-opt %this -p 'function(loop-mssa(licm))' | FileCheck %this --check-prefix=LOST
; LOST: load i32, ptr @flag, align 4{{$}}
; RUN: rvx-opt %this -p 'remember-lines,function(loop-mssa(licm)),restore-lines' \
; RUN:   | FileCheck %this --implicit-check-not=rvx.line
; CHECK: load i32, ptr @flag, align 4, !dbg [[LINE:![0-9]+]]
; CHECK-NEXT: br label %loop
; CHECK: [[LINE]] = !DILocation(line: 7,
@flag = global i32 0
define i32 @f(i1 %more) !dbg !2 {
entry:
  br label %loop
loop:
  %sum = phi i32 [0, %entry], [%next, %loop]
  %x = load i32, ptr @flag, !dbg !DILocation(line: 7, scope: !2)
  %next = add i32 %sum, %x
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "program.cl", directory: "")
!2 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!3 = !{i32 2, !"Debug Info Version", i32 3}
