; Comparisons keep their constants, and tests of zero or of one bit need no flags.
; flags: -march=aarch64
; has: cmp cmn csel csinc fcmp fcsel

define void @zero(ptr %p, i32 %x) {
  %c = icmp eq i32 %x, 0
  br i1 %c, label %store, label %end
store:
  store volatile i8 0, ptr %p
  br label %end
end:
  ret void
}

define void @bit(ptr %p, i64 %x) {
  %m = and i64 %x, 1099511627776
  %c = icmp ne i64 %m, 0
  br i1 %c, label %store, label %end
store:
  store volatile i8 0, ptr %p
  br label %end
end:
  ret void
}

define void @above(ptr %p, i32 %x) {
  %c = icmp ugt i32 %x, 199
  br i1 %c, label %store, label %end
store:
  store volatile i8 0, ptr %p
  br label %end
end:
  ret void
}

define void @below(ptr %p, i64 %x) {
  %c = icmp slt i64 %x, -5
  br i1 %c, label %store, label %end
store:
  store volatile i8 0, ptr %p
  br label %end
end:
  ret void
}

define i64 @chosen(i32 %x, i64 %a, i64 %b) {
  %c = icmp sgt i32 %x, 9
  %r = select i1 %c, i64 %a, i64 %b
  ret i64 %r
}

define i32 @counted(i32 %x, i32 %y, i32 %n) {
  %c = icmp ult i32 %x, %y
  %m = add i32 %n, 1
  %r = select i1 %c, i32 %x, i32 %m
  ret i32 %r
}

define double @lesser(double %x, double %y) {
  %c = fcmp ult double %x, %y
  %r = select i1 %c, double %x, double %y
  ret double %r
}
