# The features and the ABI reach what has no attributes to carry them: top-level assembly, and IR of the user's own.
cc="$CC --target=riscv64-linux-gnu"
echo 'asm("mul a0, a0, a0");' >a.c
$cc -c a.c
llvm-objdump-22 -d a.o | grep -w mul
fails $cc -march=rv64i -mabi=lp64 -c a.c
echo 'define double @f(double %x) { %y = fadd double %x, %x  ret double %y }' >b.ll
$cc -S b.ll
grep fadd.d b.s
lacks fmv b.s
$cc -mabi=lp64 -S b.ll
grep fmv b.s
fails $cc -mcmodel=large -fno-pic -S b.ll
