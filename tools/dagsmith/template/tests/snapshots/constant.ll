; A constant that does not fit one instruction takes two.
; has: lui
define i32 @large() {
  ret i32 305419896
}
