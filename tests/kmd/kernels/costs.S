// Kernels whose cost is known by construction. Each sets a vector state, and then runs one instruction in a loop.
// The arguments are a buffer and the number of rounds. The costs, at VLEN 256, are in the table `expected`.
  .option arch, +f, +d, +v

  .pushsection .data
  .globl expected
expected:
  .popsection

  .macro costs slots, loaded, stored, vl, sew, lmul, instruction:vararg
  .text
  .balign 4
1:
  ld t0, 8(a0)
  ld a0, 0(a0)
  li t1, 8
  vsetvli t2, zero, e8, m8, ta, ma
  vmv.v.i v16, 0
  vmv.v.i v0, 5 // a mask of elements 0 and 2 in every 8
  li t2, \vl
  vsetvli zero, t2, \sew, \lmul, ta, ma
2:
  \instruction
  addi t0, t0, -1
  bnez t0, 2b
  ret
  .pushsection .data
  .dword 1b, 2b, \slots, \loaded, \stored
  .popsection
  .endm

//      slots loaded stored vl
  costs 1,    0,     0,     1,  e8,  m1,  mul t2, t2, t2
  costs 1,    1,     0,     1,  e8,  m1,  lbu t2, (a0)
  costs 1,    4,     0,     1,  e8,  m1,  lwu t2, (a0)
  costs 1,    0,     2,     1,  e8,  m1,  sh t2, (a0)
  costs 1,    8,     0,     1,  e8,  m1,  fld ft0, (a0)
  costs 1,    0,     4,     1,  e8,  m1,  fsw ft0, (a0)
  costs 1,    4,     4,     1,  e8,  m1,  amoadd.w zero, t1, (a0)
  costs 1,    8,     0,     1,  e8,  m1,  lr.d t2, (a0)
  costs 1,    0,     0,     1,  e8,  m1,  fdiv.s ft0, ft0, ft0
  costs 1,    0,     0,     64, e32, m8,  vsetvli zero, t2, e32, m8, ta, ma

  costs 1,    0,     0,     8,  e32, m1,  vadd.vv v8, v16, v16
  costs 1,    0,     0,     4,  e32, mf2, vadd.vv v8, v16, v16
  costs 4,    0,     0,     1,  e32, m4,  vadd.vi v8, v16, 1
  costs 8,    0,     0,     64, e32, m8,  vfmacc.vf v8, ft0, v16
  costs 4,    0,     0,     32, e32, m4,  vmslt.vx v1, v16, t1
  costs 4,    0,     0,     32, e32, m4,  vslideup.vi v8, v16, 1
  costs 4,    0,     0,     32, e32, m4,  vid.v v8
  costs 4,    0,     0,     32, e32, m4,  vzext.vf2 v8, v16
  costs 4,    0,     0,     32, e32, m4,  vfcvt.f.x.v v8, v16
  costs 4,    0,     0,     32, e32, m4,  vfrsqrt7.v v8, v16
  costs 4,    0,     0,     32, e32, m4,  vredsum.vs v8, v16, v24
  costs 4,    0,     0,     32, e32, m4,  vfredusum.vs v8, v16, v24
  costs 4,    0,     0,     32, e32, m4,  vfwredusum.vs v8, v16, v24
  costs 8,    0,     0,     32, e32, m4,  vwmul.vv v8, v16, v16
  costs 1,    0,     0,     4,  e32, mf2, vwadd.vv v8, v16, v16
  costs 8,    0,     0,     32, e32, m4,  vfwadd.vv v8, v16, v16
  costs 8,    0,     0,     32, e32, m4,  vnsrl.wi v8, v16, 1
  costs 8,    0,     0,     32, e32, m4,  vfncvt.f.f.w v8, v16
  costs 2,    0,     0,     64, e32, m8,  vmv2r.v v8, v16
  costs 1,    0,     0,     64, e32, m8,  vmand.mm v1, v2, v3
  costs 1,    0,     0,     64, e32, m8,  vmsbf.m v1, v2
  costs 1,    0,     0,     64, e32, m8,  vcpop.m t2, v0
  costs 1,    0,     0,     64, e32, m8,  vfmv.f.s ft0, v8

  costs 13,   0,     0,     13, e32, m2,  vrgather.vv v8, v16, v24
  costs 13,   0,     0,     13, e32, m2,  vrgatherei16.vv v8, v16, v24
  costs 13,   0,     0,     13, e32, m2,  vdivu.vx v8, v16, t1
  costs 13,   0,     0,     13, e32, m2,  vrem.vv v8, v16, v24
  costs 13,   0,     0,     13, e32, m2,  vfdiv.vv v8, v16, v24
  costs 13,   0,     0,     13, e32, m2,  vfrdiv.vf v8, v16, ft0
  costs 13,   0,     0,     13, e32, m2,  vfsqrt.v v8, v16
  costs 13,   0,     0,     13, e32, m2,  vfredosum.vs v8, v16, v24
  costs 1,    0,     0,     0,  e32, m2,  vfdiv.vv v8, v16, v24

  costs 2,    52,    0,     13, e32, m2,  vle32.v v8, (a0)
  costs 4,    0,     104,   13, e32, m2,  vse64.v v8, (a0)
  costs 1,    13,    0,     13, e32, m2,  vle8.v v8, (a0)
  costs 1,    2,     0,     13, e32, m2,  vlm.v v8, (a0)
  costs 4,    0,     128,   13, e32, m2,  vs4r.v v8, (a0)
  costs 13,   52,    0,     13, e32, m2,  vlse32.v v8, (a0), t1
  costs 13,   52,    0,     13, e32, m2,  vluxei64.v v8, (a0), v16
  costs 13,   0,     52,    13, e32, m2,  vsoxei8.v v8, (a0), v16
  costs 39,   156,   0,     13, e32, m2,  vlseg3e32.v v8, (a0)
  costs 2,    16,    0,     13, e32, m2,  vle32.v v8, (a0), v0.t
  costs 2,    0,     16,    13, e32, m2,  vse32.v v8, (a0), v0.t
  costs 13,   0,     16,    13, e32, m2,  vsse32.v v8, (a0), t1, v0.t

  .option arch, +c
  costs 1,    0,     0,     1,  e8,  m1,  c.addi a1, 1
  costs 1,    4,     0,     1,  e8,  m1,  c.lw a1, 0(a0)
  costs 1,    0,     8,     1,  e8,  m1,  c.fsd fa0, 0(a0)
  costs 1,    0,     0,     1,  e8,  m1,  c.mv a1, a0

  .data
  .dword 0

  .text
  .globl nothing
nothing:
  ret

// count: divides that many elements, 16 at a time, so the last round has another vl.
  .globl divide_with_tail
divide_with_tail:
  ld t0, 0(a0)
1:
  vsetvli t1, t0, e32, m2, ta, ma
  vfdiv.vv v8, v16, v24
  sub t0, t0, t1
  bnez t0, 1b
  ret

// count: stores to that many pages of stack, each in the middle of a block.
  .globl touch_stack
touch_stack:
  ld t0, 0(a0)
  li t1, 4096
  mv t2, sp
1:
  sub t2, t2, t1
  sd zero, 0(t2)
  addi t0, t0, -1
  bnez t0, 1b
  ret
