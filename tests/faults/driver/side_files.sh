# Each file beside the output has the name that clang gives it, and a dependency file has the same text.
list() { (cd "$1" && find . -type f | sort && find . -name '*.d' -exec cat {} +); }
while read -r flags; do
  for compiler in ours theirs; do
    rm -rf $compiler
    mkdir -p $compiler/{src,out}
    echo 'int main(void) { return 0; }' >$compiler/src/a.c
    echo 'int f(void) { return 0; }' >$compiler/src/b.x.c
  done
  (cd ours && $CC $flags)
  (cd theirs && clang-22 $flags)
  diff <(list ours) <(list theirs)
done <<'END'
-c src/b.x.c -MMD
-S src/a.c -MMD -MP
-S src/a.c -MMD -o out/x.y.s
-c src/a.c -Wp,-MMD,out/x.d -o out/y.o
-c src/a.c -MMD -MT target -oout/y.o
-c src/a.c --write-user-dependencies -o out/y.o
src/a.c src/b.x.c -MMD --coverage -ftime-trace -o out/p
-c src/a.c src/b.x.c -fstack-usage -ftest-coverage
-c src/a.c -save-temps=obj -o out/y.o
-c src/a.c --serialize-diagnostics out/a.dia -fsave-optimization-record -O1 -o out/y.o
-c -xc-header src/a.c -o out/a.pch
END
