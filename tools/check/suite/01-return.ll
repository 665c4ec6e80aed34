; Returning a constant: the start of a program, a constant and a return.
define i32 @main() {
  ret i32 42
}
