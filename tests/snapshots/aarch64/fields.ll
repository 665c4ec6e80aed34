; A shift and a mask are one bit-field move.
; flags: -march=aarch64
; has: ubfm sbfm extr

define i32 @unsigned(i32 %x) {
  %s = lshr i32 %x, 7
  %r = and i32 %s, 255
  ret i32 %r
}

define i64 @signed(i64 %x) {
  %s = shl i64 %x, 20
  %r = ashr i64 %s, 51
  ret i64 %r
}

define i64 @placed(i64 %x) {
  %m = and i64 %x, 31
  %r = shl i64 %m, 9
  ret i64 %r
}

define i64 @joined(i64 %x, i64 %y) {
  %r = call i64 @llvm.fshl.i64(i64 %x, i64 %y, i64 5)
  ret i64 %r
}
