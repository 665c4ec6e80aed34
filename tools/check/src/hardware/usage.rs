//! What an instruction reads and does, as far as a test must prepare for it.

use dagsmith_desc::{
    Effects, Inst, Kind, Machine, Op, OpTraits, Reg, ReturnAddress, Term, Ty, Typed,
};

/// Where an input comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// An operand, by its index in the long form.
    Operand(usize),
    /// A register that the semantics name or imply.
    Register(Reg),
    /// What the instruction loads.
    Memory,
}

pub(super) struct Usage {
    pub inst: &'static Inst,
    /// The instruction that it is a short form of, or itself.
    pub long: &'static Inst,
    /// The registers that it reads and that are no operands.
    pub implicit: Vec<(Reg, Ty)>,
    /// The type of its first access to memory.
    pub access: Option<Ty>,
    pub loads: bool,
    /// What the address of that access is computed from.
    pub address: Vec<Source>,
    pub jumps: bool,
    /// What the target of the jump is computed from.
    pub target: Vec<Source>,
    /// The type of a vector's lanes.
    pub lane: Option<Ty>,
    ops: Vec<Op>,
    /// Whether it tests bits of the flags that most instructions leave undefined, such as parity.
    tests_other_flags: bool,
    /// The bits of the widest value in its semantics.
    widest: u32,
}

impl Usage {
    /// Fails with the reason for which `inst` cannot be tested.
    pub fn of(machine: &Machine, inst: &'static Inst) -> Result<Usage, &'static str> {
        let long = inst.means.first().map_or(inst, |meaning| meaning.inst);
        let mut usage = Usage {
            inst,
            long,
            implicit: Vec::new(),
            access: None,
            loads: false,
            address: Vec::new(),
            jumps: false,
            target: Vec::new(),
            lane: None,
            ops: Vec::new(),
            tests_other_flags: false,
            widest: 0,
        };
        for tree in Typed::semantics(machine, long) {
            usage.visit(machine, &tree);
        }
        if !long.is_simulated() {
            Err("it declares no semantics")
        } else if !inst.is_decodable() {
            Err("it is another instruction with a mark for the linker")
        } else if usage.has(&[Op::trap, Op::debug_trap]) {
            Err("it traps")
        } else if usage.ops == [Op::entry_token] {
            Err("it has no effect that a test can see")
        } else if long.effects.contains(Effects::MAY_TRAP) {
            Err("it may trap, and its semantics do not say when")
        } else if long.effects.contains(Effects::OPAQUE) && !usage.has(&[Op::pc, Op::fence]) {
            Err("it is declared to do more than its semantics say")
        } else if usage.tests_other_flags {
            Err("it tests a flag that the semantics of arithmetic leave out")
        } else if usage.widest > u128::BITS {
            Err("it has a value of over 128 bits, which a trace cannot show")
        } else {
            Ok(usage)
        }
    }

    fn visit(&mut self, machine: &Machine, tree: &Typed) {
        for operand in &tree.operands {
            self.visit(machine, operand);
        }
        self.widest = self.widest.max(tree.ty.bits());
        match tree.term {
            Term::Phys(reg) => self.implicit.push((reg, tree.ty)),
            Term::Op(op, suffix) => {
                self.ops.push(op);
                self.tests_other_flags |=
                    op == Op::flags_hold && matches!(tree.operands[0].term, Term::Op(Op::srl, _));
                if suffix.is_shape() {
                    self.lane.get_or_insert(suffix.lane());
                }
                if let (Some(at), None) = (op.address_operand(), self.access) {
                    self.access = Some(suffix);
                    self.loads = !matches!(op, Op::store | Op::atomic_store);
                    self.address = sources(&tree.operands[at]);
                }
                if matches!(op, Op::br | Op::brcond | Op::brind | Op::call | Op::tail_call) {
                    self.jumps = true;
                    self.target = tree.operands.last().map(sources).unwrap_or_default();
                }
                if matches!(op, Op::call | Op::ret) {
                    self.visit_return_address(machine, op == Op::ret);
                }
            }
            _ => {}
        }
    }

    fn visit_return_address(&mut self, machine: &Machine, returns: bool) {
        let frame = machine.target().frame;
        self.jumps = true;
        match frame.return_address {
            ReturnAddress::Register(link) if returns => {
                self.implicit.push((link, machine.word()));
                self.target = vec![Source::Register(link)];
            }
            ReturnAddress::Register(_) => {}
            ReturnAddress::Pushed => {
                self.implicit.push((frame.stack_pointer, machine.word()));
                if self.access.is_none() {
                    self.access = Some(machine.address());
                    self.loads = returns;
                    self.address = vec![Source::Register(frame.stack_pointer)];
                }
                if returns {
                    self.target = vec![Source::Memory];
                }
            }
        }
    }

    /// Whether its semantics have any of `ops`.
    pub fn has(&self, ops: &[Op]) -> bool {
        self.ops.iter().any(|op| ops.contains(op))
    }

    /// Whether it only loads or stores, and so needs no alignment on a CPU that is lax about it.
    pub fn is_plain_access(&self) -> bool {
        self.long.accessed().is_some() && !self.has(&[Op::atomic_load, Op::atomic_store])
    }

    /// Whether it gives all the flags values from registers and numbers alone.
    pub fn sets_flags(&self) -> bool {
        self.has(&[Op::sub_flags, Op::add_flags, Op::usub_flags, Op::logic_flags])
            && self.has_flags(true)
            && !self.has_flags(false)
            && self.access.is_none()
            && !self.jumps
    }

    /// Whether it shows the flags in a register or by a branch, and leaves them as they are.
    pub fn shows_flags(&self) -> bool {
        self.has_flags(false)
            && !self.has_flags(true)
            && self.long.form.clobbers.is_empty()
            && self.access.is_none()
    }

    fn has_flags(&self, as_output: bool) -> bool {
        let form = self.long.form;
        let (outputs, inputs) = form.operands.split_at(form.outputs.into());
        let operands = if as_output { outputs } else { inputs };
        operands.iter().any(|it| matches!(it.kind, Kind::Reg(class) if class.types[0] == Ty::flags))
    }
}

fn sources(tree: &Typed) -> Vec<Source> {
    match tree.term {
        Term::Var(index) => vec![Source::Operand(index.into())],
        Term::Phys(reg) => vec![Source::Register(reg)],
        Term::Op(op, _) if op.is(OpTraits::READS) => vec![Source::Memory],
        _ => tree.operands.iter().flat_map(sources).collect(),
    }
}
