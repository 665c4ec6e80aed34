/* Recursion, structs, function pointers, switches, variadic calls and wide arithmetic. It needs no
   header, and prints the same whether an int has 16 or 32 bits. */

typedef __INT16_TYPE__ i16;
typedef __INT32_TYPE__ i32;
typedef __UINT32_TYPE__ u32;
typedef long long i64;
typedef unsigned long long u64;
int printf(const char *, ...);

#define APART __attribute__((noinline))
static volatile i16 one = 1;

APART i32 ackermann(i16 m, i32 n) {
  return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

struct node { struct node *left, *right; i32 key; };

APART struct node *insert(struct node *tree, struct node *new) {
  if (!tree) return new;
  struct node **side = new->key < tree->key ? &tree->left : &tree->right;
  *side = insert(*side, new);
  return tree;
}

APART void walk(const struct node *tree, void (*visit)(i32, u64 *), u64 *state) {
  if (!tree) return;
  walk(tree->left, visit, state);
  visit(tree->key, state);
  walk(tree->right, visit, state);
}

static void digest(i32 key, u64 *hash) { *hash = (*hash ^ (u32)key) * 0x100000001b3 ^ *hash >> 29; }

struct record { char tag; i16 small[3]; i64 wide; unsigned low : 3; int high : 9; };

APART struct record make(char tag, i16 a, i16 b, i16 c, i64 wide, i32 bits) {
  return (struct record){tag, {a, b, c}, wide, bits & 7, bits % 200};
}

APART struct record blend(struct record x, struct record y) {
  x.wide = x.wide * y.small[2] - y.wide / x.small[0];
  x.high -= y.low;
  return x;
}

APART struct record total(int count, ...) {
  struct record sum = {'+'};
  __builtin_va_list rest;
  __builtin_va_start(rest, count);
  while (count--) {
    sum.small[1] += __builtin_va_arg(rest, int);
    sum.wide += __builtin_va_arg(rest, i64);
  }
  __builtin_va_end(rest);
  return sum;
}

static void show(struct record r) {
  printf("%c %d %d %d %lld %d %d\n", r.tag, r.small[0], r.small[1], r.small[2], r.wide, r.low, r.high);
}

APART u32 dense(i16 op, u32 x) {
  switch (op) {
  case 0: return x + 70000;
  case 1: return x * 2654435761u;
  case 2: x ^= x >> 13; /* and on */
  case 3: return x << 7 | x >> 25;
  case 4: return x / 1000;
  case 5: return (i32)x % -77;
  case 7: return ~x;
  default: return x - 1;
  }
}

APART i16 sparse(i64 x) {
  switch (x) {
  case -5000000000: return 1;
  case -1: case 3: case 9: case 12: return 2;
  case 65536: return 3;
  case 1ll << 40: return 4;
  default: return 5;
  }
}

static i64 quotient(i64 x, i64 y) { return x / y; }
static i64 remainder_of(i64 x, i64 y) { return (u64)x % (u64)y; }
static i64 shifted(i64 x, i64 y) { return x >> (y & 63); }
static i64 larger(i64 x, i64 y) { return x > y ? x : y; }
static i64 (*const operators[])(i64, i64) = {quotient, remainder_of, shifted, larger};

int main(void) {
  printf("%lld\n", (i64)ackermann(2 * one, 9));

  static struct node nodes[40];
  struct node *tree = 0;
  u32 x = one;
  for (i16 i = 0; i < 40; i++) {
    nodes[i].key = x = dense(i % 9, x) + i;
    tree = insert(tree, &nodes[i]);
  }
  u64 hash = 0xcbf29ce484222325;
  walk(tree, digest, &hash);
  printf("%llx\n", hash);

  struct record r = make('r', -3 * one, 300, 7, -123456789012, 100005);
  show(blend(r, make('s', 1, 2, -900, 1ll << 50, -3 * one)));
  show(r);
  show(total(4, 1, 1ll << 33, -20, -7ll, 300, 99999ll, 4000, (i64)x));

  const i64 keys[] = {-5000000000, -1, 0, 9, 10, 65536, 1ll << 40, 1ll << 41};
  for (i16 i = 0; i < 8; i++) printf("%d", sparse(keys[i] * one));
  for (i16 i = 0; i < 4; i++) printf(" %lld", operators[i * one]((i64)hash, -1000003 * (i64)(i + 1)));
  printf("\n");
  return 0;
}
