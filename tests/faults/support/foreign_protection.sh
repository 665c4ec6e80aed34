# Compiling a module for another target does not drop its protection with the warning.
echo 'void f(void (*g)(void)) { g(); }' >a.c
F=a.c ir x86_64-linux-gnu -mretpoline
fails $LLC -march=riscv64 case.ll
grep retpoline errors
