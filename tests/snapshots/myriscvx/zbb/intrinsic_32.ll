; `orc.b` is asked for by name.
; flags: -march=myriscvx32 -mattr=+zbb
; has: orc.b

define i32 @spread(i32 %x) {
  %r = call i32 @llvm.riscv.orc.b.i32(i32 %x)
  ret i32 %r
}
