; Minimum and maximum drop a NaN.
; flags: -mattr=+f,+d

define float @minimum(float %x, float %y) {
  %r = call float @llvm.minnum.f32(float %x, float %y)
  ret float %r
}

define float @maximum(float %x, float %y) {
  %r = call float @llvm.maxnum.f32(float %x, float %y)
  ret float %r
}
