; Only the rotation to the right takes a constant.
; flags: -mattr=+zbb

define signext i32 @left(i32 signext %x, i32 signext %y) {
  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %y)
  ret i32 %r
}

define signext i32 @right(i32 signext %x, i32 signext %y) {
  %r = call i32 @llvm.fshr.i32(i32 %x, i32 %x, i32 %y)
  ret i32 %r
}

define signext i32 @left_by_5(i32 signext %x) {
  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 5)
  ret i32 %r
}

define signext i32 @right_by_5(i32 signext %x) {
  %r = call i32 @llvm.fshr.i32(i32 %x, i32 %x, i32 5)
  ret i32 %r
}
