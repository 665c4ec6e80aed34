//! What an instruction does. An [`Op`] holds everything but its values and blocks, which are
//! lists in the [`Body`](crate::Body); each variant's comment gives their order.

use crate::attrs::keyword_flags;
use crate::{Align, Type, Value, keyword_enum};

/// The operation of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Operands: left, right.
    Binary(BinaryOp),
    /// Operand: the float to negate.
    FNeg,
    /// Operand: the value to convert to the instruction's type.
    Cast(CastOp),
    /// Operands: left, right.
    ICmp(IntPredicate),
    /// Operands: left, right.
    FCmp(FloatPredicate),
    /// Operands: condition, value if true, value if false.
    Select,
    /// Operand: the value to pin down.
    Freeze,
    /// One operand and one target for each incoming edge; see [`Body::incoming`](crate::Body::incoming).
    Phi,
    /// Operand: the number of elements, of any integer type.
    Alloca {
        /// The type of an element.
        ty: Type,
        /// The alignment of the memory.
        align: Align,
    },
    /// Operand: address.
    Load(MemAccess),
    /// Operands: value, address.
    Store(MemAccess),
    /// Operands: base, then indices; see [`Body::gep_terms`](crate::Body::gep_terms).
    GetElementPtr {
        /// The type that the first index steps over.
        source: Type,
    },
    /// No operands.
    Fence(Ordering, SyncScope),
    /// Operands: address, expected value, new value. The result is `{ old value, i1 }`.
    CmpXchg {
        /// The access, with the ordering on success.
        access: MemAccess,
        /// The ordering on failure.
        failure: Ordering,
    },
    /// Operands: address, value.
    AtomicRmw(RmwOp, MemAccess),
    /// Operands: vector, index.
    ExtractElement,
    /// Operands: vector, element, index.
    InsertElement,
    /// Operands: two vectors. [`Body::indices`](crate::Body::indices) is the mask, in which
    /// `u32::MAX` is a poison lane.
    ShuffleVector,
    /// Operand: aggregate. [`Body::indices`](crate::Body::indices) selects the member.
    ExtractValue,
    /// Operands: aggregate, member. [`Body::indices`](crate::Body::indices) selects the member.
    InsertValue,
    /// Operand: the address of a `va_list`.
    VaArg,
    /// Operands: the arguments, then the callee; see [`Body::call`](crate::Body::call).
    Call,
    /// One operand for each clause; see [`Body::clauses`](crate::Body::clauses).
    LandingPad {
        /// Whether the pad runs for every exception.
        cleanup: bool,
    },
    /// Operand: the result, if there is one.
    Ret,
    /// Target: where to go.
    Br,
    /// Operand: condition. Targets: if true, if false.
    CondBr,
    /// Operands: the value, then a constant for each case. Targets: the default, then a block for
    /// each case. See [`Body::cases`](crate::Body::cases).
    Switch,
    /// Operand: address. Targets: the blocks that it may be.
    IndirectBr,
    /// Operands as for `Call`. Targets: normal, unwind.
    Invoke,
    /// Operands as for `Call`. Targets: the fall-through block, then the labels of `asm goto`.
    CallBr,
    /// Operand: the exception.
    Resume,
    /// No operands.
    Unreachable,
}

impl Op {
    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(
            self,
            Ret | Br | CondBr | Switch | IndirectBr | Invoke | CallBr | Resume | Unreachable
        )
    }

    /// Whether it is `call`, `invoke` or `callbr`.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::Invoke | Op::CallBr)
    }

    /// Whether it may have to run even if its result is unused. True of every call.
    #[inline]
    pub fn has_side_effects(self) -> bool {
        use Op::*;
        match self {
            Load(access) => access.volatile || access.ordering > Ordering::Unordered,
            Store(_) | Fence(..) | CmpXchg { .. } | AtomicRmw(..) => true,
            VaArg | Call | LandingPad { .. } => true,
            _ => self.is_terminator(),
        }
    }

    /// The flags that the text form may write after the keyword.
    #[inline]
    pub(crate) fn allowed_flags(self) -> Flags {
        use BinaryOp::*;
        match self {
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NUW | Flags::NSW,
            Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Op::Binary(Or) => Flags::DISJOINT,
            Op::Binary(FAdd | FSub | FMul | FDiv | FRem) | Op::FNeg | Op::FCmp(_) => Flags::FAST,
            Op::Cast(CastOp::FpTrunc | CastOp::FpExt) | Op::Select | Op::Phi | Op::Call => {
                Flags::FAST
            }
            Op::Cast(CastOp::ZExt | CastOp::UiToFp) => Flags::NNEG,
            Op::ICmp(_) => Flags::SAMESIGN,
            Op::GetElementPtr { .. } => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Op::CmpXchg { .. } => Flags::WEAK,
            _ => Flags::empty(),
        }
    }

    /// The keyword in the text form.
    pub fn name(self) -> &'static str {
        match self {
            Op::Binary(op) => op.name(),
            Op::FNeg => "fneg",
            Op::Cast(op) => op.name(),
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi => "phi",
            Op::Alloca { .. } => "alloca",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::GetElementPtr { .. } => "getelementptr",
            Op::Fence(..) => "fence",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector => "shufflevector",
            Op::ExtractValue => "extractvalue",
            Op::InsertValue => "insertvalue",
            Op::VaArg => "va_arg",
            Op::Call => "call",
            Op::LandingPad { .. } => "landingpad",
            Op::Ret => "ret",
            Op::Br | Op::CondBr => "br",
            Op::Switch => "switch",
            Op::IndirectBr => "indirectbr",
            Op::Invoke => "invoke",
            Op::CallBr => "callbr",
            Op::Resume => "resume",
            Op::Unreachable => "unreachable",
        }
    }
}

