; Each byte becomes all ones unless it is zero, by the formula of `orc.b`.
; flags: -march=myriscvx32 -mattr=+m,+zbb -O0
; has: orc.b

define i32 @spread(i32 %x) {
  %a = and i32 %x, u0x7f7f7f7f
  %b = add i32 %a, u0x7f7f7f7f
  %c = or i32 %b, %x
  %d = and i32 %c, -2139062144
  %e = lshr i32 %d, 7
  %r = mul i32 %e, 255
  ret i32 %r
}
