/* Round trips through deflate's fast and lazy matchers. */
#include "workload.h"
#include "zlib.h"

int main(void) {
  static const int levels[] = {1, 6, 9};
  make_input();
  for (int i = 0; i < 3; i++) {
    uLongf size = PACKED_CAPACITY, restored = INPUT_SIZE;
    if (compress2(packed, &size, input, INPUT_SIZE, levels[i]) != Z_OK) return 1;
    report(levels[i], size);
    memset(unpacked, 0, INPUT_SIZE);
    if (uncompress(unpacked, &restored, packed, size) != Z_OK) return 2;
    if (restored != INPUT_SIZE || memcmp(input, unpacked, INPUT_SIZE) != 0) return 3;
  }
  printf("crc %08lx\n", crc32(0, unpacked, INPUT_SIZE));
  return 0;
}
