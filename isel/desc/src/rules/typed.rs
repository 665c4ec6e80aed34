//! Expression trees with a type at every node, for one machine.
//!
//! A description leaves types out. They follow from the classes of the registers, from suffixes,
//! and from the place in which an expression stands; what is still open is the word.

use crate::{AddressMode, Expr, Inst, Kind, Machine, Op, OpTraits, Reg, RegClass, Ty};

/// An [`Expr`] with its types resolved. No type in it is [`Ty::word`].
#[derive(Clone, Debug)]
pub struct Typed {
    /// What it is.
    pub term: Term,
    /// The type of its value; [`Ty::none`] for an effect, a symbol or a block.
    pub ty: Ty,
    /// The operands of an operator, or the parts of an address.
    pub operands: Vec<Typed>,
}

/// The head of a [`Typed`] tree.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    /// An operand or a variable, by index.
    Var(u8),
    /// A number, sign-extended from its type; for a float, its bits.
    Lit(i64),
    /// A fixed register.
    Phys(Reg),
    /// An operator, with the suffix that a DAG node of it has.
    Op(Op, Ty),
    /// The address that a mode computes from its parts.
    Address(&'static AddressMode),
}

impl Typed {
    /// The value of each statement of `inst`'s semantics.
    pub fn semantics(machine: &Machine, inst: &Inst) -> Vec<Typed> {
        let class = |var: u8| match inst.form.operands[usize::from(var)].kind {
            Kind::Reg(class) => Some(class),
            Kind::Imm(_) => None,
        };
        let output = |output: Option<u8>| Some(class(output?)?.types[0]);
        let typed =
            |stmt: &crate::Stmt| Typed::infer(machine, &stmt.value, &class, output(stmt.output));
        inst.semantics.iter().map(typed).collect()
    }

    /// `expr` with its types, given the class of each variable that is a register, and the type
    /// that its place asks for.
    pub fn infer(
        machine: &Machine,
        expr: &Expr,
        class: &dyn Fn(u8) -> Option<&'static RegClass>,
        wanted: Option<Ty>,
    ) -> Typed {
        Inference { machine, class }.typed(expr, wanted.map(|ty| machine.resolve(ty)))
    }
}

impl Op {
    /// Whether its suffix is a second type. On any other operator a suffix names the result's.
    #[inline]
    pub const fn has_suffix(self) -> bool {
        self.is(OpTraits::READS.union(OpTraits::WRITES).union(OpTraits::PAIR))
            || matches!(
                self,
                Op::sext_inreg
                    | Op::assert_sext
                    | Op::assert_zext
                    | Op::fptosi_sat
                    | Op::fptoui_sat
            )
    }

    /// Whether its operand is a symbol.
    #[inline]
    pub const fn takes_symbol(self) -> bool {
        use Op::*;
        matches!(
            self,
            global_address
                | got_address
                | tls_local_exec
                | tls_initial_exec
                | tls_index
                | tls_descriptor
        )
    }

    /// For an access to memory, the index of its address among its operands.
    #[inline]
    pub const fn address_operand(self) -> Option<usize> {
        match self {
            Op::fence => None,
            Op::load | Op::extload | Op::sextload | Op::zextload => Some(0),
            Op::atomic_load | Op::load_in => Some(0),
            Op::atomic_cmpxchg => Some(2),
            _ if self.is(OpTraits::WRITES) => Some(1),
            _ => None,
        }
    }

    /// The types of its result and of its operands, when its suffix is `shape` and its registers
    /// have the type `vector`.
    #[doc(hidden)]
    #[inline]
    pub fn types_on_lanes(self, cpu: &Machine, shape: Ty, vector: Ty) -> (Ty, [Ty; 3]) {
        use Op::*;
        let word = cpu.word();
        let lane = cpu.lane_holder(shape);
        match self {
            splat | first_lane => (vector, [lane; 3]),
            extract_lane => (lane, [vector, word, word]),
            lane_signs => (cpu.lane_holder(Ty::v4i32), [vector; 3]),
            insert_lane => (vector, [vector, lane, word]),
            splat_lane | shl_by | srl_by | sra_by | permute | permute_low | permute_high
            | permute_across | fold_lanes => (vector, [vector, word, word]),
            shuffle | slide | transpose | mix_lanes => (vector, [vector, vector, word]),
            _ => (vector, [vector; 3]),
        }
    }

    /// Whether it is done for its effect alone.
    const fn is_statement(self) -> bool {
        matches!(self, Op::store | Op::atomic_store | Op::store_in | Op::fence)
            || (self.is(OpTraits::CHAINED) && !self.is(OpTraits::READS))
    }
}

struct Inference<'a> {
    machine: &'a Machine,
    class: &'a dyn Fn(u8) -> Option<&'static RegClass>,
}

