# Under -fno-plt, the calls that the back end adds go through the GOT like any other.
cat >a.c <<'END'
void copy(char *a, char *b, long n) { __builtin_memcpy(a, b, n); a[0] = 1; }
__int128 divide(__int128 a, __int128 b) { return a / b; }
END
for level in -O0 -O2; do
  $CC --target=x86_64-linux-gnu $level -fPIC -fno-plt -S a.c
  grep memcpy@GOTPCREL a.s
  grep __divti3@GOTPCREL a.s
  $CC --target=aarch64-linux-gnu $level -fPIC -fno-plt -S a.c
  grep :got:memcpy a.s
  grep :got:__divti3 a.s
done
$CC --target=x86_64-linux-gnu -fPIC -S a.c
lacks GOTPCREL a.s
