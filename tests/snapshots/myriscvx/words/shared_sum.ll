; A sum of which no user reads the upper half.

define void @shared_sum(i32 %a, i32 %b, ptr %p, ptr %q) {
  %sum = add i32 %a, %b
  store i32 %sum, ptr %p
  store i32 %sum, ptr %q
  ret void
}