impl Inference<'_> {
    /// The type that `expr` has wherever it stands, if it has one.
    fn own(&self, expr: &Expr) -> Option<Ty> {
        let ty = match *expr {
            Expr::Var(var) => (self.class)(var)?.types[0],
            Expr::Lit(_) | Expr::Phys(_) => return None,
            Expr::Address(..) => self.machine.address(),
            Expr::Node(op, suffix, operands) => match op {
                _ if op.is_statement() => Ty::none,
                _ if suffix.is_shape() => {
                    op.types_on_lanes(self.machine, suffix, self.register_of(operands)).0
                }
                Op::join_halves => Ty::v256,
                Op::bottom_half | Op::top_half => Ty::v128,
                _ if suffix != Ty::none && (op == Op::load || !op.has_suffix()) => suffix,
                Op::add_flags
                | Op::sub_flags
                | Op::usub_flags
                | Op::logic_flags
                | Op::adc_flags
                | Op::sbc_flags
                | Op::shift_flags
                | Op::keep_flags
                | Op::float_flags => Ty::flags,
                Op::make_pair => Ty::int(2 * self.machine.word().bits()),
                Op::low_word | Op::high_word => Ty::word,
                Op::pc | Op::next_pc | Op::thread_pointer => self.machine.address(),
                _ if op.takes_symbol() => self.machine.address(),
                _ if op.is(OpTraits::CONVERTS | OpTraits::COMPARES) => return None,
                Op::select => return self.common(&operands[1..]),
                _ => {
                    return self
                        .common(&operands[..op.address_operand().unwrap_or(operands.len())]);
                }
            },
        };
        Some(self.machine.resolve(ty))
    }

    /// The type of the vector registers among `operands`.
    fn register_of(&self, operands: &[Expr]) -> Ty {
        let is_wide = operands.iter().any(|operand| self.own(operand) == Some(Ty::v256));
        if is_wide { Ty::v256 } else { Ty::v128 }
    }

    /// The type of operands that have one type. A suffix says more than a class, which may hold several.
    fn common(&self, operands: &[Expr]) -> Option<Ty> {
        let suffixed =
            operands.iter().filter(|expr| matches!(expr, Expr::Node(_, ty, _) if *ty != Ty::none));
        suffixed.chain(operands).find_map(|operand| self.own(operand))
    }

    fn typed(&self, expr: &Expr, wanted: Option<Ty>) -> Typed {
        let ty = self.type_of(expr, wanted);
        let leaf = |term| Typed { term, ty, operands: Vec::new() };
        match *expr {
            Expr::Var(var) => leaf(Term::Var(var)),
            Expr::Lit(value) => leaf(Term::Lit(if ty.is_int() { ty.wrap(value) } else { value })),
            Expr::Phys(reg) => leaf(Term::Phys(reg)),
            Expr::Address(mode, parts) => {
                let operands = parts.iter().map(|part| self.typed(part, Some(ty))).collect();
                Typed { term: Term::Address(mode), ty, operands }
            }
            Expr::Node(op, suffix, operands) => {
                self.node(op, self.machine.resolve(suffix), ty, operands)
            }
        }
    }

    fn type_of(&self, expr: &Expr, wanted: Option<Ty>) -> Ty {
        let fits = |class: &RegClass| {
            class.types.iter().any(|&ty| Some(self.machine.resolve(ty)) == wanted)
        };
        let follows_place = match *expr {
            Expr::Var(var) => (self.class)(var).is_some_and(fits),
            Expr::Node(Op::intrinsic, Ty::none, _) => wanted.is_some(),
            Expr::Node(Op::splat, ..) => wanted == Some(Ty::v256),
            _ => false,
        };
        let own = if follows_place { None } else { self.own(expr) };
        own.or(wanted).unwrap_or(self.machine.word())
    }

    fn node(&self, op: Op, suffix: Ty, ty: Ty, operands: &[Expr]) -> Typed {
        let word = self.machine.word();
        let pointer = self.machine.address();
        let written = (suffix != Ty::none).then_some(suffix);
        let operand_type = |index: usize| match (op, op.address_operand()) {
            _ if suffix.is_shape() => {
                let vector = if ty.is_vector() { ty } else { self.register_of(operands) };
                op.types_on_lanes(self.machine, suffix, vector).1[index]
            }
            (Op::intrinsic, _) => self.own(&operands[index]).unwrap_or(word),
            (Op::join_halves, _) => Ty::v128,
            (_, Some(address)) if index == address => pointer,
            (_, Some(address)) if index > address => word,
            (Op::store | Op::atomic_store | Op::store_in, _) => {
                self.own(&operands[0]).or(written).unwrap_or(word)
            }
            (Op::select | Op::brcond | Op::skip | Op::trap_if, _) if index == 0 => {
                self.own(&operands[0]).unwrap_or(word)
            }
            (Op::br | Op::brcond, _) => Ty::none,
            (Op::brind | Op::call | Op::tail_call, _) => pointer,
            (Op::flags_hold, _) => [Ty::flags, Ty::i32][index],
            (Op::fence, _) => word,
            _ if op.takes_symbol() => Ty::none,
            _ if op.is(OpTraits::CONVERTS | OpTraits::COMPARES) => {
                self.common(operands).unwrap_or(word)
            }
            _ => ty,
        };
        let typed = operands.iter().enumerate();
        let operands: Vec<_> =
            typed.map(|(index, expr)| self.typed(expr, Some(operand_type(index)))).collect();
        let suffix = match op {
            Op::fence => Ty::none,
            _ if suffix.is_shape() => suffix,
            _ if op.is(OpTraits::PAIR) => written.unwrap_or(word),
            Op::store | Op::atomic_store | Op::store_in => written.unwrap_or(operands[0].ty),
            _ if op.has_suffix() => written.unwrap_or(ty),
            _ => Ty::none,
        };
        Typed { term: Term::Op(op, suffix), ty, operands }
    }
}
