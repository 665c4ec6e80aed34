; A `coldcc` function preserves the registers in which llc's callers keep values across the call.
; RUN: llvm-extract-22 -func=main "$F" -o - | llc-22 -relocation-model=pic -filetype=obj -o main.o; llvm-extract-22 -delete -func=main "$F" -o a.bc; $LLC -relocation-model=pic -filetype=obj a.bc -o a.o; x86_64-linux-gnu-gcc main.o a.o -o a; ./a

target triple = "x86_64-unknown-linux-gnu"

@word = global i64 5
@real = global double 0.5

define void @scribble() noinline {
  call void asm sideeffect "xorl %ecx, %ecx; xorl %edx, %edx; xorl %esi, %esi; xorl %edi, %edi; xorps %xmm0, %xmm0; xorps %xmm1, %xmm1", "~{rcx},~{rdx},~{rsi},~{rdi},~{xmm0},~{xmm1},~{flags}"()
  ret void
}

define coldcc i64 @rare() noinline {
  tail call void @scribble()
  ret i64 7
}

define i32 @main() {
  %a = load volatile i64, ptr @word
  %b = load volatile i64, ptr @word
  %x = load volatile double, ptr @real
  %r = call coldcc i64 @rare()
  %y = load volatile double, ptr @real
  %one = fadd double %x, %y
  %c = fptosi double %one to i64
  %ra = mul i64 %r, %a
  %rab = mul i64 %ra, %b
  %sum = add i64 %rab, %c
  %wrong = icmp ne i64 %sum, 176
  %status = zext i1 %wrong to i32
  ret i32 %status
}
