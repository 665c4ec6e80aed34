# A relative vtable in a shared library leads to the functions that replace the library's own.
cat >a.cpp <<'END'
struct A { virtual int one(); virtual int two(); };
#ifdef PROGRAM
int A::two() { return 20; }
int call(A *);
int main() { A a; return call(&a) != 21; }
#else
int A::one() { return 1; }
int A::two() { return 2; }
int call(A *a) { return a->one() + a->two(); }
#endif
END
for arch in x86_64 aarch64 riscv64; do
  flags=(-fPIC -fno-rtti -fexperimental-relative-c++-abi-vtables)
  clang-22 --target=$arch-linux-gnu "${flags[@]}" -DPROGRAM -c a.cpp -o main.o
  F=a.cpp ir $arch-linux-gnu "${flags[@]}"
  $LLC -relocation-model=pic -filetype=obj case.ll -o direct.o
  $LLC -relocation-model=pic case.ll -o a.s
  clang-22 --target=$arch-linux-gnu -c a.s -o outside.o
  $LLC as -mtriple=$arch-linux-gnu $([[ $arch == riscv64 ]] && echo -mattr=+d -target-abi=lp64d) a.s -o own.o
  for object in direct outside own; do
    ld.lld-22 -shared $object.o -o liba.so
    $arch-linux-gnu-gcc main.o ./liba.so -o a
    if [[ $arch == "$(uname -m)" ]]; then ./a; else qemu-$arch -L /usr/$arch-linux-gnu ./a; fi
  done
done
