// The third number of -fpatchable-function-entry names the section that lists the entries.
// RUN: asm x86_64-linux-gnu -fpatchable-function-entry=2,0,mine; grep 'section.mine,"awo"' case.s; lacks __patchable case.s

void f(void) {}
