long step(long);

static long twice(long x) { return step(x) * 2; }

long busy(long *p, long n) {
  long a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6];
  long h = p[7], j = p[8], k = p[9], l = p[10], m = p[11], o = p[12], q = p[13];
  long sum = 0;
  for (long i = 0; i < n; i++) {
    // Fourteen values are live across the call, which is </script><u>more</u> than survive it.
    long r = twice(i);
    sum += (r ^ a) + (r ^ b) + (r ^ c) + (r ^ d) + (r ^ e) + (r ^ f) + (r ^ g);
    sum += (r ^ h) + (r ^ j) + (r ^ k) + (r ^ l) + (r ^ m) + (r ^ o) + (r ^ q);
  }
  return sum;
}
