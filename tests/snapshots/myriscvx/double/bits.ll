; Bits move between the register files.
; flags: -mattr=+f,+d

define i64 @to_bits(double %x) {
  %r = bitcast double %x to i64
  ret i64 %r
}

define double @from_bits(i64 %x) {
  %r = bitcast i64 %x to double
  ret double %r
}
