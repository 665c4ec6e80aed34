//! Machines of 8-bit words: the AVR's code, and a CPU that differs from the AVR wherever it can.

use std::path::Path;

use dagsmith::check::{self, Settings};
use dagsmith::desc::pipeline::{Delay, Pipeline};
use dagsmith::desc::{Frame, Hooks, Machine, Target, TargetOptions};
use dagsmith_harness::avr_sizes;
use dagsmith_tests::quick_or_full;

use crate::workdir;

/// Seven bytes, of which six make three pairs, and an accumulator. A sum starts with `clc`, and a
/// borrow clears the carry. Loads and moves set the negative and zero flags. There is no signed
/// branch, no arithmetic shift, no zero register and no product, and the stack pointer is a base.
pub(super) mod odd8 {
    use dagsmith::desc::conditions::*;
    use dagsmith::desc::object::ObjectFormat;
    use dagsmith::desc::*;

    registers! {
        A = 0, B = 1, C = 2, D = 3, E = 4, H = 5, L = 6, F = 0,
        BC = 0 parts [C, B], DE = 1 parts [E, D], HL = 2 parts [L, H], IX = 3, IY = 4, SP = 5;
        class BYTE: word = [A, L, H, E, D, C, B];
        class PAIR: i16 = [HL, DE, BC];
        class WIDE: i16 = [HL, DE, BC, IX, IY, SP];
        class BASE: i16 = [HL, IX, IY, SP];
        class FLAGS: flags = [F];
    }

    formats! {
        BARE:   8  { op[7:0] }
        ONE:    8  { op[7:3] r[2:0] }
        TWO:    8  { op[7:6] r[5:3] s[2:0] }
        NUMBER: 16 { k[15:8] op[7:3] r[2:0] }
        JUMP:   24 { to[23:8] op[7:0] }
        OFFSET: 32 { k[31:16] pad[15:14] r[13:11] p[10:8] op[7:0] }
    }

    static IMM8: ImmKind = ImmKind::unsigned(8);
    static IMM16: ImmKind = ImmKind::unsigned(16);

