define double @mix(float %x, double %y, i32 %n, ptr %p) "target-features"="+m,+f,+d" {
  %long = fpext float %x to double
  %count = sitofp i32 %n to double
  %sum = call double @llvm.fma.f64(double %long, double %count, double 2.5)
  %least = call double @llvm.minnum.f64(double %sum, double %y)
  %whole = fptoui double %least to i64
  store i64 %whole, ptr %p, align 2
  %less = fcmp ult double %least, 0.0
  %negated = fneg double %least
  %chosen = select i1 %less, double %negated, double %y
  ret double %chosen
}

define <4 x i16> @lanes(<4 x i16> %v, i32 %at, ptr %p) {
  %loaded = load <4 x i16>, ptr %p
  %sum = add <4 x i16> %v, %loaded
  %lane = extractelement <4 x i16> %sum, i32 %at
  %put = insertelement <4 x i16> %v, i16 %lane, i32 1
  %mixed = shufflevector <4 x i16> %put, <4 x i16> %sum, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i16> %mixed
}
