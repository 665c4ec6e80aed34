; A variable of more than 16 bytes that states no alignment has 16, on which LLVM's optimiser counts.
; RUN: runs x86_64
; RUN: runs aarch64
; RUN: BE="-mattr=+d -target-abi=lp64d" runs riscv64

@odd = internal global i8 1
@data = internal global [17 x i8] c"0123456789abcdefg"
@other = internal global [17 x i8] c"0123456789abcdefg"
@pointers = global [3 x ptr] [ptr @data, ptr @other, ptr @odd]

define i32 @main() {
  %a = load volatile i32, ptr @pointers
  %b = load volatile i32, ptr getelementptr (ptr, ptr @pointers, i64 1)
  %both = or i32 %a, %b
  %askew = and i32 %both, 15
  ret i32 %askew
}