    family! { instructions! {
        set ALL;
        let $c = (flags_hold f {CARRY});
        let $borrow = (xor $c 1);
        let $loaded = (keep_flags (logic_flags $value) [F] {C_FLAG | V_FLAG});
        form Move: TWO (s: BYTE) -> (r: BYTE, g: FLAGS @ F) "{r}, {s}" [] {
            let $value = s;
            MOV "mov" [op = 1] { r = s; g = $loaded }
        }
        form WithCarry: ONE (a: BYTE @ A, r: BYTE, f: FLAGS @ F) -> (out: BYTE @ A, g: FLAGS @ F) "{r}" [] {
            ADC "adc" [op = 16] { out = (add (add a r) $c);      g = (adc_flags a r $c) }
            SBC "sbc" [op = 17] { out = (sub (sub a r) $borrow); g = (xor (sbc_flags a r $borrow) {C_FLAG}) }
        }
        form Logic: ONE (a: BYTE @ A, r: BYTE) -> (out: BYTE @ A, g: FLAGS @ F) "{r}" [] {
            let $value = (and a r); AND "and" [op = 18] { out = $value; g = $loaded }
            let $value = (or a r);  ORA "ora" [op = 19] { out = $value; g = $loaded }
            let $value = (xor a r); EOR "eor" [op = 20] { out = $value; g = $loaded }
        }
        form Compare: ONE (a: BYTE @ A, r: BYTE) -> (g: FLAGS @ F) "{r}" [] {
            CMP "cmp" [op = 21] { g = (xor (sub_flags a r) {C_FLAG}) }
        }
        form Rotate: ONE (r: BYTE, f: FLAGS @ F) -> (out: BYTE = r, g: FLAGS @ F) "{r}" [] {
            ROL "rol" [op = 22] { out = (or (shl r 1) $c);         g = (shift_flags (or (shl r 1) $c) (srl r 7)) }
            ROR "ror" [op = 23] { out = (or (srl r 1) (shl $c 7)); g = (shift_flags (or (srl r 1) (shl $c 7)) r) }
        }
        form Number: NUMBER (k: IMM8) -> (r: BYTE) "{r}, {k}" [] {
            LDI "ldi" [op = 24] { r = k }
        }
        form Through: ONE (r: PAIR) "{r}" [] {
            JMPR  "jmpr"  [op = 25] { (brind r) }
            CALLR "callr" [op = 26] { (call r) }
        }
        form Carry: BARE () -> (g: FLAGS @ F) "" [] {
            CLC "clc" [op = 0] { g = (keep_flags 0 [F] {!C_FLAG}) }
            SEC "sec" [op = 1] { g = (keep_flags {C_FLAG} [F] {!C_FLAG}) }
        }
        form Bare: BARE () "" [] {
            RET "ret" [op = 2] { (ret) }
            BRK "brk" [op = 3] { (trap) }
        }
        form Push: BARE (f: FLAGS @ F, top: WIDE @ SP) -> (next: WIDE @ SP) "" [] {
            PHP "php" [op = 4] { (store.i8 (bitcast.i8 f) (add top {-1})); next = (add top {-1}) }
        }
        form Pop: BARE (top: WIDE @ SP) -> (g: FLAGS @ F, next: WIDE @ SP) "" [] {
            PLP "plp" [op = 5] { g = (bitcast.flags (load.i8 top)); next = (add top 1) }
        }
        form Jump: JUMP (to: IMM16) "{to}" [] {
            JMP  "jmp"  [op = 6] { (br to) }
            CALL "call" [op = 7] { (call to) }
        }
        form Branch: JUMP (f: FLAGS @ F, to: DISTANCE) "{to}" [] {
            BEQ "beq" [op = 8]  { (brcond (flags_hold f {EQ}) to) }
            BNE "bne" [op = 9]  { (brcond (flags_hold f {NE}) to) }
            BCS "bcs" [op = 10] { (brcond (flags_hold f {CARRY}) to) }
            BCC "bcc" [op = 11] { (brcond (flags_hold f {ALWAYS ^ CARRY}) to) }
        }
        form Load: OFFSET (p: BASE, k: IMM16) -> (r: BYTE, g: FLAGS @ F) "{r}, {k}({p})" [pad = 0] {
            let $value = (load.i8 (@MEMORY p k));
            LD "ld" [op = 12] { r = $value; g = $loaded }
        }
        form Store: OFFSET (r: BYTE, p: BASE, k: IMM16) "{r}, {k}({p})" [pad = 0] {
            ST "st" [op = 13] { (store.i8 r (@MEMORY p k)) }
        }
        form LoadWide: OFFSET (p: BASE, k: IMM16) -> (r: WIDE) "{r}, {k}({p})" [pad = 0] {
            LDW "ldw" [op = 14] { r = (load.i16 (@MEMORY p k)) }
        }
        form StoreWide: OFFSET (r: WIDE, p: BASE, k: IMM16) "{r}, {k}({p})" [pad = 0] {
            STW "stw" [op = 15] { (store.i16 r (@MEMORY p k)) }
        }
        form Sum: OFFSET (p: WIDE, k: IMM16) -> (r: WIDE) "{r}, {p}, {k}" [pad = 0] {
            LEA  "lea"  [op = 16] { r = (add p k) }
            ANDW "andw" [op = 17] { r = (and p k) }
        }
        form WideNumber: OFFSET (k: IMM16) -> (r: WIDE) "{r}, {k}" [pad = 0, p = 0] {
            LDIW "ldiw" [op = 18] { r = k }
        }
    }}

    static DISTANCE: ImmKind = ImmKind::signed(16).pc_relative();

    address_mode! {
        MEMORY(base: BASE, offset: IMM16) = (add base offset);
        register(p: BASE)         p         => p, 0;
        offset(p: BASE, c: IMM16) (add p c) => p, c;
    }

    patterns! {
        set PATTERNS;
        address(s: SYMBOL) (global_address s) => (LDIW s);
    }

    calling_convention! {
        CONVENTION {
            arguments {
                any if BYVAL        => CopyToStack;
                i16 unless VARIADIC => Regs(&[HL, DE]);
                i8  unless VARIADIC => Regs(&[A]);
                i8 | i16            => Stack;
            }
            returns {
                i16 => Regs(&[HL, DE]);
                i8  => Regs(&[A]);
            }
            callee_saved: &[BC, IX, IY],
            stack_align: 1,
        }
    }

