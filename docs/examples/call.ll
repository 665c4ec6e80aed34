; A call between a load and a sum.

declare i64 @area(i64, i64)

define i64 @padded(i64 %w, ptr %p) nounwind {
entry:
  %q = getelementptr i64, ptr %p, i64 1
  %h = load i64, ptr %q
  %wide = mul i64 %w, 8
  %a = call i64 @area(i64 %wide, i64 %h)
  %r = add i64 %a, 5000
  ret i64 %r
}
