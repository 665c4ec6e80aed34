//! The operators that DAG nodes, instruction semantics and patterns share.
//!
//! An operator may carry a second type, written as a suffix: `(sextload.i8 p)`, `(sext_inreg.i32 x)`.
//! Integer operands have the result's type unless a row says otherwise, shift amounts included.
//! A comparison gives 0 or 1 in any integer type, and a condition is an integer that is 0 or 1.
//!
//! Until vectors are legalized, an operator whose type is a vector works on each lane. From then on,
//! and so in every description, vectors are registers.
//!
//! With a shape as its suffix, an operator works on each lane of registers: `(add.v4i32 x y)`. A
//! comparison then fills a lane with ones or zeros. A conversion's shape is that of its result: one
//! that widens reads the lower half of its operand, and one that narrows gives zeros as its upper
//! half. `and`, `or`, `xor` and `blend` need no shape, and a number in a vector's place stands for
//! both of its 64-bit halves.

bitflags::bitflags! {
    /// What every node with a given operator has in common.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct OpTraits: u8 {
        /// Its first two operands may be swapped.
        const COMMUTES = 1;
        /// It takes a chain and gives one.
        const CHAINED = 2;
        /// It reads memory.
        const READS = 4;
        /// It writes memory.
        const WRITES = 8;
        /// It compares two values of one type.
        const COMPARES = 16;
        /// Its result's type does not follow from its operands'.
        const CONVERTS = 32;
        /// It gives a second value, whose type is the suffix.
        const PAIR = 64;
    }
}

macro_rules! operators {
    ($($name:ident ($($operand:ident),*) [$($traits:ident),*] $doc:literal;)+) => {
        /// An operator.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`(", stringify!($name $($operand)*), ")`: ", $doc)] $name),+
        }

        impl Op {
            /// Every operator, in the order of `op as usize`.
            pub const ALL: &[Op] = &[$(Op::$name),+];

            /// The name that descriptions and dumps use.
            pub const fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$(stringify!($name)),+];
                NAMES[self as usize]
            }

            /// How many value operands it takes; zero where the number varies.
            #[inline]
            pub const fn arity(self) -> usize {
                const ARITY: &[u8] = &[$(<[&str]>::len(&[$(stringify!($operand)),*]) as u8),+];
                ARITY[self as usize] as usize
            }

            /// Whether it has any of `traits`.
            #[inline]
            pub const fn is(self, traits: OpTraits) -> bool {
                const TRAITS: &[u8] = &[$(0 $(| OpTraits::$traits.bits())*),+];
                TRAITS[self as usize] & traits.bits() != 0
            }
        }
    };
}

