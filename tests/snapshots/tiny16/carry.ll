; A sum of two words, on a CPU with two addresses and flags.
; flags: -march=tiny16
; lacks: call

define i32 @sum(i32 %x, i32 %y) {
  %r = add i32 %x, %y
  ret i32 %r
}
