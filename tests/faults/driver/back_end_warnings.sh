# The back end's warnings are given, and obey the flags that govern clang's own.
cat >a.c <<'END'
void old(void) __attribute__((warning("use new")));
void use(char *);
void large(void) { char a[999]; use(a); }
void caller(void) { old(); }
void *address(void) { return old; }
void folded(int x) { if (__builtin_constant_p(x)) old(); }
END
cc="$CC --target=x86_64-linux-gnu -Wframe-larger-than=500 -c a.c"
# Compiles with the flags after $1, which is the number of warnings that they must leave.
warns() {
  count=$1
  shift
  $cc "$@" 2>said
  test "$(grep -c '^warning' said)" = "$count"
}
for level in -O0 -O2; do
  warns 2 $level -g
  grep 'a.c:3: .*large.* 500 .-Wframe-larger-than' said
  grep 'a.c:4: .*caller.*old.*use new .-Wattribute-warning' said
done
warns 1 -Wframe-larger-than=2000
warns 1 -Wno-frame-larger-than
warns 1 -Wno-attribute-warning
warns 0 -Werror -w
warns 2 -Werror -Wno-error
warns 2 -Wno-error=attribute-warning -Werror -Wno-error=frame-larger-than
rm a.o
for flag in -Werror -Werror=attribute-warning -Werror=frame-larger-than -Werror=frame-larger-than=; do
  fails $cc $flag
  test ! -e a.o
done
