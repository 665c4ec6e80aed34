; Conversions between the two precisions.
; flags: -mattr=+f,+d

define double @widen(float %x) {
  %r = fpext float %x to double
  ret double %r
}

define float @narrow(double %x) {
  %r = fptrunc double %x to float
  ret float %r
}
