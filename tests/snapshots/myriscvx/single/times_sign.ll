; The sign of one `float` flips that of another, in the float registers.
; flags: -march=myriscvx32 -mattr=+f
; has: fsgnjx.s

define float @times_sign(float %x, float %y) {
  %a = bitcast float %x to i32
  %b = bitcast float %y to i32
  %sign = and i32 %b, -2147483648
  %c = xor i32 %a, %sign
  %r = bitcast i32 %c to float
  ret float %r
}
