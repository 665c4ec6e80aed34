; A select is a branch, and selects on one condition share it.

define i64 @minimum(i64 %x, i64 %y) {
  %a = icmp slt i64 %x, %y
  %r = select i1 %a, i64 %x, i64 %y
  ret i64 %r
}

define i128 @wide(i1 zeroext %c, i128 %x, i128 %y) {
  %r = select i1 %c, i128 %x, i128 %y
  ret i128 %r
}
