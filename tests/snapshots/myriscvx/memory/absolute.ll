; A fixed address, as of a device.

define i32 @read() {
  %r = load volatile i32, ptr inttoptr (i64 268435472 to ptr)
  ret i32 %r
}
