# `.S` files go to dagsmith's own assembler, with what the flags ask of it.
cat >a.S <<'END'
#define NAME f
.globl NAME
NAME: nop
      ret
.data
.byte GIVEN
END
for triple in x86_64-linux-gnu aarch64-linux-gnu riscv64-linux-gnu; do
  $CC --target=$triple -v -g -Wa,--defsym,GIVEN=7 -Wa,--noexecstack -c a.S 2>log
  lacks cc1as log
  clang-22 --target=$triple -Wa,--defsym,GIVEN=7 -c a.S -o theirs.o
  diff <(llvm-readelf-22 -h a.o | grep Flags) <(llvm-readelf-22 -h theirs.o | grep Flags)
  llvm-readelf-22 -S a.o | grep -F .note.GNU-stack
  llvm-objdump-22 -s -j .data a.o | grep ' 07 '
  llvm-dwarfdump-22 --verify a.o
  $triple-ld -e f a.o -o a
  llvm-addr2line-22 -e a "0x$(llvm-nm-22 a | awk '$3 == "f" { print $1 }')" | grep '/a.S:3$'
done
echo 'call f' >chip.s
$CC --target=avr -mmcu=atmega328p -c chip.s
readelf -h chip.o | grep -E 'avr:5(,|$)'
printf '#define X 1\n\nfrob X\n' >bad.S
fails $CC -c bad.S
grep -F bad.S:3 errors
test ! -e bad.o
echo nop | $CC -c -x assembler - -o piped.o
$CC -c -x assembler-with-cpp /dev/null -o empty.o
