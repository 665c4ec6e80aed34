; The low part of an absolute address goes into the access.
; lacks: addi

@g = dso_local global [8 x i64] zeroinitializer

define i64 @first() {
  %r = load i64, ptr @g
  ret i64 %r
}

define i64 @third() {
  %a = getelementptr i8, ptr @g, i64 16
  %r = load i64, ptr %a
  ret i64 %r
}
