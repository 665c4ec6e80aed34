; A pair of floats comes back in fa0 and fa1.
; flags: -mattr=+f,+d
; stages: dag

declare {double, double} @callee()

define double @caller() {
  %a = call {double, double} @callee()
  %b = extractvalue {double, double} %a, 0
  %c = extractvalue {double, double} %a, 1
  %r = fadd double %b, %c
  ret double %r
}
