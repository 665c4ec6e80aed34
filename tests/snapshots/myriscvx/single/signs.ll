; The sign of a `float` is changed by sign injection.
; flags: -mattr=+f,+d

define float @negate(float %x) {
  %r = fneg float %x
  ret float %r
}

define float @absolute(float %x) {
  %r = call float @llvm.fabs.f32(float %x)
  ret float %r
}

define float @copy(float %x, float %y) {
  %r = call float @llvm.copysign.f32(float %x, float %y)
  ret float %r
}

define float @copy_negated(float %x, float %y) {
  %a = fneg float %y
  %r = call float @llvm.copysign.f32(float %x, float %a)
  ret float %r
}
