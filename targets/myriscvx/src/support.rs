//! The rows of the support table that only RISC-V can fill. The features that it declares need none.

use dagsmith_desc::support::Kind::{
    AddressSpace, Clobber, Convention, Feature, Metadata, ModuleFlag,
};
use dagsmith_desc::support::{Row, Scope};

#[rustfmt::skip]
pub(crate) static ROWS: &[Row] = &[
    Row::implemented(Feature,
        "+reserve-x1, +reserve-x2, +reserve-x3, +reserve-x4, +reserve-x5, +reserve-x6, +reserve-x7, +reserve-x8,
         +reserve-x9, +reserve-x10, +reserve-x11, +reserve-x12, +reserve-x13, +reserve-x14, +reserve-x15,
         +reserve-x16, +reserve-x17, +reserve-x18, +reserve-x19, +reserve-x20, +reserve-x21, +reserve-x22,
         +reserve-x23, +reserve-x24, +reserve-x25, +reserve-x26, +reserve-x27, +reserve-x28, +reserve-x29,
         +reserve-x30, +reserve-x31",
        "The register is not allocated. One that the code cannot do without is an error"),
    Row::harmless(Feature, "+32bit, +64bit, +i", "The target itself says which base it has"),
    Row::harmless(Feature, "+no-trailing-seq-cst-fence, +ztso", "They allow fewer fences, and the code keeps them"),
    Row::harmless(Feature,
        "+b, +experimental, +experimental-p, +experimental-rvm23u32, +experimental-smpmpmt, +experimental-svukte,
         +experimental-xrivosvisni, +experimental-xrivosvizip, +experimental-xsfmclic, +experimental-xsfsclic,
         +experimental-zbe, +experimental-zbf, +experimental-zbm, +experimental-zbp, +experimental-zbr,
         +experimental-zbt, +experimental-zibi, +experimental-zicfiss, +experimental-zvbc32e, +experimental-zvfbfa,
         +experimental-zvfofp8min, +experimental-zvkgs, +experimental-zvqdotq, +q, +rva20s64, +rva20u64,
         +rva22s64, +rva22u64, +rva23s64, +rva23u64, +rvb23s64, +rvb23u64, +rvi20u32, +rvi20u64, +sdext, +sdtrig,
         +sha, +shcounterenw, +shgatpa, +shlcofideleg, +shtvala, +shvsatpa, +shvstvala, +shvstvecd, +smaia,
         +smcdeleg, +smcntrpmf, +smcsrind, +smctr, +smdbltrp, +smepmp, +smmpm, +smnpm, +smstateen, +ssaia,
         +ssccfg, +ssccptr, +sscofpmf, +sscounterenw, +sscsrind, +ssctr, +ssdbltrp, +ssnpm, +sspm, +ssqosid,
         +ssstateen, +ssstrict, +sstc, +sstvala, +sstvecd, +ssu64xl, +supm, +svade, +svadu, +svbare,
         +svnapot, +svpbmt, +svvptc, +v, +xandesbfhcvt, +xandesperf, +xandesvbfhcvt, +xandesvdot, +xandesvpackfph,
         +xandesvsinth, +xandesvsintload, +xcvalu, +xcvbi, +xcvbitmanip, +xcvelw, +xcvmac, +xcvmem, +xcvsimd,
         +xmipscbop, +xmipscmov, +xmipsexectl, +xmipslsp, +xqccmp, +xqci, +xqcia, +xqciac, +xqcibi, +xqcibm,
         +xqcicli, +xqcicm, +xqcics, +xqcicsr, +xqciint, +xqciio, +xqcilb, +xqcili, +xqcilia, +xqcilo, +xqcilsm,
         +xqcisim, +xqcisls, +xqcisync, +xsfcease, +xsfmm16t, +xsfmm32a8f, +xsfmm32a8i, +xsfmm32a16f, +xsfmm32a32f,
         +xsfmm32t, +xsfmm64a64f, +xsfmm64t, +xsfmm128t, +xsfmmbase, +xsfvcp, +xsfvfbfexp16e, +xsfvfexp16e,
         +xsfvfexp32e, +xsfvfexpa, +xsfvfexpa64e, +xsfvfnrclipxfqf, +xsfvfwmaccqqq, +xsfvqmaccdod, +xsfvqmaccqoq,
         +xsifivecdiscarddlone, +xsifivecflushdlone, +xsmtvdot, +xtheadba, +xtheadbb, +xtheadbs, +xtheadcmo,
         +xtheadcondmov, +xtheadfmemidx, +xtheadmac, +xtheadmemidx, +xtheadmempair, +xtheadsync, +xtheadvdot,
         +xventanacondops, +xwchc, +za64rs, +za128rs, +zaamo, +zabha, +zacas, +zalasr, +zalrsc, +zama16b,
         +zbc, +zbkb, +zbkc, +zbkx, +zca, +zcb, +zcd, +zce, +zcf, +zclsd, +zcmop, +zcmp, +zcmt, +zdinx, +zfa,
         +zfbfmin, +zfh, +zfhmin, +zfinx, +zhinx, +zhinxmin, +zic64b, +ziccamoa,
         +ziccamoc, +ziccif, +zicclsm, +ziccrse, +zicntr, +zihintntl, +zihintpause, +zihpm, +zilsd, +zimop, +zk,
         +zkn, +zknd, +zkne, +zknh, +zkr, +zks, +zksed, +zksh, +zkt, +zvbb, +zvbc, +zve32f, +zve32x, +zve64d,
         +zve64f, +zve64x, +zvfbfmin, +zvfbfwma, +zvfh, +zvfhmin, +zvkb, +zvkg, +zvkn, +zvknc, +zvkned, +zvkng,
         +zvknha, +zvknhb, +zvks, +zvksc, +zvksed, +zvksg, +zvksh, +zvkt, +zvl32b, +zvl64b, +zvl128b, +zvl256b,
         +zvl512b, +zvl1024b, +zvl2048b, +zvl4096b, +zvl8192b, +zvl16384b, +zvl32768b, +zvl65536b",
        "The code does without these parts of the architecture. An intrinsic or an instruction that needs one is an \
         error"),
    Row::harmless(Feature,
        "+add-load-fusion, +addi-load-fusion, +andes45, +auipc-addi-fusion, +auipc-load-fusion, +bfext-fusion,
         +conditional-cmv-fusion, +disable-latency-sched-heuristic, +disable-misched-load-clustering,
         +disable-misched-store-clustering, +disable-postmisched-load-clustering,
         +disable-postmisched-store-clustering, +dlen-factor-2, +enable-vsetvli-sched-heuristic, +ld-add-fusion,
         +log-vrgather, +lui-addi-fusion, +lui-load-fusion, +mips-p8700, +no-default-unroll, +no-rvc-hints,
         +no-sink-splat-operands, +optimized-nf2-segment-load-store, +optimized-nf3-segment-load-store,
         +optimized-nf4-segment-load-store, +optimized-nf5-segment-load-store, +optimized-nf6-segment-load-store,
         +optimized-nf7-segment-load-store, +optimized-nf8-segment-load-store, +optimized-zero-stride-load,
         +permissive-zalrsc, +predictable-select-expensive, +prefer-vsetvli-over-read-vlenb, +prefer-w-inst,
         +save-restore, +shifted-zextw-fusion, +short-forward-branch-ialu, +short-forward-branch-iload,
         +short-forward-branch-iminmax, +short-forward-branch-imul, +shxadd-load-fusion, +sifive7,
         +single-element-vec-fp64, +unaligned-vector-mem, +use-postra-scheduler, +ventana-veyron,
         +vl-dependent-latency, +vxrm-pipeline-flush, +zexth-fusion, +zextw-fusion, +zilsd-4byte-align",
        "They tune the code for a CPU"),
    Row::refused(Feature, "+experimental-zicfilp", "dagsmith writes no landing pads for indirect jumps"),
    Row::refused(Feature, "+exact-asm", "The assembler compresses and relaxes what it can"),
    Row::refused(Feature, "+tagged-globals", "dagsmith does not take the address of a tagged variable"),
    Row::refused(Feature, "+q, +v, +zve32x, +zve32f, +zve64x, +zve64f, +zve64d, +rva23u64, +rva23s64, +xsfmmbase",
        "The handler would not save the registers of that extension, which its callees may change. Compile it without \
         the extension")
        .within(Scope::With("interrupt")),

    Row::harmless(ModuleFlag, "riscv-isa", "Each function lists its own features"),
    Row::harmless(ModuleFlag, "override-stack-alignment=16", "It is the ABI's alignment"),
    Row::harmless(Metadata, "riscv-nontemporal-domain", "It suggests faster code"),

    Row::implemented(Convention, "preserve_mostcc",
        "The callee preserves the general registers but t1 to t3 and those of its result, and no float"),
    Row::refused(Convention, "riscv_vector_cc, riscv_vls_cc", "The target has no vector registers"),

    Row::harmless(AddressSpace, "1 to 16777215", "They are other names for ordinary memory"),

    Row::harmless(Clobber, "sp, fflags, frm, ssp, vl, vlenb, vtype, vxrm, vxsat, v0, v31",
        "No value lives across a statement in these, or in the numbers between them"),
];
