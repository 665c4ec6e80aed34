; A branch compares two registers.

define void @eq(i64 %x, i64 %y, ptr %p) {
  %c = icmp eq i64 %x, %y
  br i1 %c, label %then, label %done
then:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}

define void @ne(i64 %x, i64 %y, ptr %p) {
  %c = icmp ne i64 %x, %y
  br i1 %c, label %then, label %done
then:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}
