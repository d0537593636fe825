/* The code is position-independent; this is only where a boot loader puts the ELF file. */
ENTRY(_start)

PHDRS {
  code PT_LOAD FLAGS(5);
  data PT_LOAD FLAGS(6);
}

SECTIONS {
  . = 0x80000000;
  .text : {
    image_start = .;
    KEEP(*(.text.header))
    *(.text .text.*)
    *(.rodata .rodata.* .srodata .srodata.*)
    /* Kernels can read this page, so it holds nothing else. */
    . = ALIGN(4096);
    KEEP(*(.dispatcher))
    . = ALIGN(4096);
  } :code

  /* Zeroed data is part of the image, so that no hart has to wait for another to clear it. */
  .data : {
    *(.data .data.* .sdata .sdata.* .sbss .sbss.* .bss .bss.*)
  } :data

  .uninitialized (NOLOAD) : ALIGN(4096) {
    *(.uninitialized.rings)
    *(.uninitialized.stacks)
    *(.uninitialized.csrs)
    . = ALIGN(4096);
  } :NONE

  control_offset = ABSOLUTE(control - _start);
  rings_offset = ABSOLUTE(rings - _start);
  dispatcher_offset = ABSOLUTE(dispatch_groups - _start);
  reserved_bytes = ABSOLUTE(. - _start);

  /DISCARD/ : { *(.eh_frame .comment) }
}
