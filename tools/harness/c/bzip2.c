/* A round trip in several blocks, restored by both of the decompressors. */
#include "bzlib.h"
#include "workload.h"

void bz_internal_error(int code) { abort(); }

int main(void) {
  enum { LEVEL = 1 };
  unsigned size = PACKED_CAPACITY;
  make_input();
  if (BZ2_bzBuffToBuffCompress((char *)packed, &size, (char *)input, INPUT_SIZE, LEVEL, 0, 0)) return 1;
  report(LEVEL, size);
  for (int small = 0; small <= 1; small++) {
    unsigned restored = INPUT_SIZE;
    memset(unpacked, 0, INPUT_SIZE);
    if (BZ2_bzBuffToBuffDecompress((char *)unpacked, &restored, (char *)packed, size, small, 0)) return 2;
    if (restored != INPUT_SIZE || memcmp(input, unpacked, INPUT_SIZE) != 0) return 3;
  }
  return 0;
}
