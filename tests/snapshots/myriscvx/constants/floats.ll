; A float with few bits set is made in an integer register, and any other is loaded.
; flags: -mattr=+f,+d

define float @one() {
  ret float 1.0
}

define double @zero() {
  ret double 0.0
}

define double @tenth() {
  ret double 0.1
}
