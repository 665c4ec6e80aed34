; `orc.b` is asked for by name.
; flags: -march=myriscvx64 -mattr=+zbb
; has: orc.b

define i64 @spread(i64 %x) {
  %r = call i64 @llvm.riscv.orc.b.i64(i64 %x)
  ret i64 %r
}
