// A CSR's number is part of the instruction, so writing one that is known only at run time takes a table.
  .text
// void write_user_csr(unsigned index, uint64_t value): writes CSR 0x800 + index, for an index below 256.
  .globl write_user_csr
write_user_csr:
  lla t0, 1f
  slli a0, a0, 3
  add t0, t0, a0
  jr t0
1:
  .set number, 0x800
  .rept 256
  csrw number, a1
  ret
  .set number, number + 1
  .endr
