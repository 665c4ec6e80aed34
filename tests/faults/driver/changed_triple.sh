# A flag that changes the triple changes the target, or is refused.
echo 'long f(long *p) { return p[1]; }' >a.c
$CC --target=riscv64-linux-gnu -march=rv32imac -mabi=ilp32 -c a.c
llvm-readelf-22 -h a.o | grep ELF32
fails $CC --target=aarch64-linux-gnu -mbig-endian -c a.c
fails $CC --target=x86_64-linux-gnu -mx32 -c a.c
fails $CC --target=x86_64-linux-gnu -m16 -c a.c
