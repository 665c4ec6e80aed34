/* As a framework writes one: regions by their roles, defaults that a board may override, and a table. */
MEMORY { rom (rx) : org = 0x1000, len = 0x8000
         ram (w!x) : o = ORIGIN(rom) + LENGTH(rom), l = 16K }
REGION_ALIAS("REGION_TEXT", rom);
REGION_ALIAS("REGION_DATA", ram);
PHDRS { flash PT_LOAD; ram_init PT_LOAD; ram PT_LOAD; }
ENTRY(reset)
EXTERN(unused_function);
PROVIDE(_stext = ORIGIN(REGION_TEXT) + (1 << 6));
PROVIDE(_estack = ORIGIN(REGION_DATA) + LENGTH(REGION_DATA));
PROVIDE(never_needed = never_defined);

SECTIONS {
  .text _stext : ALIGN(16) {
    KEEP(*start.o(.vectors))
    *(EXCLUDE_FILE(*start.o) .text*)
    *start.o(.text*)
    FILL(0x01020304)
    . = ALIGN(32);
  } > REGION_TEXT :flash
  .rodata : ALIGN(4) {
    LONG(LOADADDR(.data)) LONG(ADDR(.data)) SHORT(SIZEOF(.data)) BYTE(LOG2CEIL(33)) BYTE(-1)
    QUAD(MAX(3, 4) * 2 + 7 % 4 - (6 & 3 | 8) / MIN(2, 5))
    *(SORT_BY_ALIGNMENT(.rodata*)) *(.srodata*)
    . = ALIGN(4);
    first_command = .; KEEP(*(SORT(.command.*))) last_command = .;
    __init_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
    __init_array_end = .;
  } > REGION_TEXT :flash
  .data : SUBALIGN(8) { _sdata = .; *(.sdata* .data*) . = ALIGN(4); _edata = .; } > REGION_DATA AT > REGION_TEXT :ram_init
  _sidata = LOADADDR(.data);
  .bss (NOLOAD) : { _sbss = .; *(.sbss* .bss* COMMON); . = ALIGN(4); _ebss = .; } > REGION_DATA AT > REGION_DATA :ram
  /DISCARD/ : { *(.eh_frame) }
}
ASSERT(_sdata % 4 == 0 && _edata >= _sdata, "the variables are not aligned");
