//! The `llvm.*` functions that belong to no target: their names, and the signatures that users
//! of the IR may rely on.
//!
//! A signature is a string of one letter for the result, a colon, and one for each parameter:
//!
//! | Letter | Type |
//! |---|---|
//! | `v`, `p`, `b`, `1`, `4`, `8`, `M` | `void`, a pointer, `i1`, `i8`, `i32`, `i64`, `metadata` |
//! | `n` | any scalar integer |
//! | `k` | any scalar integer, passed as a constant |
//! | `I`, `F`, `V`, `A` | integers, floats, a vector, anything: the same type wherever a capital stands |
//! | `i`, `f`, `m`, `q` | integers, floats, `i1`s, pointers, with as many lanes as the capital's type |
//! | `e` | a lane of the capital's type |
//! | `o`, `x`, `2` | `{ I, m }`, `{ F, i }`, `{ F, F }` |
//! | `*`, `.` | any one type; any number of parameters |

macro_rules! intrinsics {
    (pure { $($pure:tt)* } effects { $($effects:tt)* }) => {
        intrinsics!(@all $($pure)* $($effects)*);
        intrinsics!(@pure $($pure)*);
    };
    (@pure $($variant:ident $name:literal $signature:literal,)*) => {
        impl Intrinsic {
            /// Whether the result depends only on the arguments, and nothing else happens.
            pub fn is_pure(self) -> bool {
                matches!(self, $(Self::$variant)|*)
            }
        }
    };
    (@all $($variant:ident $name:literal $signature:literal,)*) => {
        /// An intrinsic function. Calls have LLVM 22's arguments, whichever version wrote them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Intrinsic {
            $(#[doc = concat!("`llvm.", $name, "`.")] $variant,)*
            /// A function of the runtime library that a pass has declared, under that function's own
            /// name. It is called by the target's library convention.
            Libcall,
            /// Any other name that starts with `llvm.`: a target's own, or a mistake.
            Other,
        }

        impl Intrinsic {
            /// The name between `llvm.` and the type suffixes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Libcall | Self::Other => "*",
                }
            }

            pub(crate) fn signature(self) -> &'static str {
                match self {
                    $(Self::$variant => $signature,)*
                    Self::Libcall | Self::Other => "*:.",
                }
            }

            fn from_stem(stem: &str) -> Option<Self> {
                match stem {
                    $($name => Some(Self::$variant),)*
                    "flt.rounds" => Some(Self::GetRounding),
                    _ => None,
                }
            }
        }
    };
}

