; A jump to an address.

define i64 @jump(ptr %to) {
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i64 1
two:
  ret i64 2
}
