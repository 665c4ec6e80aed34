; A call to a "no_callee_saved_registers" function loses every register, so its caller saves them all
; and does not jump to it.
; RUN: runs x86_64
; RUN: BE=-O0 runs x86_64
; RUN: BE=-frame-pointer=all refused x86_64-linux-gnu; grep 'frame pointer' errors

module asm "wreck: movq $-1, %rbx; movq %rbx, %rbp; movq %rbx, %r12; movq %rbx, %r13"
module asm "movq %rbx, %r14; movq %rbx, %r15; ret"
declare hidden void @wreck() "no_callee_saved_registers"

@seven = global i32 7

define hidden void @last() noinline {
  tail call void @wreck()
  ret void
}

define i32 @main() {
  %a = load volatile i32, ptr @seven
  call void @wreck()
  %b = load volatile i32, ptr @seven
  call void @last()
  %r = sub i32 %a, %b
  ret i32 %r
}
