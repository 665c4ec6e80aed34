// Code for Android leaves x18 alone: it is the platform register (AAPCS64, "General-purpose registers").
// RUN: asm aarch64-linux-android30; lacks '\b[xw]18\b' case.s
// RUN: asm aarch64-unknown-fuchsia -fno-sanitize=all; lacks '\b[xw]18\b' case.s
// RUN: asm aarch64-linux-ohos; lacks '\b[xw]18\b' case.s
// RUN: asm aarch64-linux-gnu; grep -w x18 case.s

#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define LOAD(i) long a##i = p[i];
#define STORE(i) p[i] = a##i;

void thirty_live_values(volatile long *p) {
  TEN(LOAD, 1) TEN(LOAD, 2) TEN(LOAD, 3);
  TEN(STORE, 1) TEN(STORE, 2) TEN(STORE, 3);
}
