; An address is absolute in the small code model, and otherwise relative to the code.
; flags: -code-model=small
; flags: -code-model=medium
; flags: -relocation-model=pic

@g = dso_local global [8 x i64] zeroinitializer

define ptr @address() {
  ret ptr @g
}

define ptr @inside() {
  %r = getelementptr i8, ptr @g, i64 16
  ret ptr %r
}
