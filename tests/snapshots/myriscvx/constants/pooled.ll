; A number that takes more than five instructions is read from memory.
; has: ld

define i64 @noise() {
  ret i64 1311768467463790321
}
