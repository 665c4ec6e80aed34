// A little of each thing that a flag of clang may change the code of.
extern int outside;
__thread int own;
static int zeros[100];
int counter;
const char *const names[] = {"one", "two"};

void use(void *);

int calls(int (*next)(int), int key, double scale) {
  char large[9000];
  use(large);
  use(zeros);
  switch (key) {
  case 0: use(0); break;
  case 1: own++; break;
  case 2: outside++; break;
  case 3: next(2); break;
  case 4: return scale * scale + key;
  case 5: __builtin_trap();
  }
  return next(key) + 1;
}

int tail(int (*next)(int)) { return next(counter); }

long leaf(volatile long *p, long a, long b) {
  volatile long local = a;
  return a * b + *p + local + __builtin_popcountl(b);
}

long double extended(long double x, long n) { return x * x + n; }

struct Block {
  long words[8];
};

void copy(struct Block *to, const struct Block *from) { *to = *from; }

int atomic(int *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); }

void loop(float *restrict to, const float *restrict from, int count) {
  for (int i = 0; i < count; i++) to[i] = from[i] / 3 + __builtin_sqrtf(to[i]);
}
