; Counts of bits.
; flags: -mattr=+zbb

define signext i32 @leading(i32 signext %x) {
  %r = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  ret i32 %r
}

define signext i32 @trailing(i32 signext %x) {
  %r = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %r
}

define signext i32 @ones(i32 signext %x) {
  %r = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %r
}
