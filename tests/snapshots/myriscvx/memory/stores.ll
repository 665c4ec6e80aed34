; Stores of each width.

define void @store_i8(ptr %p, i8 %x) {
  store i8 %x, ptr %p
  ret void
}

define void @store_i16(ptr %p, i16 %x) {
  store i16 %x, ptr %p
  ret void
}

define void @store_i32(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  ret void
}

define void @store_i64(ptr %p, i64 %x) {
  store i64 %x, ptr %p
  ret void
}
