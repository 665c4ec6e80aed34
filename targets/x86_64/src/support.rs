//! The rows of the support table that only x86-64 can fill. The features that it declares need none.

use dagsmith_desc::support::Kind::{
    AddressSpace, Clobber, Convention, Feature, ModuleFlag, StringAttribute,
};
use dagsmith_desc::support::{Row, Scope};

#[rustfmt::skip]
pub(crate) static ROWS: &[Row] = &[
    Row::harmless(Feature, "+64bit, +64bit-mode, +cmov, +cx8, +fxsr, +mmx, +nopl, +sse, +x87",
        "Every x86-64 CPU has them"),
    Row::harmless(Feature,
        "+avx10.1, +avx10.1-512, +avx10.2, +avx10.2-512, +avx512bf16, +avx512bitalg, +avx512bw,
         +avx512cd, +avx512dq, +avx512er, +avx512fp16, +avx512ifma, +avx512pf, +avx512vbmi, +avx512vbmi2,
         +avx512vl, +avx512vnni, +avx512vp2intersect, +avx512vpopcntdq, +avxifma, +avxneconvert, +avxvnni,
         +avxvnniint8, +avxvnniint16, +evex512",
        "The code does without them, and their commoner intrinsics are made of other operations. Any other \
         intrinsic is an error, as is a vector of more than 256 bits in a call that may leave the module"),
    Row::harmless(Feature,
        "+3dnow, +3dnowa, +amx-avx512, +amx-bf16, +amx-complex, +amx-fp8, +amx-fp16, +amx-int8, +amx-movrs,
         +amx-tf32, +amx-tile, +ccmp, +cf, +cldemote, +clflushopt, +clwb, +clzero, +cmpccxadd, +egpr, +enqcmd, +fma4,
         +fsgsbase, +gfni, +hreset, +invpcid, +kl, +lwp, +movdir64b, +movdiri, +movrs, +mwaitx, +ndd, +nf, +pconfig,
         +pku, +ppx, +prefetchi, +prefetchwt1, +prfchw, +ptwrite, +push2pop2, +raoint, +rdpid, +rdpru, +rdrnd,
         +rdseed, +rtm, +sahf, +serialize, +sgx, +sha512, +shstk, +sm3, +sm4, +sse4a, +tbm, +tsxldtrk, +uintr,
         +usermsr, +waitpkg, +wbnoinvd, +widekl, +xop, +xsave, +xsavec, +xsaveopt, +xsaves, +zu",
        "The code does without these parts of the architecture. An intrinsic or an instruction that needs one is an \
         error"),
    Row::harmless(Feature,
        "+allow-light-256-bit, +branch-hint, +branchfusion, +ermsb, +false-deps-getmant, +false-deps-lzcnt-tzcnt,
         +false-deps-mulc, +false-deps-mullq, +false-deps-perm, +false-deps-popcnt, +false-deps-range,
         +fast-7bytenop, +fast-11bytenop, +fast-15bytenop, +fast-bextr, +fast-dpwssd, +fast-gather, +fast-hops,
         +fast-imm16, +fast-lzcnt, +fast-movbe, +fast-scalar-fsqrt, +fast-scalar-shift-masks, +fast-shld-rotate,
         +fast-variable-crosslane-shuffle, +fast-variable-perlane-shuffle, +fast-vector-fsqrt,
         +fast-vector-shift-masks, +faster-shift-than-shuffle, +fsrm, +idivl-to-divb, +idivq-to-divl,
         +inline-asm-use-gpr32, +lea-sp, +lea-uses-ag, +macrofusion, +no-bypass-delay, +no-bypass-delay-blend,
         +no-bypass-delay-mov, +no-bypass-delay-shuffle, +pad-short-functions, +prefer-128-bit, +prefer-256-bit,
         +prefer-legacy-setcc, +prefer-mask-registers, +prefer-movmsk-over-vtest, +prefer-no-gather,
         +prefer-no-scatter, +sbb-dep-breaking, +slow-3ops-lea, +slow-incdec, +slow-lea, +slow-pmaddwd, +slow-pmulld,
         +slow-pmullq, +slow-shld, +slow-two-mem-ops, +slow-unaligned-mem-16, +slow-unaligned-mem-32,
         +sse-unaligned-mem, +tuning-fast-imm-vector-shift, +use-aa, +use-glm-div-sqrt-costs, +use-slm-arith-costs,
         +vzeroupper",
        "They tune the code for a CPU"),
    Row::refused(Feature,
        "+harden-sls-ijmp, +harden-sls-ret, +lvi-cfi, +lvi-load-hardening, +retpoline, +retpoline-external-thunk,
         +retpoline-indirect-branches, +retpoline-indirect-calls, +seses",
        "dagsmith does not harden code against speculative execution"),
    Row::refused(Feature, "+16bit-mode, +32bit-mode, +x32, -64bit, -64bit-mode",
        "The target has only the 64-bit mode, with 64-bit pointers"),
    Row::refused(Feature, "+soft-float, -sse, -x87",
        "The code keeps floats in SSE registers, and computes `x86_fp80` on the x87"),
    Row::refused(Feature, "+tagged-globals", "dagsmith does not take the address of a tagged variable"),
    Row::refused(Feature, "+avx512f",
        "Only the low 256 bits of sixteen vector registers would be saved")
        .within(Scope::With("no_caller_saved_registers")),

    Row::refused(StringAttribute, "use-soft-float", "The code keeps floats in SSE registers"),
    Row::implemented(ModuleFlag, "cf-protection-return",
        "The code suits a shadow stack, and the object's note says so"),
    Row::harmless(ModuleFlag, "override-stack-alignment=16", "It is the ABI's alignment"),

    Row::implemented(Convention, "x86_64_sysvcc", "It is the ABI's convention for C"),
    Row::implemented(Convention, "coldcc", "The callee preserves every register that holds no result"),
    Row::implemented(Convention, "win64cc", "It is Microsoft's convention, which C calls `ms_abi`"),
    Row::implemented(Convention, "preserve_allcc, preserve_mostcc, preserve_nonecc",
        "They have llc's tables. `preserve_nonecc` cannot be variadic"),
    Row::refused(Convention,
        "intel_ocl_bicc, x86_fastcallcc, x86_intrcc, x86_regcallcc, x86_stdcallcc, x86_thiscallcc,
         x86_vectorcallcc",
        "The target has no table for them"),

    Row::harmless(AddressSpace, "1 to 255, 258, 272", "They are other names for ordinary memory"),
    Row::implemented(AddressSpace, "256, 257",
        "Accesses are relative to `%gs` and `%fs`. One that no instruction can make so is an error"),
    Row::refused(AddressSpace, "270, 271", "The pointers of `__ptr32` have 32 bits"),

    Row::implemented(Clobber, "ah, bh, ch, dh, ymm0, ymm15, zmm0, zmm15",
        "A part or a widening of a register stands for the register, as do the numbers between these"),
    Row::harmless(Clobber,
        "dirflag, eflags, flags, fpcr, fpsr, mxcsr, rsp, ssp, cs, ds, es, fs, gs, ss, st, st(1), st(7), mm0,
         mm7, k0, k7,
         xmm16, xmm31, ymm16, ymm31, zmm16, zmm31, r16, r31, tmm0, tmm7, cr0, cr15, dr0, dr15, bnd0, bnd3",
        "No value lives across a statement in these, or in the numbers between them"),
];
