// Ways to write an instruction that dagsmith reads and does not print.

// Lists
ld1 {v0.16b-v3.16b}, [x0], #64; st1 {v30.4s - v1.4s}, [sp], x2; ld3 {V4.8B,V5.8B,V6.8B}, [x1], 24
ld4 {v0.b-v3.b}[15], [x0], #4; st2 {v31.d, v0.d}[1], [x3]; ld1r {v2.2d}, [x0], #8; ld4r {v0.4h-v3.4h}, [x9], x1
tbl v0.16b, {v1.16b-v4.16b}, v5.16b; tbx v0.8b, {v1.16b, v2.16b}, v3.8b; tbl v0.16b,{v1.16b},v2.16b

// Lanes and constants
mov v0.s[1], w2; mov v0.d[1], x2; mov v1.b[3], v2.b[9]; mov w0, v1.s[3]; mov x0, v1.d[1]; mov s0, v1.s[2]
mov b0, v1.b[2]; mov v0.8b, v1.8b; not v0.16b, v1.16b; not v0.8b, v1.8b
movi v0.4s, #1; movi v0.2s, 7; mvni v0.8h, #3; orr v0.4h, #1; bic v0.4s, #255; movi v0.2d, #0; movi d1, #255
fmov d0, #1; fmov s0, #-0.125; fmov v0.4s, #3.1e1; fmov d0, #0.0; fmov s1, #0.0; fcmeq v0.2s, v1.2s, #0
ushll v0.8h, v1.8b, #0; sshll2 v0.2d, v1.4s, 0; shll v0.4s, v1.4h, #16

// The system
mrs x0, CTR_EL0; mrs x1, S3_3_C14_C0_2; msr s3_0_c15_c1_7, x2; mrs x0, midr_el1; msr DAIFSet, #2; msr dit, #1
DC ZVA, x0; ic ivau, x1; sys #3, c7, c4, #1; ssbb; pssbb; csdb; sevl; esb; paciaz; autib1716; ret x1; ret x30
prfm PLDL1KEEP, [x0]; prfm #16, [x0, #8]; prfm #1, [x0]; prfm pldl2strm, [x0, #-1]
stadd w0, [x1]; staddlb w0, [x1]; stclrl x2, [sp]; stuminh w3, [x4]
ldaxr w0, [x1, #0]; stlxrb w2, w0, [x1, #0]; clrex #15; dmb ISH

// Integers
csel x0, x1, x2, EQ; cset w0, HI; adr x17, #16376; b #-8
bic x0, x1, #15; bic w0, w1, #4278190080; bic w0, w1, #-16; bics w0, w1, #1; orn x0, x1, #255; eon w2, w3, #8
bics x0, x1, x2; ngc x0, x1; ngcs w0, w1; add x0, x1, #5, lsl #0; lsl w0, w1, #0; lslv x0, x1, x2; rorv w0, w1, w2
tst x0, x1, ror #7; mvn w0, w1, lsl #3; cmn x0, x1, asr #2; neg x0, x1, lsr #1; negs w0, w1, lsl #2
cmp x0, w1, uxtb; cmp w0, w1, sxth #2; cmn x0, w1, sxtw; adds x0, x1, w2, uxtw; add w0, w1, w2, uxtw
add x0, sp, x1, lsl #2; sub sp, sp, x1, lsl #4; subs x0, sp, x1; rev64 x0, x1; umnegl x0, w1, w2
ldr x0, [x1, x2, lsl #0]; ldrb w0, [x1, x2, lsl #0]; str q0, [x1, w2, sxtw #0]; ldr b0, [x1]; stnp q0, q1, [x0]
