# What distributions, sanitizers and profilers ask for is not refused, as text or bitcode.
cat >a.cpp <<'END'
struct Base { virtual int get(int); };
thread_local int calls;
int table[9];
int f(Base *b, int (*g)(int), int i) {
  try { return b->get(table[i]) + g(calls++); } catch (int n) { return n; }
}
END
try() {
  clang-22 --target="$1-linux-gnu" -O2 -g "${@:2}" -c -emit-llvm a.cpp -o a.bc
  llvm-dis-22 a.bc
  $LLC -filetype=obj a.bc -o a.o
  $LLC -filetype=obj a.ll -o a.o
}
for arch in x86_64 aarch64 riscv64; do
  try $arch -fstack-protector-strong -fstack-clash-protection -fno-plt -fPIC -flto=thin -ffast-math
  try $arch -fsanitize=address,undefined -fsanitize-coverage=trace-pc-guard
  try $arch --coverage -fprofile-instr-generate -fcoverage-mapping -pg
done
try x86_64 -march=sapphirerapids -fcf-protection -fsanitize=memory
try aarch64 -mcpu=neoverse-v2 -mbranch-protection=standard -fsanitize=thread
try riscv64 -march=rva23u64 -fno-vectorize -fno-slp-vectorize
