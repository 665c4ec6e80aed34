; C++'s personality routine has nothing to do in a frame without landing pads, so no table names it.
; RUN: asm x86_64-linux-gnu; lacks cfi_personality case.s

declare i32 @__gxx_personality_v0(...)
declare void @g()

define void @f() personality ptr @__gxx_personality_v0 {
  call void @g()
  ret void
}
