; Intrinsics on types that C does not give them.
; RUN: runs x86_64
; RUN: runs aarch64

@large = global double 0x4630000000000000
@tiny = global half 0xH0003

define i32 @main() {
  ; A mask that is narrower than a pointer is extended with zeros.
  %masked = call ptr @llvm.ptrmask.p0.i32(ptr inttoptr (i64 -1 to ptr), i32 -16)
  %a = icmp eq ptr %masked, inttoptr (i64 4294967280 to ptr)

  %large = load volatile double, ptr @large
  %rounded = call i128 @llvm.lround.i128.f64(double %large)
  %b = icmp eq i128 %rounded, 1267650600228229401496703205376

  %tiny = load volatile half, ptr @tiny
  %parts = call { half, i16 } @llvm.frexp.f16.i16(half %tiny)
  %significand = extractvalue { half, i16 } %parts, 0
  %exponent = extractvalue { half, i16 } %parts, 1
  %c = fcmp oeq half %significand, 0.75
  %d = icmp eq i16 %exponent, -22

  %fixed = call <2 x i128> @llvm.sdiv.fix.v2i128(<2 x i128> <i128 -7, i128 9>, <2 x i128> <i128 6, i128 2>, i32 1)
  %lanes = icmp eq <2 x i128> %fixed, <i128 -3, i128 9>
  %e = call i1 @llvm.vector.reduce.and.v2i1(<2 x i1> %lanes)

  %ab = and i1 %a, %b
  %cd = and i1 %c, %d
  %abcd = and i1 %ab, %cd
  %right = and i1 %abcd, %e
  %status = select i1 %right, i32 0, i32 1
  ret i32 %status
}
