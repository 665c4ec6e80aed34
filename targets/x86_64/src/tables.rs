//! The tables over which the families of instructions and patterns repeat.

/// [`dagsmith_desc::family!`] with x86-64's tables, and short names for an address.
macro_rules! family {
    ($($items:tt)*) => { dagsmith_desc::family! {
        // The operands of an address, the address itself, and the integer or float that is there.
        let $address = b: BASE, i: INDEX, s: SCALE, d: SIMM32;
        let $at = (@MEM b i s d);
        let $loaded = (load.$ty $at);

        // The sizes of an integer operand. `w` is the low bit of most opcodes. `how` has the flags
        // of the size itself, and `how_reg` and `how_rm` those for a register in that field.
        // `reg` and `rm` are the bits of those registers that the instruction reads.
        table SIZES {
            bits  ty   suffix  class  imm     w  how  how_reg   how_rm   reg              rm;
            8     i8   "b"     GR8    IMM8    0  L    BYTE_REG  BYTE_RM  (trunc.i8 reg)   (trunc.i8 rm);
            16    i16  "w"     GR16   IMM16   1  W    W         W        (trunc.i16 reg)  (trunc.i16 rm);
            32    i32  "l"     GR32   IMM32   1  L    L         L        reg              rm;
            64    i64  "q"     GR64   SIMM32  1  Q    Q         Q        reg              rm;
        }

        // The condition codes. Shifted down to the lowest bit, parity is tested as overflow is.
        table CONDITIONS {
            CC  cc    code  holds;
            O   "o"   0x0   (flags_hold f {OVERFLOW});
            NO  "no"  0x1   (flags_hold f {ALWAYS ^ OVERFLOW});
            B   "b"   0x2   (flags_hold f {ULT});
            AE  "ae"  0x3   (flags_hold f {UGE});
            E   "e"   0x4   (flags_hold f {EQ});
            NE  "ne"  0x5   (flags_hold f {NE});
            BE  "be"  0x6   (flags_hold f {ULE});
            A   "a"   0x7   (flags_hold f {UGT});
            S   "s"   0x8   (flags_hold f {NEGATIVE});
            NS  "ns"  0x9   (flags_hold f {ALWAYS ^ NEGATIVE});
            P   "p"   0xa   (flags_hold (srl f 4) {OVERFLOW});
            NP  "np"  0xb   (flags_hold (srl f 4) {ALWAYS ^ OVERFLOW});
            L   "l"   0xc   (flags_hold f {LT});
            GE  "ge"  0xd   (flags_hold f {GE});
            LE  "le"  0xe   (flags_hold f {LE});
            G   "g"   0xf   (flags_hold f {GT});
        }

        // The scalar floats of SSE. `prefix` starts most of their opcodes, and `packed` those for
        // vectors of them. `int`, `int_class` and `int_how` are for an integer of the same size.
        table SCALARS {
            FORMAT  format  ty   width  class  prefix    packed    int  int_class  int_how;
            SS      "ss"    f32  32     FR32   0xf30f00  0x000f00  i32  GR32       L;
            SD      "sd"    f64  64     FR64   0xf20f00  0x660f00  i64  GR64       Q;
        }

        // The encodings of a vector instruction. `V`, `v` and `Y` go into its names. Its row says what
        // it `needs`, or what is needed for its `wide` form, and `gate` is the condition that follows.
        // `only` picks the one encoding of 128 bits that a machine's patterns use.
        table ENCODINGS {
            E    V    v    Y     VEC  vec   RF  MF  L     gate           only;
            YMM  [V]  "v"  [_Y]  YR   v256  V   VM  WIDE  [$wide]        [AVX];
            VEX  [V]  "v"  []    VR   v128  V   VM  L     [AVX, $needs]  [AVX];
            SSE  []   ""   []    VR   v128  R   M   L     [$needs]       [!AVX];
        }
        // The bits of a VEX encoding's vectors, and how the names of most of its intrinsics end.
        table WIDTHS {
            E    bits  end;
            YMM  256   ".256";
            VEX  128   "";
        }
        // The operands in each encoding. Without VEX the result `out` replaces the `first` input `x`.
        // `no_v` ends the fields of a form that has no such input. Without VEX a vector in memory must
        // be aligned, so only assembly takes one from there: `folded` is the semantics of that form.
        table OPERANDS {
            E    first  result    last            no_v       folded           call;
            YMM  v      [in reg]  "%{x}, %{out}"  [, v = 0]  [out = $value]   [$on_256];
            VEX  v      [in reg]  "%{x}, %{out}"  [, v = 0]  [out = $value]   [$on_128];
            SSE  reg    [= x]     "%{x}"          []         []               [$on_128];
        }

        // The arithmetic that scalar and packed floats share, by the last byte of its opcodes.
        table FLOAT_OPERATORS {
            OP   op     opcode  operator;
            ADD  "add"  0x58    fadd;
            MUL  "mul"  0x59    fmul;
            SUB  "sub"  0x5c    fsub;
            DIV  "div"  0x5e    fdiv;
        }

        // The shifts of lanes. `by_register` is the opcode for an amount in a register; `by_number` and
        // `digit` are for an immediate.
        table VECTOR_SHIFT_OPERATORS {
            OP     op       by_register  by_number  digit  operator  shape  stem    lane;
            PSRLW  "psrlw"  0x660fd1     0x660f71   2      srl_by    v8i16  "psrl"  "w";
            PSRLD  "psrld"  0x660fd2     0x660f72   2      srl_by    v4i32  "psrl"  "d";
            PSRLQ  "psrlq"  0x660fd3     0x660f73   2      srl_by    v2i64  "psrl"  "q";
            PSRAW  "psraw"  0x660fe1     0x660f71   4      sra_by    v8i16  "psra"  "w";
            PSRAD  "psrad"  0x660fe2     0x660f72   4      sra_by    v4i32  "psra"  "d";
            PSLLW  "psllw"  0x660ff1     0x660f71   6      shl_by    v8i16  "psll"  "w";
            PSLLD  "pslld"  0x660ff2     0x660f72   6      shl_by    v4i32  "psll"  "d";
            PSLLQ  "psllq"  0x660ff3     0x660f73   6      shl_by    v2i64  "psll"  "q";
        }

        // The immediates of `roundps` and its kin.
        table ROUNDING_MODES {
            operator    mode;
            froundeven  8;
            ffloor      9;
            fceil       10;
            ftrunc      11;
            frint       4;
            fnearbyint  12;
        }

        // The packed floats. `family` is the extension in the names of their intrinsics.
        table PACKED {
            FORMAT  format  prefix    shape  family;
            PS      "ps"    0x000f00  v4f32  "sse";
            PD      "pd"    0x660f00  v2f64  "sse2";
        }

        // The flags of comparing the floats `$x` and `$y`: less is the carry, equal is zero, and
        // unordered is both with parity.
        let $float_flags = (select (fsetuno $x $y) 22 (select (fsetolt $x $y) 2 (select (fsetoeq $x $y) 4 0)));
        // The float `$x`, of the type `$ty`, as an integer whose least value is `$least`. That value
        // also stands for a NaN, and for any float out of range.
        let $truncated = (select (fsetolt $x (fneg (sitofp.$ty $least))) (fptosi $x) $least);

        $($items)*
    }};
}
pub(crate) use family;
