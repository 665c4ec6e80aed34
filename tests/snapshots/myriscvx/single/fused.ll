; Negations fold into a fused multiply-add.
; flags: -mattr=+f,+d
; lacks: fneg.s

define float @add(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}

define float @subtract(float %x, float %y, float %z) {
  %a = fneg float %z
  %r = call float @llvm.fma.f32(float %x, float %y, float %a)
  ret float %r
}

define float @subtract_from(float %x, float %y, float %z) {
  %a = fneg float %x
  %r = call float @llvm.fma.f32(float %a, float %y, float %z)
  ret float %r
}

define float @negate_sum(float %x, float %y, float %z) {
  %a = fneg float %x
  %b = fneg float %z
  %r = call float @llvm.fma.f32(float %a, float %y, float %b)
  ret float %r
}
