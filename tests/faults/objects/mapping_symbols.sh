# $x and $d stand where GNU as puts them: from `dagsmith as`, and around data in a compiled function.
marks() {
  llvm-nm-22 --special-syms -n "$1" | sed -nE 's/^0*([0-9a-f]+) t (\$[xd]).*/\1\2/p' | xargs
}
printf '.word 1\nnop\nnop\n.byte 1\n.p2align 2\nnop\n.zero 400\n.data\n.word 2\n' >a.s
$LLC as -march=aarch64 a.s -o a.o
[[ $(marks a.o) == '0$d 4$x c$d 10$x 14$d' ]]
$LLC as -march=myriscvx64 a.s -o a.o
[[ $(marks a.o) == '0$d 4$x c$d 10$x 14$d' ]]

cat >a.ll <<'END'
define void @f() nounwind prefix i32 7 { call void asm sideeffect ".word 1", ""()  ret void }
define void @g() nounwind "patchable-function-entry"="2" { ret void }
END
for arch in aarch64 riscv64; do
  $LLC -mtriple=$arch-linux-gnu -mattr=$([[ $arch == riscv64 ]] && echo -c) -filetype=obj a.ll -o a.o
  [[ $(marks a.o) == '0$d 8$x' ]]
done
$LLC -mtriple=aarch64-linux-gnu a.ll -o a.s
aarch64-linux-gnu-as a.s -o a.o
[[ $(marks a.o) == '0$d 8$x' ]]
$LLC -mtriple=x86_64-linux-gnu -filetype=obj a.ll -o a.o
[[ -z $(marks a.o) ]]
