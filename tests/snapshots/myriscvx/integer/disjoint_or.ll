; An or of disjoint bits is a sum.
; has: addi
; lacks: ori

define i64 @tag(i64 %x) {
  %a = shl i64 %x, 4
  %r = or disjoint i64 %a, 3
  ret i64 %r
}
