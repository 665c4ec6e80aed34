; Minimum and maximum.
; flags: -mattr=+zbb

define i64 @smin(i64 %x, i64 %y) {
  %r = call i64 @llvm.smin.i64(i64 %x, i64 %y)
  ret i64 %r
}

define i64 @smax(i64 %x, i64 %y) {
  %r = call i64 @llvm.smax.i64(i64 %x, i64 %y)
  ret i64 %r
}

define i64 @umin(i64 %x, i64 %y) {
  %r = call i64 @llvm.umin.i64(i64 %x, i64 %y)
  ret i64 %r
}

define i64 @umax(i64 %x, i64 %y) {
  %r = call i64 @llvm.umax.i64(i64 %x, i64 %y)
  ret i64 %r
}
