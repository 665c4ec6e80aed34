; The four comparisons that are instructions.

define i64 @less(i64 %x, i64 %y) {
  %a = icmp slt i64 %x, %y
  %r = zext i1 %a to i64
  ret i64 %r
}

define i64 @below(i64 %x, i64 %y) {
  %a = icmp ult i64 %x, %y
  %r = zext i1 %a to i64
  ret i64 %r
}

define i64 @less_than(i64 %x) {
  %a = icmp slt i64 %x, 100
  %r = zext i1 %a to i64
  ret i64 %r
}

define i64 @below_bound(i64 %x) {
  %a = icmp ult i64 %x, 100
  %r = zext i1 %a to i64
  ret i64 %r
}
