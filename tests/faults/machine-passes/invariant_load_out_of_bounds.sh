# An invariant load at a fixed address, or past the end of a variable, may fault, and stays behind its test.
for address in 'inttoptr (i64 16 to ptr)' 'getelementptr (i8, ptr @small, i64 268435456)' 'getelementptr (i8, ptr @optional, i64 4)'; do
  sed "s/load i32, ptr @optional/load i32, ptr $address/; \$a @small = dso_local constant i32 1" "$(dirname "$F")/guarded_invariant_load.ll" >a.ll
  $LLC -filetype=obj a.ll -o a.o
  gcc -no-pie a.o -o a
  ./a
done
