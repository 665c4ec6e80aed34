; Bits move between the register files.
; flags: -mattr=+f,+d

define i32 @to_bits(float %x) {
  %r = bitcast float %x to i32
  ret i32 %r
}

define float @from_bits(i32 %x) {
  %r = bitcast i32 %x to float
  ret float %r
}
