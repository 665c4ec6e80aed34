; Branches on the unsigned order.
; lacks: sltu

define void @ult(i64 %x, i64 %y, ptr %p) {
  %c = icmp ult i64 %x, %y
  br i1 %c, label %then, label %done
then:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}

define void @uge(i64 %x, i64 %y, ptr %p) {
  %c = icmp uge i64 %x, %y
  br i1 %c, label %then, label %done
then:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}
