; Arithmetic on a `double`.
; flags: -mattr=+f,+d

define double @fadd(double %x, double %y) {
  %r = fadd double %x, %y
  ret double %r
}

define double @fsub(double %x, double %y) {
  %r = fsub double %x, %y
  ret double %r
}

define double @fmul(double %x, double %y) {
  %r = fmul double %x, %y
  ret double %r
}

define double @fdiv(double %x, double %y) {
  %r = fdiv double %x, %y
  ret double %r
}

define double @root(double %x) {
  %r = call double @llvm.sqrt.f64(double %x)
  ret double %r
}
