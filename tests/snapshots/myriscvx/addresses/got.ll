; A variable of another image is reached through the global offset table.
; flags: -relocation-model=pic

@g = external global i64

define i64 @read() {
  %r = load i64, ptr @g
  ret i64 %r
}
