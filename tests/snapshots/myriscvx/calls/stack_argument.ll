; The ninth argument goes on the stack.

declare void @callee(i64, i64, i64, i64, i64, i64, i64, i64, i64)

define void @caller(i64 %x) {
  call void @callee(i64 poison, i64 poison, i64 poison, i64 poison, i64 poison, i64 poison, i64 poison, i64 poison, i64 %x)
  ret void
}