keyword_enum! {
    /// An operation on two values of the result's type.
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul",
        UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr",
        And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinaryOp {
    /// Whether it works on floats.
    #[inline]
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }
}

keyword_enum! {
    /// A conversion. The readers turn `ptrtoaddr` into `ptrtoint`.
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        FpTrunc = "fptrunc", FpExt = "fpext",
        PtrToInt = "ptrtoint", IntToPtr = "inttoptr",
        Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keyword_enum! {
    /// A comparison of integers or pointers.
    IntPredicate {
        Eq = "eq", Ne = "ne",
        Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

impl IntPredicate {
    /// Whether it orders signed numbers.
    pub(crate) fn is_signed(self) -> bool {
        self >= Self::Sgt
    }

    /// The one that holds just when this does not.
    pub(crate) fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The one that says the same with the operands exchanged.
    pub(crate) fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }
}

keyword_enum! {
    /// A comparison of floats. As a number, its bits say when it holds: 1 if equal, 2 if greater,
    /// 4 if less, 8 if unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge",
        Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge",
        Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

keyword_enum! {
    /// What `atomicrmw` does to the value in memory.
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub",
        And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap",
        USubCond = "usub_cond", USubSat = "usub_sat",
        FMaximum = "fmaximum", FMinimum = "fminimum",
    }
}

keyword_enum! {
    /// How an access is ordered among threads, from weakest to strongest.
    Ordering {
        NotAtomic = "not_atomic", Unordered = "unordered", Monotonic = "monotonic",
        Acquire = "acquire", Release = "release", AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

impl Ordering {
    /// Whether later accesses must stay after it.
    pub fn is_acquire(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// Whether earlier accesses must stay before it.
    pub fn is_release(self) -> bool {
        self >= Self::Release
    }
}

/// Whom an atomic operation synchronises with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SyncScope {
    /// Every thread.
    System,
    /// Only this thread's signal handlers.
    SingleThread,
}

/// How an instruction touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemAccess {
    /// The alignment of the address.
    pub align: Align,
    /// Whether the access must happen exactly as written.
    pub volatile: bool,
    /// The ordering among threads.
    pub ordering: Ordering,
    /// Which threads the ordering concerns.
    pub scope: SyncScope,
}

impl MemAccess {
    /// An access that is neither volatile nor atomic.
    #[inline]
    pub const fn plain(align: Align) -> Self {
        Self { align, volatile: false, ordering: Ordering::NotAtomic, scope: SyncScope::System }
    }

    /// Whether it is neither volatile nor atomic.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }
}

keyword_flags! {
    /// What an instruction promises about its operands and result, and hints about it.
    Flags: u32 {
        INBOUNDS = 0 "inbounds",
        NUSW = 1 "nusw",
        NUW = 2 "nuw",
        NSW = 3 "nsw",
        EXACT = 4 "exact",
        DISJOINT = 5 "disjoint",
        NNEG = 6 "nneg",
        SAMESIGN = 7 "samesign",
        REASSOC = 8 "reassoc",
        NNAN = 9 "nnan",
        NINF = 10 "ninf",
        NSZ = 11 "nsz",
        ARCP = 12 "arcp",
        CONTRACT = 13 "contract",
        AFN = 14 "afn",
        /// A `cmpxchg` may fail for no reason.
        WEAK = 15 "weak",
        /// The memory that a load reads never changes.
        INVARIANT = 16 "!invariant.load",
        NONTEMPORAL = 17 "!nontemporal",
        UNPREDICTABLE = 18 "!unpredictable",
    }
}

impl Flags {
    /// `fast`: every fast-math flag.
    pub const FAST: Self = Self::from_bits_retain(0x7f << 8);

    /// The flags that a word before an instruction's operands stands for.
    #[inline]
    pub(crate) fn from_word(word: &[u8]) -> Option<Self> {
        Self::from_keyword(word).or((word == b"fast").then_some(Self::FAST))
    }

    /// The flag that metadata of this kind stands for, if any.
    pub(crate) fn from_metadata(kind: &[u8]) -> Self {
        match kind {
            b"invariant.load" => Self::INVARIANT,
            b"nontemporal" => Self::NONTEMPORAL,
            b"unpredictable" => Self::UNPREDICTABLE,
            _ => Self::empty(),
        }
    }
}

/// A clause of a landing pad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    /// Catches the type whose description this constant points to; null catches everything.
    Catch(Value),
    /// A constant array of the type descriptions that may pass.
    Filter(Value),
}
