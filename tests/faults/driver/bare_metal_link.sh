# On bare metal the target's gcc links, with the libraries for the ISA, and takes its specs.
echo 'volatile long long a = 6, b = 3; int main(void) { return a / b; }' >a.c
echo 'int main(void); void _start(void) { main(); }' >start.c
cc="$CC --target=riscv32-unknown-elf -O2"
$cc -nostdlib start.c a.c -lgcc -o plain
llvm-nm-22 plain | grep 'T __divdi3'
$cc -march=rv32i -mabi=ilp32 --specs=picolibc.specs a.c -o specs
llvm-nm-22 specs | grep -w _start
