; Each way to name an address.
; flags: -march=aarch64 -relocation-model=pic
; has: ldr ldur ldrb adrp

@near = external dso_local global i32, align 4
@far = external global i32
@own = external thread_local global i32

define i64 @scaled(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 32760
  %r = load i64, ptr %q
  ret i64 %r
}

define i64 @unscaled(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 -3
  %r = load i64, ptr %q
  ret i64 %r
}

define i64 @indexed(ptr %p, i64 %i) {
  %q = getelementptr i8, ptr %p, i64 %i
  %b = load i8, ptr %q
  %r = zext i8 %b to i64
  ret i64 %r
}

define i32 @element(ptr %p, i32 %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  %r = load i32, ptr %q
  ret i32 %r
}

define i32 @local() {
  %r = load i32, ptr @near
  ret i32 %r
}

define ptr @foreign() {
  ret ptr @far
}

define ptr @thread() {
  %r = call ptr @llvm.threadlocal.address(ptr @own)
  ret ptr %r
}
