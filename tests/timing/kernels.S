// Kernels whose cycles can be worked out by hand. Their arguments are the rounds of the loop, a buffer, its bytes for
// one work-group, and the distance between the parts of two work-groups.
  .option arch, +f, +d, +v, +c

#define ROUNDS t0
#define BUFFER t1
#define BYTES t2

  .macro kernel name
  .text
  .balign 4
  .globl \name
\name:
  ld ROUNDS, 0(a0)
  ld BUFFER, 8(a0)
  ld BYTES, 16(a0)
  ld t3, 24(a0)
  mul t3, t3, a2
  add BUFFER, BUFFER, t3
  .endm

  .macro round
1:
  addi ROUNDS, ROUNDS, -1
  .endm

  .macro again
  bnez ROUNDS, 1b
  ret
  .endm

  kernel chain
  round
  .rept 7
  mul a3, a3, a3
  .endr
  .globl last_of_chain
last_of_chain:
  mul a3, a3, a3
  again

  kernel independent
  round
  .irp register, a1, a2, a3, a4, a5, a6, a7, a1, a2, a3, a4, a5, a6, a7
  add \register, \register, BYTES
  .endr
  again

  kernel two_chains
  round
  .irp register, a3, a3, a3, a3, a4, a4, a4, a4
  mul \register, \register, \register
  .endr
  again

  .irp lmul, m1, m8
  kernel vector_\lmul
  vsetvli t3, zero, e32, \lmul, ta, ma
  round
  .irp register, v0, v8, v16, v0
  vfadd.vv \register, v24, v24
  .endr
  again
  .endr

// Each word of the buffer that it comes to holds the address of the next.
  kernel chase
  round
  ld BUFFER, 0(BUFFER)
  again

  .macro sweep name, instruction
  kernel \name
  vsetvli t3, zero, e8, m8, ta, ma
  add a4, BUFFER, BYTES
  round
  mv a3, BUFFER
2:
  \instruction v8, (a3)
  add a3, a3, t3
  bltu a3, a4, 2b
  again
  .endm
  sweep read_all, vle8.v
  sweep write_all, vse8.v

// Group 0 has as many rounds as 32 others.
  kernel lopsided
  bnez a2, 1f
  slli ROUNDS, ROUNDS, 5
  round
  mul a3, a3, a3
  again

  .macro next_random register
  mul \register, \register, a5
  addi \register, \register, 1
  .endm

  kernel toss_coins
  li a5, 6364136223846793005
  li a3, 1
  round
  next_random a3
  bltz a3, 2f
  nop
2:
  again

// Every kind of access, at places and with branches that depend on the group. BYTES is a power of two, and the buffer
// has a page more. It also goes down the stack, whose pages fault when a hart first touches them.
  kernel mixture
  li a5, 6364136223846793005
  addi a3, a2, 1
  addi BYTES, BYTES, -8
  addi a6, sp, -2000
  li a7, 72
  vsetvli t3, zero, e32, m2, ta, ma
  vid.v v4
  vsll.vi v4, v4, 7
  vmv.v.i v0, 5
  round
  next_random a3
  srli a4, a3, 32
  and a4, a4, BYTES
  add a4, a4, BUFFER
  ld t4, 0(a4)
  vluxei32.v v8, (a4), v4
  vlse32.v v10, (a4), a7
  vadd.vv v8, v8, v10
  addi a6, a6, -1500
  bltz a3, 2f
  vse32.v v8, (a6)
  sw t4, -700(a6)
  j 3f
2:
  vsuxei32.v v8, (a6), v4
  vse32.v v8, (a6), v0.t
3:
  again
