# Nothing that clang asks of its back end by default is refused, in a file with thread-local variables.
echo '__thread int t; extern __thread int u; int f(void) { return t + u; }' >a.c
for triple in aarch64-linux-gnu aarch64-linux-musl aarch64-none-elf aarch64-freebsd x86_64-linux-gnu \
  x86_64-linux-musl x86_64-freebsd riscv64-linux-gnu riscv32-unknown-elf; do
  $CC --target=$triple -c a.c
  $CC --target=$triple -O2 -g -fPIC -S a.c
done
