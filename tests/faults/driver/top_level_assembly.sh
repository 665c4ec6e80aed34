# Top-level assembly need not suit the parser that clang runs on it while it writes bitcode.
printf 'asm(".include \\"b.s\\"");\n#warning once\n' >a.c
mkdir d
echo '.globl marker; marker: .byte 1' >d/b.s
for flags in '' -fstack-usage --target=tiny16; do
  $CC $flags -Id -c a.c 2>messages
  llvm-nm-22 a.o | grep marker
  [[ $(grep -c 'warning: once' messages) == 1 ]]
  lacks error messages
done
