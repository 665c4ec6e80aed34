# Shared parts are evaluated once, whether or not the whole is an address, and compute the right value.
awk 'BEGIN { print "@g = global i8 0\n@h = global ptr @g\ndefine i64 @constant() {\n%v0 = ptrtoint ptr @g to i64"
  for (i = 0; i < 18; i++) print "%w" i " = add i64 %v" i ", " i + 1 "\n%v" i + 1 " = xor i64 %v" i ", %w" i
  print "ret i64 %v18\n}\ndefine i32 @main() {\n%p = load volatile ptr, ptr @h\n%v0 = ptrtoint ptr %p to i64"
  for (i = 0; i < 18; i++) print "%w" i " = add i64 %v" i ", " i + 1 "\n%v" i + 1 " = xor i64 %v" i ", %w" i
  print "%c = call i64 @constant()\n%ne = icmp ne i64 %c, %v18\n%r = zext i1 %ne to i32\nret i32 %r\n}" }' |
  opt-22 -passes=instsimplify -o t.bc
$LLC -march=riscv64 t.bc -o t.s
(($(wc -l <t.s) < 400))
$LLC -mtriple=aarch64-linux-gnu -relocation-model=pic -filetype=obj t.bc -o t.o
aarch64-linux-gnu-gcc t.o -o t
qemu-aarch64 -L /usr/aarch64-linux-gnu ./t
