; Assembly that asks for an executable stack gets one.
; RUN: $LLC -filetype=obj "$F" -o a.o; llvm-readelf-22 -SW a.o | grep 'GNU-stack.* X '
; RUN: $LLC "$F" -o a.s; llvm-mc-22 -filetype=obj a.s -o a.o; llvm-readelf-22 -SW a.o | grep 'GNU-stack.* X '

target triple = "x86_64-unknown-linux-gnu"

module asm ".section .note.GNU-stack,\22x\22,@progbits"
