; On the stack, an array starts at its own alignment, and its registers' worth of parts follow with no gaps.
; RUN: asm aarch64-linux-gnu; grep -q 'x0, \[sp, #112\]' case.s; grep -q 'x0, \[sp, #56\]' case.s; grep -q 'x0, \[sp, #168\]' case.s

define i64 @after_wide_integers([8 x i64], i32, [4 x i192], i64 %last) {
  ret i64 %last
}

define i64 @after_odd_vectors([8 x i64], [8 x double], i64, [2 x <5 x float>], i64 %last) {
  ret i64 %last
}

; Lanes of less than a word are no group, and take a word each wherever they fall.
define i64 @after_narrow_lanes([8 x i64], i64, [4 x <5 x i24>], i64 %last) {
  ret i64 %last
}
