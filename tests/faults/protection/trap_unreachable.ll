; With -trap-unreachable, control never runs off the end of a block into other code.
; RUN: BE=-trap-unreachable asm x86_64-linux-gnu && [[ $(grep -c ud2 case.s) == 2 ]]
; RUN: BE='-trap-unreachable -O0' asm riscv64-linux-gnu && [[ $(grep -c unimp case.s) == 2 ]]
; RUN: asm x86_64-linux-gnu && lacks ud2 case.s

declare void @g()

define void @empty() {
  unreachable
}

define void @after_a_call() {
  call void @g()
  unreachable
}
