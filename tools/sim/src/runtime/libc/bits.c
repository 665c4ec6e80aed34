// libgcc's functions on the bits of one width. dagsmith calls none; objects from gcc do.

typedef unsigned _BitInt($INT_BITS) unsigned_t;

int __clz$INT_MODE2(unsigned_t x) {
    int count = $INT_BITS;
    for (; x; x >>= 1) count--;
    return count;
}

int __popcount$INT_MODE2(unsigned_t x) {
    int count = 0;
    for (; x; x &= x - 1) count++;
    return count;
}

int __ctz$INT_MODE2(unsigned_t x) { return __popcount$INT_MODE2(~x & (x - 1)); }
int __ffs$INT_MODE2(unsigned_t x) { return x ? __popcount$INT_MODE2(x ^ (x - 1)) : 0; }
int __parity$INT_MODE2(unsigned_t x) { return __popcount$INT_MODE2(x) & 1; }

unsigned_t __bswap$INT_MODE2(unsigned_t x) {
    unsigned_t swapped = 0;
    for (int bytes = $INT_BITS / 8; bytes; bytes--) {
        swapped = swapped << 8 | (x & 255);
        x >>= 8;
    }
    return swapped;
}