operators! {
    entry_token      ()              []                       "the first chain of a block.";
    token_factor     ()              []                       "joins any number of chains.";
    undef            ()              []                       "any value.";
    constant         ()              []                       "an integer that sign-extends from 64 bits.";
    float_constant   ()              []                       "a float of up to 64 bits.";
    wide_constant    ()              []                       "any other constant.";
    symbol           ()              []                       "a symbol and an offset, as an operand.";
    block            ()              []                       "a basic block, as an operand.";
    frame_index      ()              []                       "the address of a stack slot.";
    copy_from_reg    ()              [CHAINED]                "reads a virtual or physical register.";
    copy_to_reg      (x)             [CHAINED]                "writes a virtual or physical register.";
    assert_sext      (x)             []                       "`x`, known to be sign-extended from the suffix.";
    assert_zext      (x)             []                       "`x`, known to be zero-extended from the suffix.";
    freeze           (x)             []                       "`x`, or one fixed value where `x` is undefined.";
    build_parts      ()              [CONVERTS]               "joins integers of one type, lowest first, and cuts to the result.";
    extract_part     (x)             [CONVERTS]               "the n-th result-sized piece of `x`, lowest first; bits past its end are undefined.";
    make_pair        (low, high)     [CONVERTS]               "two words as one value in a register pair.";
    low_word         (x)             [CONVERTS]               "the low word of a pair.";
    high_word        (x)             [CONVERTS]               "the high word of a pair.";
    carry_chain      ()              []                       "a sum, difference or shift of several words, which a carry joins.";
    chain_word       (chain)         [CONVERTS]               "the n-th word of a `carry_chain`, lowest first.";
    chain_holds      ()              []                       "a comparison of several words, which a borrow joins.";
    machine          ()              []                       "a selected instruction.";
    intrinsic        ()              []                       "an intrinsic of the target: its name, and then its arguments.";
    inline_asm       ()              [CHAINED]                "inline assembly.";

    global_address   (sym)           [CONVERTS]               "the address of a symbol that is linked into the same image.";
    got_address      (sym)           [CONVERTS]               "the address of a symbol, read from the global offset table.";
    tls_local_exec   (sym)           [CONVERTS]               "the address of a thread-local variable of the executable.";
    tls_initial_exec (sym)           [CONVERTS]               "the same, with its offset read from the global offset table.";
    tls_index        (sym)           [CONVERTS]               "the argument that `__tls_get_addr` needs.";
    tls_descriptor   (sym)           [CONVERTS]               "the address of any thread-local variable, from the function in its descriptor.";
    thread_pointer   ()              []                       "the thread pointer.";

    add              (x, y)          [COMMUTES]               "wrapping sum.";
    sub              (x, y)          []                       "wrapping difference.";
    mul              (x, y)          [COMMUTES]               "low half of the product.";
    mulhs            (x, y)          [COMMUTES]               "high half of the signed product.";
    mulhu            (x, y)          [COMMUTES]               "high half of the unsigned product.";
    mulhsu           (x, y)          []                       "high half of signed `x` times unsigned `y`.";
    sdiv             (x, y)          []                       "signed quotient; in semantics, all ones for a zero `y`, and it wraps.";
    udiv             (x, y)          []                       "unsigned quotient; in semantics, all ones for a zero `y`.";
    srem             (x, y)          []                       "signed remainder; in semantics, `x` for a zero `y`.";
    urem             (x, y)          []                       "unsigned remainder; in semantics, `x` for a zero `y`.";
    udiv_pair        (high, low, y)  []                       "low half of the unsigned quotient of the pair; in semantics only.";
    sdiv_pair        (high, low, y)  []                       "the same for the signed quotient.";
    urem_pair        (high, low, y)  []                       "unsigned remainder of the pair; in semantics only.";
    srem_pair        (high, low, y)  []                       "the same for the signed remainder.";
    and              (x, y)          [COMMUTES]               "bitwise and.";
    or               (x, y)          [COMMUTES]               "bitwise or.";
    xor              (x, y)          [COMMUTES]               "bitwise exclusive or.";
    shl              (x, n)          []                       "shift left; past the width, poison in a DAG and zero in semantics.";
    srl              (x, n)          []                       "logical shift right; past the width, as `shl`.";
    sra              (x, n)          []                       "arithmetic shift right; past the width, poison or copies of the sign.";
    mod_width        (n)             []                       "`n` modulo its width; as a shift amount it matches any amount.";
    rotl             (x, n)          []                       "rotate left, modulo the width.";
    rotr             (x, n)          []                       "rotate right, modulo the width.";
    fshl             (high, low, n)  []                       "high half of the pair shifted left, modulo the width.";
    fshr             (high, low, n)  []                       "low half of the pair shifted right, modulo the width.";
    smin             (x, y)          [COMMUTES]               "signed minimum.";
    smax             (x, y)          [COMMUTES]               "signed maximum.";
    umin             (x, y)          [COMMUTES]               "unsigned minimum.";
    umax             (x, y)          [COMMUTES]               "unsigned maximum.";
    abs              (x)             []                       "wrapping absolute value.";
    ctlz             (x)             []                       "leading zeros; the width for zero.";
    cttz             (x)             []                       "trailing zeros; the width for zero.";
    ctpop            (x)             []                       "the number of ones.";
    bswap            (x)             []                       "reverses the bytes.";
    bitreverse       (x)             []                       "reverses the bits.";
    saddsat          (x, y)          [COMMUTES]               "signed saturating sum.";
    uaddsat          (x, y)          [COMMUTES]               "unsigned saturating sum.";
    ssubsat          (x, y)          []                       "signed saturating difference.";
    usubsat          (x, y)          []                       "unsigned saturating difference.";
    sshlsat          (x, n)          []                       "signed saturating shift left.";
    ushlsat          (x, n)          []                       "unsigned saturating shift left.";
    saddo            (x, y)          [COMMUTES, PAIR]         "sum, and whether it overflowed as signed.";
    uaddo            (x, y)          [COMMUTES, PAIR]         "sum, and its carry.";
    ssubo            (x, y)          [PAIR]                   "difference, and whether it overflowed as signed.";
    usubo            (x, y)          [PAIR]                   "difference, and its borrow.";
    smulo            (x, y)          [COMMUTES, PAIR]         "product, and whether it overflowed as signed.";
    umulo            (x, y)          [COMMUTES, PAIR]         "product, and whether it overflowed as unsigned.";

    shl32            (x, n)          []                       "`shl` of the low 32 bits by `n` modulo 32, sign-extended.";
    srl32            (x, n)          []                       "`srl` of the low 32 bits by `n` modulo 32, sign-extended.";
    sra32            (x, n)          []                       "`sra` of the low 32 bits by `n` modulo 32, sign-extended.";
    rotl32           (x, n)          []                       "`rotl` of the low 32 bits, sign-extended.";
    rotr32           (x, n)          []                       "`rotr` of the low 32 bits, sign-extended.";
    sdiv32           (x, y)          []                       "`sdiv` of the low 32 bits, sign-extended.";
    udiv32           (x, y)          []                       "`udiv` of the low 32 bits, sign-extended.";
    srem32           (x, y)          []                       "`srem` of the low 32 bits, sign-extended.";
    urem32           (x, y)          []                       "`urem` of the low 32 bits, sign-extended.";
    ctlz32           (x)             []                       "`ctlz` of the low 32 bits.";
    cttz32           (x)             []                       "`cttz` of the low 32 bits.";
    ctpop32          (x)             []                       "`ctpop` of the low 32 bits.";

    trunc            (x)             [CONVERTS]               "the low bits.";
    zext             (x)             [CONVERTS]               "widens with zeros.";
    sext             (x)             [CONVERTS]               "widens with the sign.";
    anyext           (x)             [CONVERTS]               "widens with any bits.";
    sext_inreg       (x)             []                       "sign-extends the low bits that the suffix names.";
    bitcast          (x)             [CONVERTS]               "the same bits as another type.";
    float_bits       (x)             [CONVERTS]               "the bits of a float, sign-extended to a wider integer.";
    float_from_bits  (x)             [CONVERTS]               "a float from the low bits of a wider integer.";
    select           (c, x, y)       []                       "`x` if the condition `c` holds, else `y`.";

    seteq            (x, y)          [COMPARES, COMMUTES]     "equal.";
    setne            (x, y)          [COMPARES, COMMUTES]     "not equal.";
    setlt            (x, y)          [COMPARES]               "signed less.";
    setle            (x, y)          [COMPARES]               "signed less or equal.";
    setgt            (x, y)          [COMPARES]               "signed greater.";
    setge            (x, y)          [COMPARES]               "signed greater or equal.";
    setult           (x, y)          [COMPARES]               "unsigned less.";
    setule           (x, y)          [COMPARES]               "unsigned less or equal.";
    setugt           (x, y)          [COMPARES]               "unsigned greater.";
    setuge           (x, y)          [COMPARES]               "unsigned greater or equal.";
    fsetoeq          (x, y)          [COMPARES, COMMUTES]     "ordered and equal.";
    fsetone          (x, y)          [COMPARES, COMMUTES]     "ordered and not equal.";
    fsetolt          (x, y)          [COMPARES]               "ordered and less.";
    fsetole          (x, y)          [COMPARES]               "ordered and less or equal.";
    fsetogt          (x, y)          [COMPARES]               "ordered and greater.";
    fsetoge          (x, y)          [COMPARES]               "ordered and greater or equal.";
    fsetord          (x, y)          [COMPARES, COMMUTES]     "neither is a NaN.";
    fsetueq          (x, y)          [COMPARES, COMMUTES]     "unordered or equal.";
    fsetune          (x, y)          [COMPARES, COMMUTES]     "unordered or not equal.";
    fsetult          (x, y)          [COMPARES]               "unordered or less.";
    fsetule          (x, y)          [COMPARES]               "unordered or less or equal.";
    fsetugt          (x, y)          [COMPARES]               "unordered or greater.";
    fsetuge          (x, y)          [COMPARES]               "unordered or greater or equal.";
    fsetuno          (x, y)          [COMPARES, COMMUTES]     "either is a NaN.";

    add_flags        (x, y)          [CONVERTS, COMMUTES]     "the flags of a sum: negative 8, zero 4, carry 2, overflow 1.";
    sub_flags        (x, y)          [CONVERTS]               "the flags of a difference; carry is the borrow.";
    usub_flags       (x, y)          [CONVERTS]               "the zero and carry flags of a difference; the others may be anything.";
    logic_flags      (x)             [CONVERTS]               "the negative and zero flags of `x`.";
    adc_flags        (x, y, c)       [CONVERTS]               "the flags of `x + y + c`, where `c` is 0 or 1; in semantics only.";
    sbc_flags        (x, y, c)       [CONVERTS]               "the flags of `x - y - c`, where `c` is 0 or 1, and carry is the borrow; in semantics only.";
    shift_flags      (x, c)          [CONVERTS]               "the negative and zero flags of `x`, bit 0 of `c` as carry, and overflow if that differs from the sign; in semantics only.";
    keep_flags       (new, old, mask) []                      "the flags of `old` that `mask` names, and the others of `new`; in semantics only.";
    float_flags      (x, y)          [CONVERTS]               "the flags of comparing floats: negative and carry if less, zero if equal, overflow if unordered.";
    flags_hold       (flags, table)  [CONVERTS]               "bit number `flags` of the 16-bit truth table.";

    fadd             (x, y)          [COMMUTES]               "float sum.";
    fsub             (x, y)          []                       "float difference.";
    fmul             (x, y)          [COMMUTES]               "float product.";
    fdiv             (x, y)          []                       "float quotient.";
    frem             (x, y)          []                       "C's `fmod`.";
    fma              (x, y, z)       [COMMUTES]               "`x * y + z`, rounded once.";
    fmuladd          (x, y, z)       [COMMUTES]               "`x * y + z`, rounded once or twice.";
    fneg             (x)             []                       "flips the sign bit.";
    fabs             (x)             []                       "clears the sign bit.";
    fcopysign        (x, y)          []                       "`x` with the sign bit of `y`.";
    fsqrt            (x)             []                       "square root.";
    fminnum          (x, y)          [COMMUTES]               "minimum that drops a quiet NaN.";
    fmaxnum          (x, y)          [COMMUTES]               "maximum that drops a quiet NaN.";
    fminimum         (x, y)          [COMMUTES]               "minimum that keeps a NaN; -0 is below 0.";
    fmaximum         (x, y)          [COMMUTES]               "maximum that keeps a NaN; -0 is below 0.";
    fminimumnum      (x, y)          [COMMUTES]               "minimum that drops any NaN; -0 is below 0.";
    fmaximumnum      (x, y)          [COMMUTES]               "maximum that drops any NaN; -0 is below 0.";
    ffloor           (x)             []                       "rounds down.";
    fceil            (x)             []                       "rounds up.";
    ftrunc           (x)             []                       "rounds towards zero.";
    fround           (x)             []                       "rounds to nearest, ties away from zero.";
    froundeven       (x)             []                       "rounds to nearest, ties to even.";
    frint            (x)             []                       "rounds in the current mode.";
    fnearbyint       (x)             []                       "rounds in the current mode, and never signals inexact.";
    fmath            (x)             [CONVERTS]               "the [`MathFunction`](crate::MathFunction) in the node's payload; legalization replaces it.";
    fmath2           (x, y)          [CONVERTS]               "`fmath` with a second operand, a float or an integer.";
    fpext            (x)             [CONVERTS]               "to a wider float.";
    fptrunc          (x)             [CONVERTS]               "to a narrower float.";
    fptosi           (x)             [CONVERTS]               "to a signed integer, towards zero. Out of range it is poison; in semantics it clamps, and a NaN counts as infinity.";
    fptoui           (x)             [CONVERTS]               "to an unsigned integer, towards zero; out of range, as `fptosi`.";
    fptosi_sat       (x)             [CONVERTS]               "`fptosi` that clamps to the suffix, with zero for a NaN.";
    fptoui_sat       (x)             [CONVERTS]               "`fptoui` that clamps to the suffix, with zero for a NaN.";
    sitofp           (x)             [CONVERTS]               "from a signed integer.";
    uitofp           (x)             [CONVERTS]               "from an unsigned integer.";
    fptosi32         (x)             [CONVERTS]               "`fptosi` to 32 bits, sign-extended.";
    fptoui32         (x)             [CONVERTS]               "`fptoui` to 32 bits, sign-extended.";
    si32tofp         (x)             [CONVERTS]               "`sitofp` of the low 32 bits.";
    ui32tofp         (x)             [CONVERTS]               "`uitofp` of the low 32 bits.";

    build_vector     ()              []                       "a vector of its operands; lanes past them are undefined. Like the next nine, it is legalized away.";
    extract_element  (x, n)          [CONVERTS]               "lane `n` of any vector.";
    insert_element   (x, y, n)       [CONVERTS]               "any vector `x` with `y` in lane `n`.";
    vector_shuffle   (x, y)          [CONVERTS]               "the lanes of `x` and `y` that the node's mask lists.";
    reduce           (x)             [CONVERTS]               "the node's operator over all lanes, in any order.";
    reduce_in_order  (start, x)      [CONVERTS]               "the node's operator over `start` and then each lane in turn.";
    masked_load      (p, mask, y)    [CHAINED, READS, CONVERTS] "the lanes at `p`, or at a vector of addresses, where `mask` holds, and those of `y` elsewhere.";
    masked_store     (x, p, mask)    [CHAINED, WRITES]        "writes the lanes of `x` where `mask` holds, at `p` or at a vector of addresses.";
    expand_load      (p, mask, y)    [CHAINED, READS, CONVERTS] "`masked_load` of lanes that lie in memory without gaps.";
    compress_store   (x, p, mask)    [CHAINED, WRITES]        "`masked_store` that leaves no gaps in memory.";

    splat            (x)             []                       "the scalar `x` in every lane.";
    first_lane       (x)             []                       "the scalar `x` in the first lane; the others are undefined in a DAG and zero in semantics.";
    splat_lane       (x, n)          []                       "lane `n` in every lane.";
    extract_lane     (x, n)          []                       "lane `n` as a scalar, widened with zeros.";
    insert_lane      (x, y, n)       []                       "`x` with the scalar `y` in lane `n`.";
    lane_signs       (x)             []                       "a scalar with the top bit of each lane, lowest first.";
    blend            (mask, x, y)    []                       "the bits of `x` where `mask` has ones, and of `y` elsewhere.";
    shl_by           (x, n)          []                       "`shl` of each lane by the scalar `n`.";
    srl_by           (x, n)          []                       "`srl` of each lane by the scalar `n`.";
    sra_by           (x, n)          []                       "`sra` of each lane by the scalar `n`.";
    ushift           (x, n)          []                       "`shl` by the low byte of `n`, or `srl` where that is negative.";
    sshift           (x, n)          []                       "`shl` by the low byte of `n`, or `sra` where that is negative.";
    permute          (x, order)      []                       "the lanes that the scalar `order` lists, lowest first, each in the fewest bits.";
    permute_low      (x, order)      []                       "`permute` within the lower half; the upper half stays.";
    permute_high     (x, order)      []                       "`permute` within the upper half; the lower half stays.";
    shuffle          (x, y, order)   []                       "`permute` of `x` for the lower half, and of `y` for the upper.";
    zip_low          (x, y)          []                       "the lanes of the lower halves, from `x` and `y` in turn.";
    zip_high         (x, y)          []                       "the lanes of the upper halves, from `x` and `y` in turn.";
    unzip_even       (x, y)          []                       "the even lanes of `x`, and then those of `y`.";
    unzip_odd        (x, y)          []                       "the odd lanes of `x`, and then those of `y`.";
    transpose        (x, y, n)       []                       "lane `n` of each two lanes, from `x` and `y` in turn.";
    fold_lanes       (x, op)         []                       "in the first lane, the operator numbered `op` over all lanes; the others are zero.";
    slide            (x, y, n)       []                       "the lanes of `x` from number `n` on, then those of `y`, then zeros.";
    lookup           (x, indices)    []                       "for each index that lane of `x`, or zero past its end.";
    pick_lanes       (x, indices)    []                       "for each index that lane of `x`, modulo their number; zero for a negative index.";
    mix_lanes        (x, y, mask)    []                       "the lanes of `y` for which the scalar `mask` has a one, lowest first, and elsewhere those of `x`.";
    umul_halves      (x, y)          [COMMUTES]               "in each lane, the unsigned product of the lower halves.";
    smul_halves      (x, y)          [COMMUTES]               "in each lane, the signed product of the lower halves.";
    join_halves      (low, high)     [CONVERTS]               "two `v128` as a `v256`.";
    bottom_half      (x)             [CONVERTS]               "the lower `v128` of a `v256`.";
    top_half         (x)             [CONVERTS]               "the upper `v128` of a `v256`.";
    permute_across   (x, order)      []                       "`permute` among the lanes of both halves of a `v256`.";
    pick_across      (x, indices)    []                       "for each index that lane of a `v256`, counted through both halves.";
    narrow_signed    (x, y)          []                       "the signed lanes of twice the width in `x` and then `y`, clamped as signed.";
    narrow_unsigned  (x, y)          []                       "the same, clamped as unsigned.";

    load             (p)             [CHAINED, READS, CONVERTS] "reads a value; the suffix is its type.";
    extload          (p)             [CHAINED, READS, CONVERTS] "reads the suffix and widens with any bits.";
    sextload         (p)             [CHAINED, READS, CONVERTS] "reads the suffix and widens with the sign.";
    zextload         (p)             [CHAINED, READS, CONVERTS] "reads the suffix and widens with zeros.";
    store            (x, p)          [CHAINED, WRITES]          "writes the low bits of `x` that the suffix names.";
    load_in          (p, space)      [CHAINED, READS, WRITES, CONVERTS] "reads the suffix from the address space with this constant number, and widens with zeros.";
    store_in         (x, p, space)   [CHAINED, READS, WRITES]   "writes the suffix to the address space with this constant number.";
    fence            (order)         [CHAINED, READS, WRITES]   "a fence of a constant ordering.";
    atomic_load      (p, order)      [CHAINED, READS, WRITES, CONVERTS] "reads the suffix; like all atomics, it sign-extends what it read.";
    atomic_store     (x, p, order)   [CHAINED, READS, WRITES]   "writes the suffix.";
    atomic_swap      (x, p, order)   [CHAINED, READS, WRITES]   "writes `x` and gives the old value.";
    atomic_add       (x, p, order)   [CHAINED, READS, WRITES]   "adds `x` and gives the old value.";
    atomic_and       (x, p, order)   [CHAINED, READS, WRITES]   "ands with `x` and gives the old value.";
    atomic_or        (x, p, order)   [CHAINED, READS, WRITES]   "ors with `x` and gives the old value.";
    atomic_xor       (x, p, order)   [CHAINED, READS, WRITES]   "xors with `x` and gives the old value.";
    atomic_smin      (x, p, order)   [CHAINED, READS, WRITES]   "keeps the signed minimum and gives the old value.";
    atomic_smax      (x, p, order)   [CHAINED, READS, WRITES]   "keeps the signed maximum and gives the old value.";
    atomic_umin      (x, p, order)   [CHAINED, READS, WRITES]   "keeps the unsigned minimum and gives the old value.";
    atomic_umax      (x, p, order)   [CHAINED, READS, WRITES]   "keeps the unsigned maximum and gives the old value.";
    atomic_cmpxchg   (old, new, p, order) [CHAINED, READS, WRITES] "writes `new` over a sign-extended `old`, and gives what was there.";

    br               (target)        [CHAINED]                "jumps to a block.";
    brcond           (c, target)     [CHAINED]                "jumps to a block if the condition `c` holds.";
    skip             (c)             [CHAINED]                "in semantics, passes over the next instruction if the condition `c` holds.";
    brind            (p)             [CHAINED]                "jumps to an address.";
    callseq_start    ()              [CHAINED]                "opens a call sequence.";
    callseq_end      ()              [CHAINED]                "closes a call sequence.";
    call             (callee)        [CHAINED]                "calls a symbol or an address.";
    tail_call        (callee)        [CHAINED]                "leaves the frame and jumps to a symbol or an address.";
    ret              ()              [CHAINED]                "returns.";
    trap             ()              [CHAINED]                "stops the program.";
    trap_if          (c)             [CHAINED]                "in semantics, traps if the condition `c` holds, and then does nothing else.";
    debug_trap       ()              [CHAINED]                "stops in a debugger.";
    next_pc          ()              []                       "in semantics, the address of the next instruction, past any delay slots.";
    pc               ()              []                       "in semantics, the address of this instruction.";
}

