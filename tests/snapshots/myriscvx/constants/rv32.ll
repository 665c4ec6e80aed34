; On RV32 the sum wraps by itself.
; flags: -march=myriscvx32
; lacks: addiw

define i32 @below_sign() {
  ret i32 2147482300
}
