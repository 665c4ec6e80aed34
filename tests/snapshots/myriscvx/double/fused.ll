; Negations fold into a fused multiply-add.
; flags: -mattr=+f,+d
; lacks: fneg.d

define double @add(double %x, double %y, double %z) {
  %r = call double @llvm.fma.f64(double %x, double %y, double %z)
  ret double %r
}

define double @subtract(double %x, double %y, double %z) {
  %a = fneg double %z
  %r = call double @llvm.fma.f64(double %x, double %y, double %a)
  ret double %r
}

define double @subtract_from(double %x, double %y, double %z) {
  %a = fneg double %x
  %r = call double @llvm.fma.f64(double %a, double %y, double %z)
  ret double %r
}

define double @negate_sum(double %x, double %y, double %z) {
  %a = fneg double %x
  %b = fneg double %z
  %r = call double @llvm.fma.f64(double %a, double %y, double %b)
  ret double %r
}
