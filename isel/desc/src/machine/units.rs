//! Memories whose addresses count words, and machines that can only access words.
//!
//! C's pointers always count bytes, and so do objects and images. The CPU's own addresses are those
//! shifted right by [`Machine::address_shift`].

use crate::{Effects, Expr, Features, Inst, Kind, Machine, Op, Stmt, Ty};

impl Machine {
    /// How many low bits of a pointer choose a byte of what one of the CPU's addresses holds.
    #[inline]
    pub fn address_shift(&self) -> u32 {
        self.address_shift.into()
    }

    /// Whether the CPU can do the load or the store `op` of a single byte.
    pub fn accesses_bytes(&self, op: Op) -> bool {
        let has = |op| {
            let holders = [Ty::i8, Ty::i16, Ty::i32, Ty::i64];
            holders.into_iter().any(|holder| self.rules().supports(op, holder, Ty::i8))
        };
        match op {
            Op::store => has(op),
            _ => [Op::load, Op::zextload, Op::sextload, Op::extload].into_iter().any(has),
        }
    }

    /// The alignment of every variable, local or not. Where a byte is stored by rewriting its word,
    /// no two variables share one.
    pub fn least_alignment(&self) -> u32 {
        if self.accesses_bytes(Op::store) { 1 } else { self.word().bytes() }
    }

    /// The alignment of a library routine's argument. The routine is compiled from C or IR, so for the
    /// types that C has everywhere this is the data layout's.
    pub fn library_argument_align(&self, ty: Ty) -> u32 {
        match ty {
            Ty::i32 | Ty::i64 => self.layout.int_align(ty.bits()).bytes() as u32,
            Ty::f32 | Ty::f64 => self.layout.float_align(ty.bits()).bytes() as u32,
            _ => ty.bytes().next_power_of_two(),
        }
    }

    /// The largest offset, in bytes, that the frame's hooks take without a scratch register.
    #[inline]
    pub fn frame_reach(&self) -> i64 {
        self.target().frame.reach.saturating_mul(1 << self.address_shift)
    }
}

/// The value of [`Machine::address_shift`], if the description agrees with its memories.
pub(super) fn resolve_units(machine: &Machine) -> Result<u8, String> {
    let target = machine.target();
    let bits = machine.memories().data.unit_bits;
    if bits != 8 {
        check_word_addresses(machine, bits)
            .map_err(|why| format!("{} has addresses of {bits}-bit words, {why}", target.name))?;
    }
    let code = machine.memories().code_memory();
    if !code.unit_bytes().is_power_of_two() && (target.hooks.function_align)(machine) != 1 {
        let bytes = code.unit_bytes();
        return Err(format!(
            "a unit of {}'s code takes {bytes} bytes, so `function_align` must be 1",
            target.name
        ));
    }
    let has_own_memory = machine.memories().code.is_some();
    for inst in target.instructions() {
        let mut mistake = misfit_in_code(inst, code.unit_bits);
        if bits != 8 {
            mistake = mistake.or_else(|| narrow_access(inst, bits));
        }
        if has_own_memory {
            mistake = mistake.or_else(|| load_from_code(inst));
        }
        if let Some(why) = mistake {
            return Err(format!("instruction `{}` ({}): {why}", inst.name, inst.source));
        }
    }
    Ok((bits / 8).ilog2() as u8)
}

fn check_word_addresses(machine: &Machine, bits: u8) -> Result<(), &'static str> {
    let word = machine.word();
    let hooks = &machine.target().hooks;
    Err(if !matches!(bits, 16 | 32 | 64) {
        "but C's bytes can only be built from words of 16, 32 or 64 bits"
    } else if u32::from(bits) > word.bits() {
        "which must fit a register"
    } else if machine.pointer() != word {
        "so its pointers must be as wide as its registers"
    } else if !(hooks.strict_align)(machine) {
        "so `strict_align` must hold"
    } else if machine.has(Features::PIC) {
        "with which position-independent code is not supported"
    } else {
        return Ok(());
    })
}

/// Why `inst` cannot lie in a memory with units of `unit_bits`.
fn misfit_in_code(inst: &Inst, unit_bits: u8) -> Option<String> {
    let format = inst.form.format?;
    if unit_bits == 8 && format.unit_bits == 8 {
        return None;
    }
    let unit_bytes = unit_bits.div_ceil(8);
    let fits = match unit_bits.is_multiple_of(8) {
        true => {
            format.unit_bits.is_multiple_of(8)
                && (format.codec.is_some() || format.bytes.is_multiple_of(unit_bytes))
        }
        false => format.unit_bits == unit_bits || format.bits == 0,
    };
    if !fits {
        let advice = match format.bits.is_multiple_of(unit_bits) {
            true => format!("write its length as `{} x {unit_bits}`", format.bits / unit_bits),
            false => {
                "declare the memory for code, with the bits of its units, in `Hooks::memories`"
                    .into()
            }
        };
        let name = format.name;
        return Some(format!(
            "the format `{name}` is not made of the code's {unit_bits}-bit units; {advice}"
        ));
    }
    let jumps = inst.effects.intersects(Effects::JUMP | Effects::BRANCH | Effects::CALL);
    let target = inst.semantics.iter().filter(|_| jumps).find_map(direct_target);
    inst.form.operands.iter().zip(0..).find_map(|(operand, index)| match operand.kind {
        Kind::Imm(kind) if kind.pc_relative || target == Some(index) => {
            let step = if unit_bytes.is_power_of_two() {
                format!("scaled({})", unit_bytes.ilog2())
            } else {
                format!("times({unit_bytes})")
            };
            (kind.codec.is_none() && kind.step() % i64::from(unit_bytes) != 0).then(|| {
                format!(
                    "`{}` names code in bytes, and its field counts units; add `.{step}`",
                    operand.name
                )
            })
        }
        _ => None,
    })
}

/// The operand that a statement jumps to.
fn direct_target(stmt: &Stmt) -> Option<u8> {
    match stmt.value {
        Expr::Node(Op::br | Op::brcond | Op::call | Op::tail_call, _, [.., Expr::Var(operand)]) => {
            Some(*operand)
        }
        _ => None,
    }
}

fn narrow_access(inst: &Inst, unit_bits: u8) -> Option<String> {
    fn search(expr: &Expr, unit_bits: u32) -> bool {
        let Expr::Node(op, ty, operands) = *expr else { return false };
        let is_data = matches!(op, Op::load | Op::sextload | Op::zextload | Op::store);
        is_data && !matches!(ty, Ty::none | Ty::word) && ty.bits() < unit_bits
            || operands.iter().any(|operand| search(operand, unit_bits))
    }
    inst.semantics.iter().any(|stmt| search(&stmt.value, unit_bits.into())).then(|| {
        format!("it accesses less than the {unit_bits} bits at an address; say which bits of the word it takes")
    })
}

fn load_from_code(inst: &Inst) -> Option<String> {
    let why = "it reads data at a distance from itself, as from a literal pool, but code has a memory of its own";
    inst.relative_load().map(|_| why.into())
}
