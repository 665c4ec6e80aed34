; Zero is a register.
; lacks: li

define void @clear(ptr %p) {
  store i64 0, ptr %p
  ret void
}
