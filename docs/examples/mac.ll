; 2 + 3 * 4, then 14 + 2 * 5, then 24 + 6 * 3: once each in plain code, by intrinsic and in assembly.

define i32 @plain(i32 %sum, i32 %x, i32 %y) nounwind {
  %product = mul i32 %x, %y
  %total = add i32 %product, %sum
  ret i32 %total
}

define i32 @main() nounwind {
  %first = call i32 @plain(i32 2, i32 3, i32 4)
  %second = call i32 @llvm.xmac.mac(i32 %first, i32 2, i32 5)
  %third = call i32 asm "mac $0, $2, $3", "=r,0,r,r"(i32 %second, i32 6, i32 3)
  ret i32 %third
}

declare i32 @llvm.xmac.mac(i32, i32, i32)
