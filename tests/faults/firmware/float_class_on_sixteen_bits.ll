; The mask of `llvm.is.fpclass` is an i32, which takes two registers here.
; RUN: $LLC run -march=tiny16 "$F"

@tiny = global double 0x0000000000000001

define i16 @main() {
  %x = load volatile double, ptr @tiny
  %subnormal = call i1 @llvm.is.fpclass.f64(double %x, i32 144)
  %infinite = call i1 @llvm.is.fpclass.f64(double %x, i32 516)
  %wrong = icmp ule i1 %subnormal, %infinite
  %status = zext i1 %wrong to i16
  ret i16 %status
}
