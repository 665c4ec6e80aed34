; Twelve bits, or the upper twenty.

define i64 @small() {
  ret i64 -2048
}

define i64 @upper() {
  ret i64 305418240
}