intrinsics! {
    pure {
        Abs                   "abs"                      "I:Ik",
        SMax                  "smax"                     "I:II",
        SMin                  "smin"                     "I:II",
        UMax                  "umax"                     "I:II",
        UMin                  "umin"                     "I:II",
        SCmp                  "scmp"                     "i:II",
        UCmp                  "ucmp"                     "i:II",
        BitReverse            "bitreverse"               "I:I",
        BSwap                 "bswap"                    "I:I",
        CtPop                 "ctpop"                    "I:I",
        Ctlz                  "ctlz"                     "I:Ik",
        Cttz                  "cttz"                     "I:Ik",
        FShl                  "fshl"                     "I:III",
        FShr                  "fshr"                     "I:III",
        SAddWithOverflow      "sadd.with.overflow"       "o:II",
        UAddWithOverflow      "uadd.with.overflow"       "o:II",
        SSubWithOverflow      "ssub.with.overflow"       "o:II",
        USubWithOverflow      "usub.with.overflow"       "o:II",
        SMulWithOverflow      "smul.with.overflow"       "o:II",
        UMulWithOverflow      "umul.with.overflow"       "o:II",
        SAddSat               "sadd.sat"                 "I:II",
        UAddSat               "uadd.sat"                 "I:II",
        SSubSat               "ssub.sat"                 "I:II",
        USubSat               "usub.sat"                 "I:II",
        SShlSat               "sshl.sat"                 "I:II",
        UShlSat               "ushl.sat"                 "I:II",
        ClMul                 "clmul"                    "I:II",
        SMulFix               "smul.fix"                 "I:IIk",
        UMulFix               "umul.fix"                 "I:IIk",
        SDivFix               "sdiv.fix"                 "I:IIk",
        UDivFix               "udiv.fix"                 "I:IIk",
        SMulFixSat            "smul.fix.sat"             "I:IIk",
        UMulFixSat            "umul.fix.sat"             "I:IIk",
        SDivFixSat            "sdiv.fix.sat"             "I:IIk",
        UDivFixSat            "udiv.fix.sat"             "I:IIk",
        Sqrt                  "sqrt"                     "F:F",
        FAbs                  "fabs"                     "F:F",
        CopySign              "copysign"                 "F:FF",
        Fma                   "fma"                      "F:FFF",
        FMulAdd               "fmuladd"                  "F:FFF",
        MinNum                "minnum"                   "F:FF",
        MaxNum                "maxnum"                   "F:FF",
        Minimum               "minimum"                  "F:FF",
        Maximum               "maximum"                  "F:FF",
        MinimumNum            "minimumnum"               "F:FF",
        MaximumNum            "maximumnum"               "F:FF",
        Floor                 "floor"                    "F:F",
        Ceil                  "ceil"                     "F:F",
        Trunc                 "trunc"                    "F:F",
        Rint                  "rint"                     "F:F",
        NearbyInt             "nearbyint"                "F:F",
        Round                 "round"                    "F:F",
        RoundEven             "roundeven"                "F:F",
        LRound                "lround"                   "i:F",
        LLRound               "llround"                  "i:F",
        LRint                 "lrint"                    "i:F",
        LLRint                "llrint"                   "i:F",
        Sin                   "sin"                      "F:F",
        Cos                   "cos"                      "F:F",
        Tan                   "tan"                      "F:F",
        ASin                  "asin"                     "F:F",
        ACos                  "acos"                     "F:F",
        ATan                  "atan"                     "F:F",
        ATan2                 "atan2"                    "F:FF",
        SinH                  "sinh"                     "F:F",
        CosH                  "cosh"                     "F:F",
        TanH                  "tanh"                     "F:F",
        SinCos                "sincos"                   "2:F",
        Pow                   "pow"                      "F:FF",
        PowI                  "powi"                     "F:Fn",
        Exp                   "exp"                      "F:F",
        Exp2                  "exp2"                     "F:F",
        Exp10                 "exp10"                    "F:F",
        Log                   "log"                      "F:F",
        Log2                  "log2"                     "F:F",
        Log10                 "log10"                    "F:F",
        LdExp                 "ldexp"                    "F:Fi",
        FrExp                 "frexp"                    "x:F",
        ModF                  "modf"                     "2:F",
        Canonicalize          "canonicalize"             "F:F",
        ArithmeticFence       "arithmetic.fence"         "F:F",
        IsFpClass             "is.fpclass"               "m:Fk",
        FpToSiSat             "fptosi.sat"               "i:F",
        FpToUiSat             "fptoui.sat"               "i:F",
        ConvertToFp16         "convert.to.fp16"          "i:F",
        ConvertFromFp16       "convert.from.fp16"        "F:i",
        ReduceAdd             "vector.reduce.add"        "e:I",
        ReduceMul             "vector.reduce.mul"        "e:I",
        ReduceAnd             "vector.reduce.and"        "e:I",
        ReduceOr              "vector.reduce.or"         "e:I",
        ReduceXor             "vector.reduce.xor"        "e:I",
        ReduceSMax            "vector.reduce.smax"       "e:I",
        ReduceSMin            "vector.reduce.smin"       "e:I",
        ReduceUMax            "vector.reduce.umax"       "e:I",
        ReduceUMin            "vector.reduce.umin"       "e:I",
        ReduceFAdd            "vector.reduce.fadd"       "e:eF",
        ReduceFMul            "vector.reduce.fmul"       "e:eF",
        ReduceFMax            "vector.reduce.fmax"       "e:F",
        ReduceFMin            "vector.reduce.fmin"       "e:F",
        ReduceFMaximum        "vector.reduce.fmaximum"   "e:F",
        ReduceFMinimum        "vector.reduce.fminimum"   "e:F",
        VectorReverse         "vector.reverse"           "V:V",
        VectorExtract         "vector.extract"           "V:*k",
        VectorInsert          "vector.insert"            "V:V*k",
        VectorCompress        "experimental.vector.compress" "V:VmV",
        LastActive            "experimental.vector.extract.last.active" "e:Vme",
        CountTrailingLanes    "experimental.cttz.elts"   "n:Ik",
        PartialReduceAdd      "vector.partial.reduce.add" "I:I*",
        StepVector            "stepvector"               "I:",
        GetActiveLaneMask     "get.active.lane.mask"     "I:nn",
        Expect                "expect"                   "I:II",
        ExpectWithProbability "expect.with.probability"  "I:II*",
        IsConstant            "is.constant"              "b:*",
        ObjectSize            "objectsize"               "n:pk.",
        PtrMask               "ptrmask"                  "A:Ai",
        SsaCopy               "ssa.copy"                 "A:A",
        LaunderInvariantGroup "launder.invariant.group"  "p:p",
        StripInvariantGroup   "strip.invariant.group"    "p:p",
        ThreadLocalAddress    "threadlocal.address"      "p:p",
        ThreadPointer         "thread.pointer"           "p:",
        EhTypeIdFor           "eh.typeid.for"            "4:p",
        AllowRuntimeCheck     "allow.runtime.check"      "b:M",
        AllowUbsanCheck       "allow.ubsan.check"        "b:k",
    }
    effects {
        MemCpy                "memcpy"                   "v:ppnk",
        MemCpyInline          "memcpy.inline"            "v:ppnk",
        MemMove               "memmove"                  "v:ppnk",
        MemSet                "memset"                   "v:p1nk",
        MemSetInline          "memset.inline"            "v:p1nk",
        LoadRelative          "load.relative"            "p:pn",
        MaskedLoad            "masked.load"              "V:pmV",
        MaskedStore           "masked.store"             "v:Vpm",
        MaskedGather          "masked.gather"            "V:qmV",
        MaskedScatter         "masked.scatter"           "v:Vqm",
        MaskedExpandLoad      "masked.expandload"        "V:pmV",
        MaskedCompressStore   "masked.compressstore"     "v:Vpm",
        LifetimeStart         "lifetime.start"           "v:p",
        LifetimeEnd           "lifetime.end"             "v:p",
        InvariantStart        "invariant.start"          "p:kp",
        InvariantEnd          "invariant.end"            "v:pkp",
        Assume                "assume"                   "v:b",
        DoNothing             "donothing"                "v:",
        SideEffect            "sideeffect"               "v:",
        FakeUse               "fake.use"                 "v:.",
        PseudoProbe           "pseudoprobe"              "v:.",
        Annotation            "annotation"               "I:I.",
        VarAnnotation         "var.annotation"           "v:pp.",
        PtrAnnotation         "ptr.annotation"           "p:pp.",
        Trap                  "trap"                     "v:",
        DebugTrap             "debugtrap"                "v:",
        UbsanTrap             "ubsantrap"                "v:k",
        VaStart               "va_start"                 "v:p",
        VaEnd                 "va_end"                   "v:p",
        VaCopy                "va_copy"                  "v:pp",
        StackSave             "stacksave"                "p:",
        StackRestore          "stackrestore"             "v:p",
        StackAddress          "stackaddress"             "p:",
        DynamicAreaOffset     "get.dynamic.area.offset"  "n:",
        StackGuard            "stackguard"               "p:",
        StackProtector        "stackprotector"           "v:pp",
        FrameAddress          "frameaddress"             "p:k",
        ReturnAddress         "returnaddress"            "p:k",
        AddressOfReturnAddress "addressofreturnaddress"  "p:",
        SpOnEntry             "sponentry"                "p:",
        Prefetch              "prefetch"                 "v:pkkk",
        ClearCache            "clear_cache"              "v:pp",
        ReadCycleCounter      "readcyclecounter"         "8:",
        ReadSteadyCounter     "readsteadycounter"        "8:",
        ReadRegister          "read_register"            "n:M",
        ReadVolatileRegister  "read_volatile_register"   "n:M",
        WriteRegister         "write_register"           "v:Mn",
        GetRounding           "get.rounding"             "4:",
        SetRounding           "set.rounding"             "v:4",
        EhDwarfCfa            "eh.dwarf.cfa"             "p:4",
        EhUnwindInit          "eh.unwind.init"           "v:",
        EhReturn              "eh.return"                "v:np",
        EhSjLjSetJmp          "eh.sjlj.setjmp"           "4:p",
        EhSjLjLongJmp         "eh.sjlj.longjmp"          "v:p",
        Constrained           "experimental.constrained" "*:.",
        DbgDeclare            "dbg.declare"              "v:.",
        DbgValue              "dbg.value"                "v:.",
        DbgAssign             "dbg.assign"               "v:.",
        DbgAddr               "dbg.addr"                 "v:.",
        DbgLabel              "dbg.label"                "v:.",
        NoAliasScopeDecl      "experimental.noalias.scope.decl" "v:M",
    }
}

