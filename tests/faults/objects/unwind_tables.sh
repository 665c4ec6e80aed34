# .debug_frame has the rules that an outside assembler makes of the same code, and .cfi_sections chooses the tables.
rules() {
  llvm-dwarfdump-22 --debug-frame "$1" | grep -E '^ +0x[0-9a-f]+: CFA'
}
tables() {
  llvm-readelf-22 -SW "$1" | grep -oE ' \.(eh|debug)_frame' | sort | xargs
}
echo 'void g(int *); int f(int a) { int b[40]; g(b); return a; } int h(void) { return f(1) + 1; }' >a.c
for arch in x86_64 aarch64 riscv64; do
  F=a.c ir $arch-linux-gnu -g -fno-asynchronous-unwind-tables -fno-unwind-tables
  $LLC -filetype=obj case.ll -o a.o
  $LLC case.ll -o a.s
  $arch-linux-gnu-as a.s -o b.o
  [[ $(tables a.o) == .debug_frame && $(tables b.o) == .debug_frame ]]
  for name in a b; do
    ld.lld-22 --unresolved-symbols=ignore-all -e f -Ttext=0x400000 --defsym g=f $name.o -o $name
    rules $name >$name.rules
  done
  diff a.rules b.rules
done

for chosen in .eh_frame .debug_frame '.debug_frame, .eh_frame'; do
  printf '.cfi_sections %s\n.cfi_startproc\nnop\n.cfi_endproc\n' "$chosen" >a.s
  $LLC as -march=aarch64 a.s -o a.o
  [[ $(tables a.o) == "${chosen/,/}" ]]
done

printf '.cfi_startproc\n.cfi_b_key_frame\nnop\n.cfi_negate_ra_state\nnop\n.cfi_endproc\n' >a.s
$LLC as -march=aarch64 a.s -o a.o
llvm-dwarfdump-22 --eh-frame a.o >frames
grep '"zRB"' frames
grep negate_ra_state frames
