# A file's name stays whole on its way through clang's commands, and one failure stops no other file.
name=$'a "b\\ $c\n\xe9'
echo 'int main(void) { return 0; }' >"$name.c"
$CC -c "$name.c"
test -s "$name.o"
$CC "$name.c" -o "$name"
"./$name"
cp "$name.c" ./-d.c
$CC -c -- -d.c
test -s ./-d.o
echo 'not C' >bad.c
cp "$name.c" good.c
fails $CC -c bad.c good.c
test -s good.o
mkdir scratch
TMPDIR=$PWD/scratch fails $CC bad.c good.c
test ! -e a.out
rmdir scratch
