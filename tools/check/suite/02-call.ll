; One call, with one argument and the return address kept across it.
declare i32 @putchar(i32)

define i32 @main() {
  call i32 @putchar(i32 65)
  call i32 @putchar(i32 66)
  ret i32 0
}
