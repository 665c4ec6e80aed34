# What only tools read is in the object with llc's type, flags and contents, and is not loaded.
cat >a.ll <<'END'
target triple = "x86_64-unknown-linux-gnu"
@llvm.embedded.module = private constant [2 x i8] c"BC", section ".llvmbc", align 1
@llvm.embedded.object = private constant [2 x i8] c"BC", section ".llvm.lto", align 1, !exclude !{}
@coverage = private constant i8 1, section "__llvm_covmap"
!llvm.dependent-libraries = !{!0}
!llvm.linker.options = !{!1}
!0 = !{!"m"}
!1 = !{!"key", !"value"}
END
summary() {
  for section in .llvmbc .llvm.lto __llvm_covmap .deplibs .linker-options; do
    llvm-readelf-22 -SW "$1" | grep -F " $section " | sed -E 's/^.*\] //; s/ [0-9a-f]{16} [0-9a-f]{6}//'
    llvm-readelf-22 -x $section "$1"
  done
}
llc-22 -filetype=obj a.ll -o a.o
summary a.o >expected
$LLC -filetype=obj a.ll -o a.o
summary a.o | diff expected -
$LLC a.ll -o a.s
llvm-mc-22 -filetype=obj a.s -o a.o
summary a.o | diff expected -
as a.s -o a.o

echo 'int x;' >a.c
F=a.c asm x86_64-linux-gnu -frecord-command-line
grep -F .GCC.command.line case.s
