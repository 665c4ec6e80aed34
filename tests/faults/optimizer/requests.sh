# What a flag or a pragma asks of the optimiser is done.
compile() { $CC --target=x86_64-linux-gnu -O2 -S -x c - -o case.s "$@"; }
calls() { [[ $(grep -c 'call.*step' case.s) == "$1" ]]; }
short() { echo "void step(int); void f(void) { $1 for (int i = 0; i < 3; i++) step(i); step(9); }"; }

short '' | compile -fno-optimize-sibling-calls; calls 4
short '' | compile -fno-optimize-sibling-calls -fno-unroll-loops; calls 2
short '_Pragma("nounroll")' | compile -fno-optimize-sibling-calls; calls 2

echo 'void f(float *restrict a, int n) { _Pragma("clang loop vectorize(enable)") while (n--) *a++ *= 3; }' | compile
grep -q mulps case.s

large='void use(char *); static void large(void) { char room[4000]; use(room); } void f(void) { large(); }'
echo "$large" | compile; lacks large: case.s
echo "$large" | compile -finline-max-stacksize=100; grep -q large: case.s
