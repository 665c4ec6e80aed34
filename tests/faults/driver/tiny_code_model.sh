# The tiny code model is refused, whether the flag or the module asks for it.
cc="$CC --target=aarch64-linux-gnu"
echo 'int x; int *f(void) { return &x; }' >a.c
$cc -mcmodel=small -c a.c
fails $cc -mcmodel=tiny -c a.c
$cc -mcmodel=tiny -S -emit-llvm a.c
fails $cc -c a.ll
