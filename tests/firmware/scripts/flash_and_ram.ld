/* As a microcontroller's vendor writes one: a vector table, and variables copied from flash. */
ENTRY(reset)
OUTPUT_ARCH(riscv)

_Min_Heap_Size = 0x200;
_Min_Stack_Size = DEFINED(stack_size) ? stack_size : 1K;

MEMORY
{
  FLASH (rx)  : ORIGIN = 0x08000000, LENGTH = 64K
  RAM   (xrw) : ORIGIN = 0x20000000, LENGTH = 20K
}

_estack = ORIGIN(RAM) + LENGTH(RAM);

SECTIONS
{
  .vectors : { . = ALIGN(4); KEEP(*(.vectors)) . = ALIGN(64); } >FLASH =0xdeadbeef
  .text :
  {
    *(.text) *(.text*)
    KEEP (*(.init))
    . = ALIGN(4);
    _etext = .;
  } >FLASH
  .rodata : { . = ALIGN(4); *(.rodata .rodata* .srodata*) . = ALIGN(4); } >FLASH
  .init_array :
  {
    PROVIDE_HIDDEN (__init_array_start = .);
    KEEP (*(SORT(.init_array.*)))
    KEEP (*(.init_array*))
    PROVIDE_HIDDEN (__init_array_end = .);
  } >FLASH
  .commands : { first_command = .; KEEP(*(SORT_BY_NAME(.command.*))) last_command = .; } >FLASH

  _sidata = LOADADDR(.data);
  .data : { . = ALIGN(4); _sdata = .; *(.data .data* .sdata*) . = ALIGN(4); _edata = .; } >RAM AT> FLASH
  .bss : { _sbss = .; *(.sbss* .bss .bss*) *(COMMON) . = ALIGN(4); _ebss = .; } >RAM
  ._user_heap_stack (NOLOAD) :
  {
    . = ALIGN(8);
    PROVIDE ( end = . );
    . = . + _Min_Heap_Size;
    . += _Min_Stack_Size;
  } >RAM
  /DISCARD/ : { libc.a ( * ) *(.eh_frame .note*) }
}
