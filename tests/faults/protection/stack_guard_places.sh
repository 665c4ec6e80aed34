# The stack protector's guard is where the system and the flags say, on every target. A place that cannot
# be read is refused.
echo 'void use(void *); void f(void) { char b[16]; use(b); }' >a.c
guarded() { F=a.c asm "$1" -fstack-protector "${@:2}"; }
guarded x86_64-linux-gnu -mstack-protector-guard=global
lacks %fs case.s
grep __stack_chk_guard case.s
guarded x86_64-linux-gnu -mstack-protector-guard-offset=8
grep %fs:8, case.s
guarded x86_64-linux-gnu -mstack-protector-guard-reg=gs -mstack-protector-guard-symbol=mine
grep '%gs:mine(%rip)' case.s
$LLC -filetype=obj case.ll -o a.o
guarded x86_64-linux-gnu -mstack-protector-guard-reg=gs
$LLC -filetype=obj case.ll -o a.o
llvm-objdump-22 -d a.o | grep %gs:0x28
guarded x86_64-unknown-fuchsia -fno-sanitize=all
grep %fs:16, case.s
guarded aarch64-linux-android30
grep -i tpidr_el0 case.s
lacks __stack_chk_guard case.s
guarded riscv64-linux-gnu -mstack-protector-guard=tls -mstack-protector-guard-reg=tp -mstack-protector-guard-offset=-24
grep 'ld.*-24(' case.s
grep -w tp case.s
F=a.c refused aarch64-linux-gnu -fstack-protector -mstack-protector-guard=sysreg \
  -mstack-protector-guard-reg=sp_el0 -mstack-protector-guard-offset=8
