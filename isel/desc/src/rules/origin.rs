//! What a rule is made from, and what can be told of it before its types are resolved.

use smallvec::{SmallVec, smallvec};

use crate::{AddressMode, Build, Expr, Inst, Machine, Op, Pattern, Requires, SourceLine, Target};

/// What a rule was made from. It identifies the rule, on every machine of the target.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Origin {
    /// A written pattern.
    Pattern(&'static Pattern),
    /// A pattern of an address mode.
    Address(&'static AddressMode, &'static Pattern),
    /// The statement with this index in an instruction's semantics.
    Semantics(&'static Inst, usize),
}

impl PartialEq for Origin {
    fn eq(&self, other: &Origin) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Origin {}

impl std::hash::Hash for Origin {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Origin {
    /// The address of the row that declares it.
    fn identity(self) -> usize {
        match self {
            Origin::Pattern(row) | Origin::Address(_, row) => std::ptr::from_ref(row).addr(),
            Origin::Semantics(inst, at) => std::ptr::from_ref(inst).addr() + at,
        }
    }

    pub(super) fn all(target: &'static Target) -> impl Iterator<Item = Origin> + use<> {
        let statements = |inst: &'static Inst| {
            (0..inst.semantics.len()).map(move |at| Origin::Semantics(inst, at))
        };
        let insts = target.instructions().filter(move |inst| target.selects_by(inst));
        target.patterns().map(Origin::Pattern).chain(insts.flat_map(statements))
    }

    pub(super) fn of_mode(mode: &'static AddressMode) -> impl Iterator<Item = Origin> {
        mode.patterns.iter().map(move |pattern| Origin::Address(mode, pattern))
    }

    /// The name of the pattern, after that of its address mode, or of the instruction.
    pub fn name(self) -> String {
        match self {
            Origin::Pattern(pattern) => pattern.name.into(),
            Origin::Address(mode, pattern) => format!("{}.{}", mode.name, pattern.name),
            Origin::Semantics(inst, 0) => inst.name.into(),
            Origin::Semantics(inst, at) => format!("{}.{at}", inst.name),
        }
    }

    /// Where it is written.
    pub fn source(self) -> SourceLine {
        match self {
            Origin::Pattern(pattern) | Origin::Address(_, pattern) => pattern.source,
            Origin::Semantics(inst, _) => inst.source,
        }
    }

    pub(super) fn pattern(self) -> Option<&'static Pattern> {
        match self {
            Origin::Pattern(pattern) | Origin::Address(_, pattern) => Some(pattern),
            Origin::Semantics(..) => None,
        }
    }

    pub(super) fn from(self) -> &'static Expr {
        match self {
            Origin::Pattern(pattern) | Origin::Address(_, pattern) => &pattern.from,
            Origin::Semantics(inst, at) => &inst.semantics[at].value,
        }
    }

    /// Calls `visit` with each instruction of the result.
    pub fn for_each_inst(self, visit: &mut dyn FnMut(&'static Inst)) {
        fn walk(results: &[Build], visit: &mut dyn FnMut(&'static Inst)) {
            for result in results {
                if let Build::Inst(inst, ..) = result {
                    visit(inst);
                }
                if let Build::Inst(_, _, below) | Build::Node(_, _, below) = result {
                    walk(below, visit);
                }
            }
        }
        match self {
            Origin::Pattern(pattern) | Origin::Address(_, pattern) => walk(pattern.to, visit),
            Origin::Semantics(inst, _) => visit(inst),
        }
    }

    /// The features that it needs, with those of its instructions.
    pub fn requires(self) -> Requires {
        let mut requires = self.pattern().map_or(Requires::NOTHING, |pattern| pattern.requires);
        self.for_each_inst(&mut |inst| {
            requires.all |= inst.requires.all;
            requires.none |= inst.requires.none;
        });
        requires
    }

    /// Whether it is for a word as wide as `machine`'s.
    pub fn suits(self, machine: &Machine) -> bool {
        let requires = self.requires();
        let wide = machine.has(crate::Features::WORD64);
        !(if wide { requires.none } else { requires.all }).contains(crate::Features::WORD64)
    }

    /// Whether `machine` has its features and its instructions.
    pub fn is_available(self, machine: &Machine) -> bool {
        let mut available =
            self.pattern().is_none_or(|pattern| pattern.requires.met_by(machine.features()));
        self.for_each_inst(&mut |inst| available &= machine.may_select(inst));
        available
    }

    /// The [id](crate::lowering::intrinsic_id) of the intrinsic at the root of what it matches.
    pub(super) fn intrinsic(self) -> Option<i64> {
        let Expr::Node(Op::intrinsic, _, [Expr::Lit(id), ..]) = self.from() else { return None };
        Some(*id)
    }

    /// Whether the root of what it matches works on lanes.
    pub(super) fn has_shape(self) -> bool {
        matches!(self.from(), Expr::Node(_, suffix, _) if suffix.is_shape())
    }

    /// Every operator that may be at the root of what it matches.
    pub(super) fn roots(self) -> SmallVec<[Op; 2]> {
        let mut roots: SmallVec<[Op; 2]> = match *self.from() {
            Expr::Node(op, _, [Expr::Node(Op::load, ..)]) if extending_load(op).is_some() => {
                extending_load(op).into_iter().collect()
            }
            Expr::Node(op, _, operands) => {
                let leaf = matches!(operands, [Expr::Var(_) | Expr::Lit(_)]);
                let constant = match op {
                    Op::bitcast if leaf => Some(Op::float_constant),
                    Op::sext | Op::zext if leaf => Some(Op::constant),
                    _ => None,
                };
                let whole = matches!(op, Op::sextload | Op::zextload).then_some(Op::load);
                [Some(op), op.swapped(), constant, whole, at_full_width(op)]
                    .into_iter()
                    .flatten()
                    .collect()
            }
            Expr::Address(mode, _) => Origin::of_mode(mode).flat_map(Origin::roots).collect(),
            _ => smallvec![Op::constant],
        };
        roots.sort_unstable();
        roots.dedup();
        roots
    }
}

/// What a conversion that handles 32 bits of a wider integer is called when the integer has no more.
pub(super) fn at_full_width(op: Op) -> Option<Op> {
    match op {
        Op::float_bits | Op::float_from_bits => Some(Op::bitcast),
        Op::fptosi32 => Some(Op::fptosi),
        Op::fptoui32 => Some(Op::fptoui),
        Op::si32tofp => Some(Op::sitofp),
        Op::ui32tofp => Some(Op::uitofp),
        _ => None,
    }
}

pub(super) fn extending_load(extension: Op) -> Option<Op> {
    match extension {
        Op::sext => Some(Op::sextload),
        Op::zext => Some(Op::zextload),
        Op::anyext => Some(Op::extload),
        _ => None,
    }
}
