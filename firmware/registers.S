// Saving and restoring the floating-point and vector registers of a suspended kernel.
  .option arch, +f, +d, +v

  .macro float_registers name, operation
  .globl \name
\name:
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  \operation f\n, 8 * \n(a0)
  .endr
  ret
  .endm

// Accesses to whole registers depend on neither vl nor vtype, but they do start at vstart.
  .macro vector_registers operation
  csrw vstart, zero
  csrr t0, vlenb
  slli t0, t0, 3
  .irp n, 0, 8, 16, 24
  \operation v\n, (a0)
  add a0, a0, t0
  .endr
  .endm

  .text
  float_registers save_floats, fsw
  float_registers restore_floats, flw
  float_registers save_doubles, fsd
  float_registers restore_doubles, fld

  .globl save_vectors
save_vectors:
  csrr t0, vl
  csrr t1, vtype
  csrr t2, vcsr
  csrr t3, vstart
  sd t0, 0(a1)
  sd t1, 8(a1)
  sd t2, 16(a1)
  sd t3, 24(a1)
  vector_registers vs8r.v
  ret

  .globl restore_vectors
restore_vectors:
  vector_registers vl8re8.v
  ld t0, 0(a1)
  ld t1, 8(a1)
  ld t2, 16(a1)
  ld t3, 24(a1)
  vsetvl zero, t0, t1
  csrw vcsr, t2
  csrw vstart, t3 // last, because every vector instruction clears it
  ret
