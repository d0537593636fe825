// Instructions as the assembler encodes them, each with what decode_test.cpp must find under e32 and m2: its class, the
// registers that it writes and those that it reads.
  .macro case expected, instruction:vararg
  .balign 4, 0
  \instruction
  .balign 4, 0
  .asciz "\expected"
  .endm

  .data
  .option arch, +zba, +zbb
  .option norvc
  case "integer x5 < x6 x7", sub t0, t1, t2
  case "integer x5 <", lui t0, 0x12345
  case "shift x5 < x6", srai t0, t1, 3
  case "shift_add x5 < x6 x7", sh2add t0, t1, t2
  case "bit_count x5 < x6", cpop t0, t1
  case "multiply32 x5 < x6 x7", mulw t0, t1, t2
  case "multiply64 x5 < x6 x7", mulhu t0, t1, t2
  case "divide32 x5 < x6 x7", remuw t0, t1, t2
  case "divide64 x5 < x6 x7", div t0, t1, t2
  case "branch < x6 x7", bltu t1, t2, .
  case "jump x1 < x6", jalr t1
  case "load x5 < x6", lhu t0, 8(t1)
  case "store < x5 x6", sd t0, 8(t1)
  case "atomic x5 < x6 x7", amoadd.w t0, t2, (t1)
  case "system x5 <", csrr t0, vlenb
  case "float_load f0 < x6", fld ft0, 8(t1)
  case "float_store < x6 f0", fsw ft0, 8(t1)
  case "float_add f0 < f1 f2", fsub.s ft0, ft1, ft2
  case "double_multiply f0 < f1 f2", fmul.d ft0, ft1, ft2
  case "float_multiply_add f0 < f1 f2 f3", fnmsub.s ft0, ft1, ft2, ft3
  case "double_divide f0 < f1 f2", fdiv.d ft0, ft1, ft2
  case "float_square_root f0 < f1", fsqrt.s ft0, ft1
  case "float_sign f0 < f1 f2", fsgnjn.s ft0, ft1, ft2
  case "float_compare x5 < f1 f2", flt.d t0, ft1, ft2
  case "float_convert x5 < f1", fcvt.wu.s t0, ft1
  case "float_convert f0 < x6", fcvt.d.l ft0, t1
  case "float_move f0 < x6", fmv.w.x ft0, t1
  case "vector_configure x5 < x6", vsetvli t0, t1, e64, m8, ta, ma
  case "vector_configure x5 <", vsetivli t0, 6, e8, m1, ta, ma

  case "vector_integer v8 v9 < v16 v17 v24 v25", vadd.vv v8, v16, v24
  case "vector_integer v8 v9 < x6 v0 v16 v17", vmax.vx v8, v16, t1, v0.t
  case "vector_logic v8 v9 < v16 v17", vxor.vi v8, v16, 5
  case "vector_shift v8 v9 < v16 v17", vsra.vi v8, v16, 5
  case "vector_compare v8 < x6 v16 v17", vmsltu.vx v8, v16, t1
  case "vector_merge v8 v9 < f1 v0 v16 v17", vfmerge.vfm v8, v16, ft1, v0
  case "vector_move v8 v9 < x6", vmv.v.x v8, t1
  case "vector_copy v8 v9 < v16 v17", vmv.v.v v8, v16
  case "vector_copy v8 v9 v10 v11 < v16 v17 v18 v19", vmv4r.v v8, v16
  case "vector_multiply v8 v9 < x6 v16 v17", vmulhu.vx v8, v16, t1
  case "vector_multiply_add v8 v9 < x6 v8 v9 v16 v17", vmadd.vx v8, t1, v16
  case "vector_divide v8 v9 < x6 v16 v17", vrem.vx v8, v16, t1
  case "vector_widen v8 v9 v10 v11 < x6 v16 v17 v18 v19", vwadd.wx v8, v16, t1
  case "vector_widen_multiply v8 v9 v10 v11 < x6 v8 v9 v10 v11 v16 v17", vwmaccu.vx v8, t1, v16
  case "vector_narrow v8 v9 < v16 v17 v18 v19", vnclip.wi v8, v16, 3
  case "vector_extend v8 v9 < v16", vsext.vf4 v8, v16
  case "vector_float_add v8 v9 < f1 v16 v17", vfrsub.vf v8, v16, ft1
  case "vector_float_multiply v8 v9 < f1 v16 v17", vfmul.vf v8, v16, ft1
  case "vector_float_multiply_add v8 v9 < f1 v8 v9 v16 v17", vfmacc.vf v8, ft1, v16
  case "vector_float_divide v8 v9 < f1 v16 v17", vfrdiv.vf v8, v16, ft1
  case "vector_float_square_root v8 v9 < v16 v17", vfsqrt.v v8, v16
  case "vector_float_estimate v8 v9 < v16 v17", vfrsqrt7.v v8, v16
  case "vector_float_sign v8 v9 < v16 v17", vfabs.v v8, v16
  case "vector_float_compare v8 < f1 v16 v17", vmfge.vf v8, v16, ft1
  case "vector_float_convert v8 v9 < v16 v17", vfcvt.rtz.x.f.v v8, v16
  case "vector_float_widen v8 v9 v10 v11 < f1 v16 v17", vfwmul.vf v8, v16, ft1
  case "vector_float_resize v8 v9 < v16 v17 v18 v19", vfncvt.f.f.w v8, v16
  case "vector_reduce v8 < v16 v17 v24", vredmax.vs v8, v16, v24
  case "vector_float_reduce v8 < v16 v17 v24", vfredusum.vs v8, v16, v24
  case "vector_ordered_reduce v8 < v16 v17 v24", vfwredosum.vs v8, v16, v24
  case "vector_mask v8 < v16 v24", vmandn.mm v8, v16, v24
  case "vector_mask_scan v8 < v16", vmsif.m v8, v16
  case "vector_mask_count x5 < v16", vfirst.m t0, v16
  case "vector_index v8 v9 <", vid.v v8
  case "vector_to_scalar f0 < v16", vfmv.f.s ft0, v16
  case "vector_from_scalar v8 < x6", vmv.s.x v8, t1
  case "vector_slide_up v8 v9 < x6 v16 v17", vslide1up.vx v8, v16, t1
  case "vector_slide_down v8 v9 < v16 v17", vslidedown.vi v8, v16, 1
  case "vector_broadcast v8 v9 < v16 v17", vrgather.vi v8, v16, 1
  case "vector_gather v8 v9 < v16 v17 v24 v25", vrgather.vv v8, v16, v24
  case "vector_compress v8 v9 < v16 v17 v24", vcompress.vm v8, v16, v24
  case "vector_load v8 v9 v10 v11 < x6", vle64.v v8, (t1)
  case "vector_load v8 < x6", vlm.v v8, (t1)
  case "vector_store < x6 v8 v9 v10 v11", vs4r.v v8, (t1)
  case "vector_first_fault_load v8 < x6", vle8ff.v v8, (t1)
  case "vector_strided_store < x6 x7 v8 v9", vsse32.v v8, (t1), t2
  case "vector_indexed_load v8 v9 < x6 v16 v17 v18 v19", vluxei64.v v8, (t1), v16
  case "vector_segment3_load v8 v9 v10 < x6", vlseg3e16.v v8, (t1)
  case "vector_segment2_store < x6 v0 v8 v9 v10 v11", vsseg2e32.v v8, (t1), v0.t

  .option arch, +c, +zcb
  case "integer x10 < x2", c.addi4spn a0, sp, 16
  case "load x10 < x11", c.ld a0, 8(a1)
  case "load x10 < x11", c.lbu a0, 1(a1)
  case "store < x10 x11", c.sh a0, 2(a1)
  case "float_store < x11 f10", c.fsd fa0, 8(a1)
  case "integer x5 < x5", c.addiw t0, 1
  case "integer x5 <", c.li t0, 1
  case "shift x10 < x10", c.srai a0, 1
  case "integer x10 < x10 x11", c.subw a0, a1
  case "multiply64 x10 < x10 x11", c.mul a0, a1
  case "integer x10 < x10", c.zext.b a0
  case "branch < x10", c.bnez a0, .
  case "integer x5 < x6", c.mv t0, t1
  case "integer x5 < x5 x6", c.add t0, t1
  case "jump x1 < x6", c.jalr t1
  case "float_load f1 < x2", c.fldsp ft1, 8(sp)
  case "store < x2 x5", c.sdsp t0, 8(sp)
