# `.symver` and `.weakref` give the symbols that llvm-mc gives.
cat >a.s <<'END'
.globl a, b, c
a: b: c: call used; call soft
.symver a, first@V1
.symver b, second@@@V2
.symver c, third@V3, remove
.symver used, fourth@@@V4
.weakref soft, optional
.weakref unused, never
END
$LLC as -march=x86-64 a.s -o ours.o
llvm-mc-22 --triple=x86_64 -filetype=obj a.s -o theirs.o
diff <(llvm-nm-22 ours.o) <(llvm-nm-22 theirs.o)