    fn offset(at: Address) -> Operand {
        (at.offset & 0xffff).into()
    }

    pub static FRAME: Frame = Frame {
        stack_pointer: SP,
        frame_pointer: IX,
        base_pointer: IY,
        return_address: ReturnAddress::Pushed,
        reserved: &[],
        reach: i16::MAX as i64,
        jump_reach: u16::MAX as i64,
        scratch: &[],
        jump: &JMP,
        far_jump: None,
        copy: |code, ty, to, from| match ty {
            Ty::i8 => code.emit(&MOV, &[to.into(), F.into(), from.into()]),
            _ => code.emit(&LEA, &[to.into(), from.into(), 0.into()]),
        },
        load: |code, ty, reg, at| match ty {
            Ty::i8 => code.emit(&LD, &[reg.into(), F.into(), at.base.into(), offset(at)]),
            _ => code.emit(&LDW, &[reg.into(), at.base.into(), offset(at)]),
        },
        store: |code, ty, reg, at| {
            code.emit(
                if ty == Ty::i8 { &ST } else { &STW },
                &[reg.into(), at.base.into(), offset(at)],
            )
        },
        add_immediate: |code, reg, at| code.emit(&LEA, &[reg.into(), at.base.into(), offset(at)]),
        align_down: |code, reg, align| {
            code.emit(&ANDW, &[reg.into(), reg.into(), (-i64::from(align) & 0xffff).into()])
        },
    };

    pub static ODD8: Target = Target {
        name: "odd8",
        aliases: &[],
        about: "An 8-bit CPU that is unlike the AVR",
        data_layout: "e-p:16:8-i16:8-i32:8-i64:8-i128:8-f32:8-f64:8-a:8-n8",
        registers: REGISTERS,
        classes: CLASSES,
        extensions: &[&Extension {
            instructions: &[ALL],
            patterns: &[PATTERNS],
            ..Extension::EMPTY
        }],
        cpus: &[Cpu { name: "generic", features: Features::empty() }],
        abis: &[Abi {
            names: &["odd8"],
            requires: Requires::NOTHING,
            c: &CONVENTION,
            fast: &CONVENTION,
            library: &CONVENTION,
        }],
        frame: &FRAME,
        object: &ObjectFormat { word_directive: 2, comment: ";", ..ObjectFormat::DEFAULT },
        front_end: FrontEnd { clang_triple: "msp430", flags: |_, _| {} },
        hooks: Hooks {
            word: Ty::i8,
            pointer: Ty::i16,
            function_align: |_| 1,
            strict_align: |_| false,
            save_flags: Some([
                |code| code.emit(&PHP, &[SP.into(), F.into(), SP.into()]),
                |code| code.emit(&PLP, &[F.into(), SP.into(), SP.into()]),
            ]),
            ..Hooks::DEFAULT
        },
    };
}

#[track_caller]
fn assert_passes_its_check(target: &'static Target) {
    let mut settings = Settings::default();
    settings.programs = quick_or_full(3, 400) as u64;
    let report = check::check(target, &settings, &mut ()).unwrap();
    assert!(report.passed(), "\n{report}");
}

#[test]
fn the_avr_passes_its_check() {
    assert_passes_its_check(dagsmith::TARGETS.iter().find(|it| it.name == "avr").unwrap());
}

#[test]
fn a_cpu_unlike_the_avr_passes_its_check() {
    assert_passes_its_check(&odd8::ODD8);
}

#[test]
fn one_with_delay_slots_passes_its_check() {
    static PIPELINE: Pipeline = Pipeline {
        delay_slots: &[Delay::jumps(1)],
        ..Pipeline::new(|code| code.emit(&odd8::LEA, &[odd8::IX.into(), odd8::IX.into(), 0.into()]))
    };
    static SLOTS: Target =
        Target { hooks: Hooks { pipeline: Some(&PIPELINE), ..odd8::ODD8.hooks }, ..odd8::ODD8 };
    assert_passes_its_check(&SLOTS);
}

#[test]
fn moves_that_change_the_flags_need_a_way_to_save_them() {
    static CARELESS: Target =
        Target { hooks: Hooks { save_flags: None, ..odd8::ODD8.hooks }, ..odd8::ODD8 };
    let error = Machine::new(&CARELESS, TargetOptions::default()).unwrap_err();
    assert!(error.contains("carry chain") && error.contains("save_flags"), "{error}");
}

