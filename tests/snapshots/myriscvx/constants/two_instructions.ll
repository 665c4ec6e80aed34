; Any 32-bit number. Just below 2^31 the sum must wrap.
; flags: -march=myriscvx64

define i64 @word() {
  ret i64 305419896
}

define i64 @below_sign() {
  ret i64 2147482300
}
