; A direct call, from callseq_start to the copy of its result.
; flags: -relocation-model=static
; stages: dag:dag-combine1, dag:sched
; has: call

declare signext i32 @callee(i32 signext, i32 signext)

define signext i32 @caller(i32 signext %x) {
  %r = call signext i32 @callee(i32 signext %x, i32 signext 7)
  %sum = add i32 %r, 1
  ret i32 %sum
}
