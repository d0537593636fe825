/* build.sh defines load_address. In FLAGS, 5 is read and execute, and 6 is read and write. */
ENTRY(_start)

PHDRS {
  code PT_LOAD FLAGS(5);
  data PT_LOAD FLAGS(6);
  kernel PT_LOAD FLAGS(5);
  memory PT_LOAD FLAGS(6);
}

SECTIONS {
  . = load_address;
  .text : { *(.text.start) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } :code
  .data : ALIGN(4096) { *(.tohost) *(.data .data.* .sdata .sdata.* .sbss .sbss.* .bss .bss.*) } :data

  /* Kernels tell address spaces apart by position: private memory is what lies below the top of the stack, and local
     memory what lies above its start. So global memory must lie between the two. */
  .stack (NOLOAD) : { *(.stack) } :NONE
  .kernel : { *(.kernel) } :kernel
  .memory : { *(.memory) *(.expected) } :memory
  .local (NOLOAD) : { *(.local) } :NONE

  /DISCARD/ : { *(.eh_frame .comment) }
}