impl Intrinsic {
    /// The intrinsic that a function of this name is, if the name starts with `llvm.`.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let mut stem = std::str::from_utf8(name.strip_prefix(b"llvm.")?).unwrap_or_default();
        if stem.starts_with("experimental.constrained.") {
            return Some(Self::Constrained);
        }
        loop {
            let graduated = || Self::from_stem(stem.strip_prefix("experimental.")?);
            if let Some(intrinsic) = Self::from_stem(stem).or_else(graduated) {
                return Some(intrinsic);
            }
            match stem.rsplit_once('.') {
                Some((rest, suffix)) if is_type_suffix(suffix) || rest.contains(".p0s_") => {
                    stem = rest
                }
                _ => return Some(Self::Other),
            }
        }
    }

    /// Whether the readers drop calls to it, so that no body holds one.
    pub(crate) fn is_dropped(self) -> bool {
        use Intrinsic::*;
        matches!(self, DbgDeclare | DbgValue | DbgAssign | DbgAddr | DbgLabel | NoAliasScopeDecl)
    }
}

/// Whether `suffix` spells a type, as `i32`, `v4f32`, `p0` and `sl_i32i1s` do.
fn is_type_suffix(suffix: &str) -> bool {
    let numbered = |prefix: &&str| {
        suffix
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    ["i", "f", "bf", "ppcf", "p", "v", "nxv", "a"].iter().any(numbered) || suffix.starts_with("sl_")
}
