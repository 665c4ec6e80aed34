target triple = "riscv32-unknown-elf"

define i64 @mix(i32 signext %a, i64 %b, i8 zeroext %c) "target-features"="+m,+c,+zbb" {
  %wide = sext i32 %a to i64
  %product = mul nsw i64 %wide, %b
  %quotient = udiv i64 %product, 7
  %shifted = shl i64 %quotient, %wide
  %count = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  %turned = call i32 @llvm.fshl.i32(i32 %count, i32 %a, i32 5)
  %pair = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %c, i8 100)
  %over = extractvalue { i8, i1 } %pair, 1
  %rest = srem i32 %turned, 10
  %less = icmp slt i32 %rest, 3
  %both = and i1 %over, %less
  %chosen = select i1 %both, i64 %shifted, i64 4096
  ret i64 %chosen
}
