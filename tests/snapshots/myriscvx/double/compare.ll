; The three comparisons that are instructions.
; flags: -mattr=+f,+d

define zeroext i1 @oeq(double %x, double %y) {
  %r = fcmp oeq double %x, %y
  ret i1 %r
}

define zeroext i1 @olt(double %x, double %y) {
  %r = fcmp olt double %x, %y
  ret i1 %r
}

define zeroext i1 @ole(double %x, double %y) {
  %r = fcmp ole double %x, %y
  ret i1 %r
}
