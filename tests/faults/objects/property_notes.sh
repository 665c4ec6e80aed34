# The GNU property note claims what the module's flags do, in objects and in assembly. A note that the
# program's own assembly writes about the same property stands alone.
notes() {
  F=a.c ir "$1-linux-gnu" "${@:2}"
  $LLC -filetype=obj case.ll -o a.o
  $LLC case.ll -o a.s
  "$1-linux-gnu-as" --fatal-warnings a.s -o b.o
  llvm-readelf-22 -n a.o | sed -n 's/.*feature: //p' >direct
  llvm-readelf-22 -n b.o | sed -n 's/.*feature: //p' | diff - direct >&2
  cat direct
}
echo 'int x;' >a.c
[[ $(notes x86_64 -fcf-protection=none) == '' ]]
[[ $(notes x86_64 -fcf-protection=branch) == IBT ]]
[[ $(notes x86_64 -fcf-protection=return) == SHSTK ]]
[[ $(notes x86_64 -fcf-protection=full) == 'IBT, SHSTK' ]]
[[ $(notes aarch64 -mbranch-protection=none) == '' ]]
[[ $(notes aarch64 -mbranch-protection=pac-ret) == PAC ]]
[[ $(notes aarch64 -mbranch-protection=standard) == 'BTI, PAC, GCS' ]]

note() {
  echo "__asm__(\".pushsection .note.gnu.property,\\\"a\\\"; .balign 8; .long 4, 16, 5; .asciz \\\"GNU\\\"; .long $1, 4, 1, 0; .popsection\");"
}
note 0xc0000000 >a.c
[[ $(notes aarch64 -mbranch-protection=standard) == BTI ]]
echo "void f(void) { $(note 0xc0000002) }" >a.c
[[ $(notes x86_64 -fcf-protection=full) == IBT ]]
# GNU_PROPERTY_X86_ISA_1_NEEDED says nothing about protections.
note 0xc0008002 >a.c
[[ $(notes x86_64 -fcf-protection=full) == 'IBT, SHSTK' ]]
