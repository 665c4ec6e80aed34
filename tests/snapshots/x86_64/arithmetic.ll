; The operators that need particular registers, or several instructions.
; flags: -march=x86-64
; flags: -march=x86-64 -mcpu=x86-64-v3

define i32 @remainder(i32 %x, i32 %y) {
  %r = srem i32 %x, %y
  ret i32 %r
}

define i128 @product(i64 %x, i64 %y) {
  %a = zext i64 %x to i128
  %b = zext i64 %y to i128
  %r = mul i128 %a, %b
  ret i128 %r
}

define i64 @shifts(i64 %x, i64 %n) {
  %left = shl i64 %x, %n
  %r = ashr i64 %left, 5
  ret i64 %r
}

define i64 @leading_zeros(i64 %x) {
  %r = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  ret i64 %r
}

define x86_fp80 @extended(x86_fp80 %x, double %y) {
  %wide = fpext double %y to x86_fp80
  %r = fsub x86_fp80 %x, %wide
  ret x86_fp80 %r
}
