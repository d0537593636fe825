/* build.sh defines load_address. */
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
     memory what lies above its start. So all that they can reach stands between the two. */
  .stack (NOLOAD) : { *(.stack) } :NONE
  .kernel : { *(.kernel) } :kernel
  .memory : { *(.memory) *(.expected) } :memory
  .local (NOLOAD) : { *(.local) } :NONE

  /DISCARD/ : { *(.eh_frame .comment) }
}
