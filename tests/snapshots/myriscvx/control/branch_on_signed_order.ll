; A branch on greater swaps its operands.
; lacks: slt

define void @slt(i64 %x, i64 %y, ptr %p) {
  %c = icmp slt i64 %x, %y
  br i1 %c, label %then, label %done
then:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}

define void @sge(i64 %x, i64 %y, ptr %p) {
  %c = icmp sge i64 %x, %y
  br i1 %c, label %then, label %done
then:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}

define void @sgt(i64 %x, i64 %y, ptr %p) {
  %c = icmp sgt i64 %x, %y
  br i1 %c, label %then, label %done
then:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}
