; The only store to a symbol adds the low part of the distance itself.
; flags: -relocation-model=pic

@g = dso_local global [8 x i64] zeroinitializer

define void @store_i8(i8 %x) {
  store i8 %x, ptr @g
  ret void
}

define void @store_i16(i16 %x) {
  store i16 %x, ptr @g
  ret void
}

define void @store_i32(i32 %x) {
  store i32 %x, ptr @g
  ret void
}

define void @store_i64(i64 %x) {
  store i64 %x, ptr @g
  ret void
}