#[test]
fn a_stack_pointer_that_is_no_base_needs_pushes() {
    static FRAME: Frame = Frame { base_pointer: odd8::IX, ..odd8::FRAME };
    static STIFF: Target = Target {
        frame: &FRAME,
        hooks: Hooks { addresses_stack_pointer: false, ..odd8::ODD8.hooks },
        ..odd8::ODD8
    };
    let error = Machine::new(&STIFF, TargetOptions::default()).unwrap_err();
    assert!(error.contains("push_and_pop"), "{error}");
}

/// The instructions of `@f` for the AVR, with `; ` between them.
fn avr_code(ir: &str) -> String {
    let folder = workdir().with("f.ll", ir);
    let text = folder.run("-march=avr -verify-machineinstrs f.ll -o -").quiet();
    let lines = text.lines().map(|line| line.split(';').next().unwrap_or_default().trim());
    let code = lines.skip_while(|line| *line != "f:").skip(1).filter(|line| !line.is_empty());
    let code = code.filter(|line| !line.starts_with('.'));
    code.map(|line| line.replace('\t', " ")).collect::<Vec<_>>().join("; ")
}

#[test]
fn chains_work_in_the_pairs_of_the_arguments() {
    for (ty, body, expected) in [
        ("i32", "add i32 %a, %b", "add r22, r18; adc r23, r19; adc r24, r20; adc r25, r21; ret"),
        ("i32", "add i32 %a, 256", "subi r23, 255; sbci r24, 255; sbci r25, 255; ret"),
        ("i16", "add i16 %a, -3", "sbiw r24, 3; ret"),
        ("i32", "ashr i32 %a, 1", "asr r25; ror r24; ror r23; ror r22; ret"),
        ("i16", "or i16 %a, 256", "ori r25, 1; ret"),
        ("i16", "lshr i16 %a, 8", "mov r24, r25; mov r25, r1; ret"),
    ] {
        let ir = format!("define {ty} @f({ty} %a, {ty} %b) {{\n%r = {body}\nret {ty} %r\n}}");
        assert_eq!(avr_code(&ir), expected, "{body}");
    }
}

#[test]
fn a_volatile_word_is_read_from_its_low_byte_and_written_from_its_high_one() {
    let code = avr_code(
        "define void @f() {
           %x = load volatile i16, ptr inttoptr (i16 132 to ptr)
           store volatile i16 %x, ptr inttoptr (i16 136 to ptr)
           ret void
         }",
    );
    let place = |text| code.find(text).unwrap_or_else(|| panic!("no `{text}` in {code}"));
    assert!([", 132", ", 133", "sts 137", "sts 136"].map(place).is_sorted(), "{code}");
}

#[test]
fn no_tail_call_passes_a_pair_that_the_epilogue_restores() {
    let code = avr_code(
        "declare void @g(i64, i16)
         define void @f(i64 %a) {
           tail call void @g(i64 %a, i16 7)
           ret void
         }",
    );
    assert!(code.contains("call g; pop r17; pop r16; ret"), "{code}");
}

#[test]
fn inline_assembly_may_overwrite_half_of_the_frames_base() {
    let folder = workdir().with(
        "f.ll",
        r#"define i16 @main() {
             %m = alloca i16
             store volatile i16 35, ptr %m
             call void asm sideeffect "ldi r28, 0", "~{r28}"()
             %y = call i16 asm "adiw $0, 2", "={y},0"(i16 5)
             %x = load volatile i16, ptr %m
             %sum = add i16 %x, %y
             %wrong = xor i16 %sum, 42
             ret i16 %wrong
           }"#,
    );
    assert_eq!(folder.run("run -march=avr f.ll").quiet(), "");
}

#[test]
#[ignore = "needs clang-22, llc-22 and gcc-avr"]
fn small_programs_run_and_are_at_most_a_tenth_larger_than_llc_makes_them() {
    let all = avr_sizes(Path::new(env!("CARGO_BIN_EXE_dagsmith-under-test"))).unwrap();
    assert!(all.len() >= 10 && all.iter().all(|it| it.dagsmith * 10 <= it.llc * 11), "{all:#?}");
}
