; Zero in a register of its own comes from `li`, which has a short form.
; has: li
; lacks: lui

define i32 @zero() {
  ret i32 0
}
