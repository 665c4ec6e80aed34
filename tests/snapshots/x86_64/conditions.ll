; Comparisons of registers, of bytes in memory and of floats, for moves, truth values and branches.
; flags: -march=x86-64

declare void @taken()

define i64 @choose(i32 %x, i64 %a, i64 %b) {
  %c = icmp ugt i32 %x, 9
  %r = select i1 %c, i64 %a, i64 %b
  ret i64 %r
}

define zeroext i1 @is_space(ptr %p) {
  %x = load i8, ptr %p
  %r = icmp eq i8 %x, 32
  ret i1 %r
}

define void @floats_equal(double %x, double %y) {
  %c = fcmp oeq double %x, %y
  br i1 %c, label %yes, label %no
yes:
  call void @taken()
  br label %no
no:
  ret void
}

define float @least(float %x, float %y) {
  %c = fcmp olt float %x, %y
  %r = select i1 %c, float %x, float %y
  ret float %r
}
