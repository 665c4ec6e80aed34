; The sign of one `double` flips that of another, in the float registers.
; flags: -mattr=+f,+d
; has: fsgnjx.d

define double @times_sign(double %x, double %y) {
  %a = bitcast double %x to i64
  %b = bitcast double %y to i64
  %sign = and i64 %b, -9223372036854775808
  %c = xor i64 %a, %sign
  %r = bitcast i64 %c to double
  ret double %r
}
