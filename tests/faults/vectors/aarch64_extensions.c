// AArch64's extensions work in the functions that ask for them, and in assembly as libraries write it.
// RUN: runs aarch64
// RUN: BE=-O0 runs aarch64 -O0

#include <arm_acle.h>
#include <arm_neon.h>

#define CHECK(test) if (!(test)) return __LINE__

volatile uint32_t one = 1;
uint8_t bytes[96];

__attribute__((target("+crc"), noinline)) static uint32_t checksum(const char *text) {
  uint32_t sum = -1;
  while (*text) sum = __crc32b(sum, *text++);
  return ~sum;
}

__attribute__((target("+lse"), noinline)) static int updates(void) {
  static signed char small = -3;
  static unsigned __int128 wide = (unsigned __int128)5 << 64 | 7;
  unsigned __int128 expected = 7;
  signed char old = -3;
  CHECK(__atomic_compare_exchange_n(&small, &old, -9, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
  CHECK(__atomic_fetch_max(&small, 6, __ATOMIC_SEQ_CST) == -9);
  CHECK(__atomic_and_fetch(&small, 3, __ATOMIC_RELEASE) == 2);
  CHECK(!__atomic_compare_exchange_n(&wide, &expected, 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  CHECK(expected >> 64 == 5 && __atomic_exchange_n(&wide, 9, __ATOMIC_SEQ_CST) == expected && wide == 9);
  return 0;
}

static int assembly(void) {
  int is_below;
  __asm__("cmp %w1, #2" : "=@cclo"(is_below) : "r"(one));
  CHECK(is_below);

  uint16x8_t product;
  __asm__("mul %0.8h, %1.8h, %2.h[5]" : "=w"(product) : "w"(vdupq_n_u16(7)), "x"(vdupq_n_u16(one + 2)));
  __asm__("addv %b0, %0.16b" : "+w"(product));
  CHECK(product[0] == 8 * 21);

  uint32_t sum;
  __asm__(".arch_extension crc\ncrc32cw %w0, wzr, %w1" : "=r"(sum) : "r"(one));
  CHECK(sum == 0xdd45aab8);

  uint8_t *cursor = bytes;
  uint64_t large, address;
  __asm__ volatile("first .req v0\n"
                   "ld2 {first.16b-v1.16b}, [%0], #32\n"
                   ".unreq first\n"
                   "st1 {v1.16b}, [%0], #(2 * 8)\n"
                   "prfm pldl1keep, [%0]; dc cvau, %0; dsb ish; ic ivau, %0; isb; yield\n"
                   ".inst 0xd503201f; .type bytes, #object\n"
                   "ldr %1, =0x123456789abcdef\n"
                   "ldr %2, 1f; tbnz %2, 2, 2f; 1: .quad 77; 2:"
                   : "+r"(cursor), "=r"(large), "=r"(address)
                   :
                   : "v0", "v1", "memory");
  CHECK(cursor == bytes + 48 && bytes[33] == 3 && large == 0x123456789abcdef && address == 77);
  return 0;
}

static int system_registers(void) {
  uint64_t thread;
  __asm__("mrs %0, S3_3_C13_C0_2" : "=r"(thread));
  CHECK(thread == __arm_rsr64("TPIDR_EL0") && thread == __arm_rsr64("3:3:13:0:2"));
  __arm_wsr64("fpcr", 1 << 22);
  CHECK(__arm_rsr("fpcr") == 1 << 22);
  __arm_wsr("fpcr", 0);
  __pldx(1, 1, 1, bytes);
  __yield();
  return 0;
}

// Several lists are alive at once, and all want the same registers.
static int lists(void) {
  uint8x16x3_t first = vld3q_u8(bytes), second = vld3q_u8(bytes + 48);
  uint8x16x4_t table = {{second.val[2], first.val[0], second.val[0], first.val[2]}};
  CHECK(vqtbl4q_u8(table, vdupq_n_u8(32 + one))[9] == 51);
  vst4q_u8(bytes, table);
  vst3q_u8(bytes + 48, first);
  CHECK(bytes[4] == 53 && bytes[7] == 5 && bytes[95] == 47);
  return 0;
}

int main(void) {
  for (int at = 0; at < 96; at++) bytes[at] = at * one;
  CHECK(checksum("123456789") == 0xcbf43926);
  return updates() ?: lists() ?: system_registers() ?: (bytes[3] = 3, assembly());
}
