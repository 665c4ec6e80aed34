# A module, or a program, is for RV32E only if all of its code is. Other code may use the upper
# registers, which an assembler or a simulator for RV32E refuses.
cat >small.ll <<'END'
target triple = "riscv32-unknown-elf"
define i32 @small() "target-features"="+e" { ret i32 0 }
END
cat >large.ll <<'END'
define i32 @main() "target-features"="+m" {
  call void asm sideeffect "li t6, 1", "~{x31}"()
  ret i32 0
}
END
cat small.ll large.ll >both.ll
flags='-march=myriscvx32 -target-abi=ilp32e'
$LLC $flags small.ll -o small.s
grep -q '"rv32e' small.s
$LLC $flags both.ll -o both.s
grep -q '"rv32i' both.s
$LLC run $flags both.ll
$LLC run $flags small.ll large.ll
