; The sign of a `double` is changed by sign injection.
; flags: -mattr=+f,+d

define double @negate(double %x) {
  %r = fneg double %x
  ret double %r
}

define double @absolute(double %x) {
  %r = call double @llvm.fabs.f64(double %x)
  ret double %r
}

define double @copy(double %x, double %y) {
  %r = call double @llvm.copysign.f64(double %x, double %y)
  ret double %r
}

define double @copy_negated(double %x, double %y) {
  %a = fneg double %y
  %r = call double @llvm.copysign.f64(double %x, double %a)
  ret double %r
}
