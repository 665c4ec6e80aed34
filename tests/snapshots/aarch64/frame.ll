; Registers are saved in pairs, and the lowest store moves the stack pointer.
; flags: -march=aarch64
; stages: assembly
; has: stp ldp
; lacks: sub

declare i64 @other()

define i64 @keeps(i64 %x) "frame-pointer"="all" uwtable {
  %y = call i64 @other()
  %r = add i64 %x, %y
  ret i64 %r
}
