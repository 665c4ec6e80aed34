; An access takes a base, a scaled index and an offset, and an operator takes a load or updates memory.
; flags: -march=x86-64 -relocation-model=static
; flags: -march=x86-64 -relocation-model=pic

@table = dso_local global [8 x i32] zeroinitializer
@foreign = external global i64

define i32 @element(ptr %p, i64 %i, i32 %x) {
  %at = getelementptr [4 x i32], ptr %p, i64 2, i64 %i
  %y = load i32, ptr %at
  %r = xor i32 %x, %y
  ret i32 %r
}

define void @update(i64 %i) {
  %at = getelementptr i32, ptr @table, i64 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 5
  store i32 %new, ptr %at
  ret void
}

define void @update_byte(ptr %p) {
  %old = load i8, ptr %p
  %new = or i8 %old, -128
  store i8 %new, ptr %p
  ret void
}

define i64 @elsewhere() {
  %r = load i64, ptr @foreign
  ret i64 %r
}

define i32 @sum(i32 %x, i32 %y) {
  %scaled = shl i32 %y, 2
  %both = add i32 %x, %scaled
  %r = add i32 %both, 7
  ret i32 %r
}
