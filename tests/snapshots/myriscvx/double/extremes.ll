; Minimum and maximum drop a NaN.
; flags: -mattr=+f,+d

define double @minimum(double %x, double %y) {
  %r = call double @llvm.minnum.f64(double %x, double %y)
  ret double %r
}

define double @maximum(double %x, double %y) {
  %r = call double @llvm.maxnum.f64(double %x, double %y)
  ret double %r
}
