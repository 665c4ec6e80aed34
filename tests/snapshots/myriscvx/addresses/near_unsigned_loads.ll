; The only unsigned load from a symbol adds the low part of the distance itself.
; flags: -relocation-model=pic

@g = dso_local global [8 x i64] zeroinitializer

define i64 @load_i8() {
  %a = load i8, ptr @g
  %r = zext i8 %a to i64
  ret i64 %r
}

define i64 @load_i16() {
  %a = load i16, ptr @g
  %r = zext i16 %a to i64
  ret i64 %r
}

define i64 @load_i32() {
  %a = load i32, ptr @g
  %r = zext i32 %a to i64
  ret i64 %r
}
