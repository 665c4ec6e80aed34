; The bytes of a word are reversed at once.
; flags: -mattr=+zbb
; flags: -march=myriscvx32 -mattr=+zbb
; has: rev8

define i64 @swap(i64 %x) {
  %r = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %r
}