impl Op {
    /// The operator called `name`.
    pub fn from_name(name: &str) -> Option<Op> {
        Op::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// The comparison that holds exactly when this one does not.
    pub const fn inverse(self) -> Option<Op> {
        use Op::*;
        self.partner(&[
            (seteq, setne),
            (setlt, setge),
            (setle, setgt),
            (setult, setuge),
            (setule, setugt),
            (fsetoeq, fsetune),
            (fsetone, fsetueq),
            (fsetolt, fsetuge),
            (fsetole, fsetugt),
            (fsetogt, fsetule),
            (fsetoge, fsetult),
            (fsetord, fsetuno),
        ])
    }

    /// The operator that gives the same result with its first two operands swapped.
    pub const fn swapped(self) -> Option<Op> {
        use Op::*;
        if self.is(OpTraits::COMMUTES) {
            return Some(self);
        }
        self.partner(&[
            (setlt, setgt),
            (setle, setge),
            (setult, setugt),
            (setule, setuge),
            (fsetolt, fsetogt),
            (fsetole, fsetoge),
            (fsetult, fsetugt),
            (fsetule, fsetuge),
        ])
    }

    const fn partner(self, mut pairs: &[(Op, Op)]) -> Option<Op> {
        while let [(a, b), rest @ ..] = pairs {
            if *a as u8 == self as u8 {
                return Some(*b);
            }
            if *b as u8 == self as u8 {
                return Some(*a);
            }
            pairs = rest;
        }
        None
    }
}
