; Only the rotation to the right takes a constant.
; flags: -mattr=+zbb

define i64 @left(i64 %x, i64 %y) {
  %r = call i64 @llvm.fshl.i64(i64 %x, i64 %x, i64 %y)
  ret i64 %r
}

define i64 @right(i64 %x, i64 %y) {
  %r = call i64 @llvm.fshr.i64(i64 %x, i64 %x, i64 %y)
  ret i64 %r
}

define i64 @left_by_5(i64 %x) {
  %r = call i64 @llvm.fshl.i64(i64 %x, i64 %x, i64 5)
  ret i64 %r
}

define i64 @right_by_5(i64 %x) {
  %r = call i64 @llvm.fshr.i64(i64 %x, i64 %x, i64 5)
  ret i64 %r
}
