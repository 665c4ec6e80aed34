; Arithmetic on a `float`.
; flags: -mattr=+f,+d

define float @fadd(float %x, float %y) {
  %r = fadd float %x, %y
  ret float %r
}

define float @fsub(float %x, float %y) {
  %r = fsub float %x, %y
  ret float %r
}

define float @fmul(float %x, float %y) {
  %r = fmul float %x, %y
  ret float %r
}

define float @fdiv(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}

define float @root(float %x) {
  %r = call float @llvm.sqrt.f32(float %x)
  ret float %r
}
