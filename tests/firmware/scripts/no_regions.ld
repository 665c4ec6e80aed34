/* As a textbook writes one: the location counter alone, and a load address by arithmetic. */
ENTRY(reset)
SECTIONS
{
  . = 0x400;
  .text : { KEEP(*(.vectors)) *(.text .text.*) }
  . = ALIGN(0x100);
  .rodata : {
    *(.rodata* .srodata*)
    . = ALIGN(4);
    first_command = .; KEEP(*(SORT(.command.*))) last_command = .;
    __init_array_start = .; KEEP(*(SORT(.init_array.*) .init_array)) __init_array_end = .;
  }
  _sidata = ADDR(.rodata) + SIZEOF(.rodata);
  .data 0x10000 : AT(_sidata) { _sdata = .; *(.data* .sdata*) . = ALIGN(4); _edata = .; }
  .bss : { _sbss = .; *(.bss* .sbss* COMMON) . = ALIGN(4); _ebss = .; }
  .stack (NOLOAD) : ALIGN(16) { . += 2K; _estack = .; }
  /DISCARD/ : { *(.eh_frame) }
}
