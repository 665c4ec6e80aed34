; A comparison of floats gives a register, which the branch tests.
; flags: -mattr=+f,+d

define void @less(double %x, double %y, ptr %p) {
  %c = fcmp olt double %x, %y
  br i1 %c, label %then, label %done
then:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}
