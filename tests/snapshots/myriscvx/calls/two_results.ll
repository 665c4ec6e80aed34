; A result of two words comes back in a0 and a1.
; flags: -march=myriscvx32
; stages: dag

declare i64 @callee()

define void @caller(ptr %p) {
  %r = call i64 @callee()
  store i64 %r, ptr %p
  ret void
}
