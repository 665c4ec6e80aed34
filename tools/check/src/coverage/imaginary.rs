//! Basic instructions that a target could have, made for its own registers.
//!
//! A description is static data, so these are leaked: a few kilobytes, and only for a target that
//! fails the check.

use dagsmith_desc::declare::Row;
use dagsmith_desc::{
    Expr, Extension, Form, ImmKind, Inst, Kind, Machine, Op, OperandDecl, Place, Requires,
    SourceLine, Stmt, Target, Ty,
};

/// An imaginary instruction.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// Its semantics, as a description would write them.
    pub text: &'static str,
    inst: &'static Inst,
}

/// The semantics of each, the preferred ones first. `x`, `y` and `p` are registers.
#[rustfmt::skip]
const SEMANTICS: &[&str] = &[
    "(ret)", "(br label)", "(call symbol)", "(call p)", "(brind p)", "(trap)",
    "rd = any_constant", "rd = (global_address symbol)",
    "rd = (load p)", "(store x p)", "rd = (zextload.i8 p)", "(store.i8 x p)",
    "rd = (add x y)", "rd = (sub x y)", "rd = (and x y)", "rd = (xor x y)", "rd = (or x y)",
    "rd = (shl x y)", "rd = (srl x y)", "rd = (sra x y)",
    "(brcond (setne x y) label)", "(brcond (setult x y) label)", "(brcond (setlt x y) label)",
    "rd = (setult x y)", "rd = (setlt x y)", "rd = (seteq x y)",
    "rd = (zextload.i16 p)", "(store.i16 x p)", "rd = (zextload.i32 p)", "(store.i32 x p)",
];

static ANY_CONSTANT: ImmKind = ImmKind::signed(64);
static SYMBOL: ImmKind = ImmKind::symbol();

/// The imaginary instructions for `machine`; `None` if it has no register for its word.
pub(super) fn candidates(machine: &Machine) -> Option<Vec<Candidate>> {
    let register = Kind::Reg(machine.class_for(machine.word())?);
    let fits = |text: &&&str| {
        [Ty::i8, Ty::i16, Ty::i32].iter().all(|ty| {
            (8 << machine.address_shift()..machine.word().bits()).contains(&ty.bits())
                || !text.contains(&format!(".{ty}"))
        })
    };
    Some(
        SEMANTICS
            .iter()
            .filter(fits)
            .map(|&text| Candidate { text, inst: instruction(text, register) })
            .collect(),
    )
}

/// `target` with `candidates` added.
pub(super) fn extend(target: &Target, candidates: &[Candidate]) -> &'static Target {
    let set: &[&Inst] =
        candidates.iter().map(|candidate| candidate.inst).collect::<Vec<_>>().leak();
    let added = leak(Extension { instructions: vec![set].leak(), ..Extension::EMPTY });
    leak(Target { extensions: [target.extensions, &[added]].concat().leak(), ..*target })
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn instruction(text: &'static str, register: Kind) -> &'static Inst {
    let declare = |name| {
        let kind = match name {
            "any_constant" => Kind::Imm(&ANY_CONSTANT),
            "label" | "symbol" => Kind::Imm(&SYMBOL),
            _ => register,
        };
        OperandDecl { name, kind, place: Place::Free, early_clobber: false }
    };
    let value = text.strip_prefix("rd = ");
    let mut names = Vec::from_iter(value.map(|_| "rd"));
    let tree = tree(
        &mut value.unwrap_or(text).split([' ', '(', ')']).filter(|word| !word.is_empty()),
        &mut names,
    );
    let operands = names.into_iter().map(declare).collect::<Vec<_>>().leak();
    let form = leak(Form {
        name: "Imaginary",
        format: None,
        operands,
        outputs: value.is_some().into(),
        syntax: "",
        clobbers: &[],
    });
    let row = Row {
        name: "IMAGINARY",
        mnemonic: "",
        source: SourceLine { file: file!(), line: line!() },
        form,
        fixed: [&[], &[]],
        means: &[],
        semantics: vec![Stmt { output: value.map(|_| 0), value: tree }].leak(),
        effects: None,
        requires: Requires::NOTHING,
        expand: Some(|_, _| {}),
    };
    leak(row.checked())
}

/// Reads a tree in prefix order, and adds the names of its leaves to `names`.
fn tree(words: &mut dyn Iterator<Item = &'static str>, names: &mut Vec<&'static str>) -> Expr {
    let word = words.next().expect("an operator has all its operands");
    let (name, suffix) = word.split_once('.').unwrap_or((word, "none"));
    match Op::from_name(name).filter(|&op| op != Op::symbol).zip(Ty::from_name(suffix)) {
        Some((op, suffix)) => Expr::Node(
            op,
            suffix,
            (0..op.arity()).map(|_| tree(words, names)).collect::<Vec<_>>().leak(),
        ),
        None => {
            names.push(word);
            Expr::Var(names.len() as u8 - 1)
        }
    }
}
