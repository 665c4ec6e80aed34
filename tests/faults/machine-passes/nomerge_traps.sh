# Traps, library calls and tail calls that are nomerge or convergent stay apart too. Without either, they are shared.
count() {
  cat >a.ll <<END
declare void @g()
define void @f(i32 %a, ptr %p, ptr %q, i64 %n) minsize {
  switch i32 %a, label %end [i32 1, label %one  i32 7, label %two]
one:
  store volatile i8 1, ptr %p
  store volatile i8 3, ptr %q
  store volatile i8 4, ptr %q
  $2 $3
  $4
two:
  store volatile i16 2, ptr %p
  store volatile i8 3, ptr %q
  store volatile i8 4, ptr %q
  $2 $3
  $4
end:
  ret void
}
END
  $LLC -mtriple=$arch-linux-gnu a.ll -o - | grep -cE "$1"
}
check() {
  [[ $(count "$1" "$2" '' "$3") == 1 ]]
  [[ $(count "$1" "$2" nomerge "$3") == 2 ]]
  [[ $(count "$1" "$2" convergent "$3") == 2 ]]
}
for arch in x86_64 aarch64 riscv64; do
  check 'ud[12]|brk|unimp' 'call void @llvm.trap()' unreachable
  check 'ud[12]|brk|unimp' 'call void @llvm.ubsantrap(i8 3)' unreachable
  check 'int3|brk|ebreak' 'call void @llvm.debugtrap()' 'br label %end'
  check '\bg\b' 'tail call void @g()' 'ret void'
  check memmove 'call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)' unreachable
done
