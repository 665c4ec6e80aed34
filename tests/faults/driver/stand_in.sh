# Nothing of the CPU that stands in for tiny16 shows: no macro, no assembler and no linker.
$CC --target=tiny16 -E -dM -xc /dev/null >macros
grep __tiny16__ macros
lacks MSP430 macros
echo 'int main(void) { return 0; }' >a.c
$CC --target=tiny16 -O2 -S a.c
{ echo '#define UNUSED'; cat a.s; } >b.S
$CC --target=tiny16 -c b.S
$LLC run -march=tiny16 b.o
fails $CC --target=tiny16 a.c
grep 'dagsmith link' errors
fails $CC --target=tiny16 -march=msp430x -c a.c
