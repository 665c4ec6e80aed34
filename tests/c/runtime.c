/* Uses every part of dagsmith's runtime, and prints the same on any machine. */

typedef __SIZE_TYPE__ size_t;
int printf(const char *, ...), puts(const char *), putchar(int);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t), *malloc(size_t), *calloc(size_t, size_t), free(void *);
size_t strlen(const char *);

static volatile long long edges[] = {
    1, -1, 2, 7, -13, 255, 32767, -32768, 65536, 2147483647, -2147483647, 0x123456789abcdef, -0x7fffffffffffffff,
};
enum { EDGES = sizeof edges / sizeof *edges };

#define ARITHMETIC(S, U)                                                         \
  for (int i = 0; i < EDGES; i++) {                                              \
    unsigned long long hash = 0;                                                 \
    for (int j = 0; j < EDGES; j++) {                                            \
      S x = (S)edges[i] | 1, y = (S)edges[j] | 1;                                \
      U all[] = {1ul * (U)x * (U)y, x / y, x % y, (U)x / (U)y, (U)x % (U)y,      \
                 1ul * (U)x << j, (U)x >> j, x >> j};                            \
      for (int k = 0; k < 8; k++) hash = hash * 33 + all[k];                     \
    }                                                                            \
    printf("%016llx\n", hash);                                                   \
  }

__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor(150))) static void first(void) { puts("first"); }
__attribute__((destructor)) static void last(void) { puts("last"); }

int main(void) {
  ARITHMETIC(__INT16_TYPE__, __UINT16_TYPE__)
  ARITHMETIC(__INT32_TYPE__, __UINT32_TYPE__)
  ARITHMETIC(__INT64_TYPE__, __UINT64_TYPE__)

  volatile size_t five = 5;
  char *text = calloc(five, 4), *copy = malloc(five + 1);
  memcpy(text, "abcdefghij", 2 * five);
  memmove(text + 2, text, five);
  memmove(text + 4, text + 5, five);
  memset(memcpy(copy, text, five), '-', five - 3);
  copy[five] = 0;
  printf("%s %s %zu %d %d\n", text, copy, strlen(text), memcmp(text, copy, five) > 0, strcmp(copy, text) < 0);
  free(copy);

  int length = printf("[%5d|%-5d|%05d|%u|%x|%X|%o|%c|%4s|%%]", -42, 42, -42, 40000u, 0xbeefu, 0xbeefu, 8u, 'z', "ab");
  printf("%d %ld %lld %llu %p\n", length, -100000l, -5000000000ll, -1ull, (void *)0x1230);
  return putchar('\n') != '\n';
}
