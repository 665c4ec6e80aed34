; Position-independent code calls through the PLT, or loads the address from the GOT.
; flags: -relocation-model=pic
; flags: -relocation-model=pic -pic-calls=got
; stages: dag:dag-combine1, dag:sched

declare signext i32 @callee(i32 signext, i32 signext)

define signext i32 @caller(i32 signext %x) {
  %r = call signext i32 @callee(i32 signext %x, i32 signext 7)
  %sum = add i32 %r, 1
  ret i32 %sum
}
