/* A debugger stops in this and looks at the stack. The test finds each line by its comment. */
volatile int result;

__attribute__((noinline)) static int innermost(int n) {
  volatile char large[5000];
  large[n] = n;
  result = large[n]; /* stop */
  return result + 1; /* next */
}

__attribute__((noinline)) int middle(int n) {
  volatile char grown[n];
  grown[0] = innermost(n); /* inner call */
  return grown[0];
}

int main(void) {
  int total = middle(result + 3); /* outer call */
  return total - 4;
}
