; The three comparisons that are instructions.
; flags: -mattr=+f,+d

define zeroext i1 @oeq(float %x, float %y) {
  %r = fcmp oeq float %x, %y
  ret i1 %r
}

define zeroext i1 @olt(float %x, float %y) {
  %r = fcmp olt float %x, %y
  ret i1 %r
}

define zeroext i1 @ole(float %x, float %y) {
  %r = fcmp ole float %x, %y
  ret i1 %r
}
