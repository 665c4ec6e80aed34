/* The block cipher XTEA, there and back. */
#include <stdint.h>

#define DELTA 0x9e3779b9u

void encipher(uint32_t block[2], const uint32_t key[4]) {
    uint32_t left = block[0], right = block[1], sum = 0;
    for (uint8_t round = 0; round < 32; round++) {
        left += ((right << 4 ^ right >> 5) + right) ^ (sum + key[sum & 3]);
        sum += DELTA;
        right += ((left << 4 ^ left >> 5) + left) ^ (sum + key[sum >> 11 & 3]);
    }
    block[0] = left;
    block[1] = right;
}

void decipher(uint32_t block[2], const uint32_t key[4]) {
    uint32_t left = block[0], right = block[1], sum = DELTA * 32;
    for (uint8_t round = 0; round < 32; round++) {
        right -= ((left << 4 ^ left >> 5) + left) ^ (sum + key[sum >> 11 & 3]);
        sum -= DELTA;
        left -= ((right << 4 ^ right >> 5) + right) ^ (sum + key[sum & 3]);
    }
    block[0] = left;
    block[1] = right;
}

uint32_t key[4] = {0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f};
uint32_t block[2] = {0x41424344, 0x45464748};

int main(void) {
    encipher(block, key);
    if (block[0] != 0x497df3d0 || block[1] != 0x72612cb5)
        return 1;
    decipher(block, key);
    return block[0] != 0x41424344 || block[1] != 0x45464748;
}
