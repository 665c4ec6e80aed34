# Lists of features that come to the same machine share its tables.
awk 'BEGIN { for (i = 0; i < 5000; i++) {
  print "define i64 @f" i "(ptr %p, i64 %x) \"target-features\"=\"+m,+later" i "\" {"
  print "%a = load i64, ptr %p\n%b = add i64 %a, %x\n%c = and i64 %b, 9\nstore i64 %c, ptr %p\nret i64 %b\n}" } }' >t.ll
ulimit -v 400000
$LLC -march=riscv64 -threads=1 -filetype=obj t.ll -o t.o
