; The only access to a float at a symbol adds the low part of the distance itself.
; flags: -relocation-model=pic -mattr=+f,+d

@g = dso_local global [8 x i64] zeroinitializer

define float @load_float() {
  %r = load float, ptr @g
  ret float %r
}

define void @store_float(float %x) {
  store float %x, ptr @g
  ret void
}

define double @load_double() {
  %r = load double, ptr @g
  ret double %r
}

define void @store_double(double %x) {
  store double %x, ptr @g
  ret void
}
