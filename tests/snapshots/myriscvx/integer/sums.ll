; Sums and differences of registers.

define i64 @add(i64 %x, i64 %y) {
  %r = add i64 %x, %y
  ret i64 %r
}

define i64 @sub(i64 %x, i64 %y) {
  %r = sub i64 %x, %y
  ret i64 %r
}
