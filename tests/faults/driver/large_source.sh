# A large source goes to clang by another path, and gives the same object.
echo 'int scaled(int x, int y) { return x * y + __builtin_popcount(y); }' >case.c
compile() { $CC --target=riscv64-linux-gnu -O2 -c case.c "$@"; }
cp case.c small.c
for flags in -march=rv64gc '-march=rv64i_zbb -mabi=lp64 -mno-relax' -mcpu=sifive-u74; do
    cp small.c case.c
    compile $flags -o small.o
    head -c 1100000 /dev/zero | tr '\0' '\n' >>case.c
    compile $flags -o large.o
    cmp small.o large.o
done
