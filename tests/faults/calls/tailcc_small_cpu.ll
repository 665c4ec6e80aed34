; A CPU that pushes its return address and has no scratch register makes guaranteed tail calls too.
; Without them, these 30,000 rounds would not fit its memory.
; RUN: $LLC run -march=tiny16 "$F"

define tailcc i16 @wide(i16 %n, i16 %a, i16 %b, i16 %c, i16 %d, i16 %e, i16 %sum) noinline {
  %left = sub i16 %n, %d
  %more = add i16 %sum, %e
  %r = tail call tailcc i16 @narrow(i16 %left, i16 %more)
  ret i16 %r
}

define tailcc i16 @narrow(i16 %n, i16 %sum) noinline {
  %is_done = icmp eq i16 %n, 0
  br i1 %is_done, label %done, label %go
go:
  %r = tail call tailcc i16 @wide(i16 %n, i16 0, i16 0, i16 0, i16 1, i16 2, i16 %sum)
  ret i16 %r
done:
  ret i16 %sum
}

define i16 @main() {
  %r = call tailcc i16 @wide(i16 30000, i16 0, i16 0, i16 0, i16 1, i16 2, i16 0)
  %bad = icmp ne i16 %r, 60000
  %status = zext i1 %bad to i16
  ret i16 %status
}
