; Loads and stores of floats.
; flags: -mattr=+f,+d

define float @load_float(ptr %p) {
  %r = load float, ptr %p
  ret float %r
}

define void @store_float(ptr %p, float %x) {
  store float %x, ptr %p
  ret void
}

define double @load_double(ptr %p) {
  %r = load double, ptr %p
  ret double %r
}

define void @store_double(ptr %p, double %x) {
  store double %x, ptr %p
  ret void
}
