; More arguments than registers, all of them needed after another call.
declare i32 @putchar(i32)

define internal i32 @print_all(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h, i32 %i, i32 %j, i32 %k, i32 %l) {
  call i32 @putchar(i32 %a)
  call i32 @putchar(i32 %b)
  call i32 @putchar(i32 %c)
  call i32 @putchar(i32 %d)
  call i32 @putchar(i32 %e)
  call i32 @putchar(i32 %f)
  call i32 @putchar(i32 %g)
  call i32 @putchar(i32 %h)
  call i32 @putchar(i32 %i)
  call i32 @putchar(i32 %j)
  call i32 @putchar(i32 %k)
  call i32 @putchar(i32 %l)
  ret i32 %a
}

define i32 @main() {
  %first = call i32 @print_all(i32 97, i32 98, i32 99, i32 100, i32 101, i32 102, i32 103, i32 104, i32 105, i32 106, i32 107, i32 108)
  ret i32 %first
}
