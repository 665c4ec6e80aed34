/* Random use of the allocator: blocks keep their bytes, and all memory comes back. */

#include <assert.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 24 };

static size_t largest_block(void) {
  size_t size = 0;
  for (size_t bit = SIZE_MAX / 2 + 1; bit; bit >>= 1) {
    void *block = malloc(size | bit);
    if (block) size |= bit;
    free(block);
  }
  return size;
}

int main(void) {
  static unsigned char *blocks[BLOCKS];
  static size_t sizes[BLOCKS];
  size_t whole = largest_block();
  assert(whole > 20000);
  errno = 0;
  assert(!malloc(SIZE_MAX) && errno == ENOMEM && !calloc(SIZE_MAX / 2 + 1, 2) && !aligned_alloc(64, SIZE_MAX - 63));
  for (int turn = 0; turn < 1500; turn++) {
    int at = rand() % BLOCKS, way = rand() % 5;
    size_t size = rand() % (turn % 8 ? 40 : 300), kept = 0;
    if (way != 0) free(blocks[at]);
    if (way == 0) kept = size < sizes[at] ? size : sizes[at];
    if (way == 1) kept = size;
    size_t alignment = way == 2 ? (size_t)16 << rand() % 5 : _Alignof(max_align_t);
    blocks[at] = way == 0 ? realloc(blocks[at], size) : way == 1 ? calloc(size, 1) : way == 2 ? aligned_alloc(alignment, size) : malloc(size);
    assert(blocks[at] && (uintptr_t)blocks[at] % alignment == 0);
    assert(!realloc(blocks[at], whole + 1));
    for (size_t i = 0; i < kept; i++) assert(blocks[at][i] == (way ? 0 : at + 1));
    memset(blocks[at], at + 1, sizes[at] = size);
    at = rand() % BLOCKS;
    for (size_t i = 0; i < sizes[at]; i++) assert(blocks[at][i] == at + 1);
  }
  for (int at = 0; at < BLOCKS; at++) free(blocks[at]);
  assert(largest_block() == whole);
}
