//! What is checked, and derived, while a description compiles. A message names the row and the cause.

use crate::isa::{split_column, split_placeholder};
use crate::{
    Alias, Code, Effects, Expr, Field, FixedBits, Form, Format, Inst, Kind, Meaning, Op, OpTraits,
    Operand, OperandDecl, Place, RegClass, Requires, SourceLine, Stmt,
};

/// A `for` loop over a slice, which `const` functions lack.
macro_rules! each {
    ($item:pat in $slice:expr => $body:expr) => {{
        let mut rest: &[_] = $slice;
        while let [$item, tail @ ..] = rest {
            rest = tail;
            $body;
        }
    }};
}

/// What a message is about: the sort of row, and its name.
#[derive(Clone, Copy)]
struct Subject(&'static str, &'static str);

impl Subject {
    /// Stops the build with a message made of `pieces`, unless `holds`.
    const fn require(self, holds: bool, pieces: &[&str]) {
        if holds {
            return;
        }
        let mut text = [0; 1024];
        let mut len = 0;
        each!(part in &[&[self.0, " `", self.1, "`: "], pieces] => each!(piece in part => {
            text.split_at_mut(len).1.split_at_mut(piece.len()).0.copy_from_slice(piece.as_bytes());
            len += piece.len();
        }));
        if let Ok(text) = std::str::from_utf8(text.split_at(len).0) {
            panic!("{}", text);
        }
    }
}

pub(crate) const fn same(a: &str, b: &str) -> bool {
    let mut a = a.as_bytes();
    let mut b = b.as_bytes();
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b) {
        if *x != *y {
            return false;
        }
        a = a_rest;
        b = b_rest;
    }
    a.is_empty() && b.is_empty()
}

/// The place of `{name}` among the placeholders of `syntax`.
const fn position(mut syntax: &str, name: &str) -> Option<u8> {
    let mut index = 0;
    while let Some((_, found, rest)) = split_placeholder(syntax) {
        if same(split_column(found).0, name) {
            return Some(index);
        }
        index = index + 1;
        syntax = rest;
    }
    None
}

/// The number of an alias's operand.
pub const fn placeholder(mnemonic: &'static str, syntax: &str, name: &str) -> u8 {
    let index = position(syntax, name);
    Subject("alias", mnemonic).require(index.is_some(), &["its syntax has no {", name, "}"]);
    index.unwrap()
}

/// `class`, if it is sound.
pub const fn check_class(class: RegClass) -> RegClass {
    let it = Subject("class", class.name);
    let len = class.order.len();
    it.require(class.members.len() == len, &["it lists a register twice"]);
    it.require(
        class.names.is_empty() || class.names.len() == len,
        &["it needs one name for each register"],
    );
    it.require(
        class.numbers.is_empty() || class.numbers.len() == len,
        &["it needs one number for each register"],
    );
    class
}

/// `format`, if its fields cover every bit once.
pub const fn check_format(format: Format) -> Format {
    let it = Subject("format", format.name);
    it.require(
        format.bits >= 1 && format.bytes as usize <= Format::MAX_BYTES,
        &["its length is not from 1 bit to 16 bytes"],
    );
    it.require(
        format.codec.is_none() || format.bits <= 64,
        &["a codec gets a word of at most 64 bits"],
    );
    let mut covered = 0;
    each!(field in format.fields => each!(piece in field.pieces => {
        it.require(piece.0 >= piece.1, &["write the high bit of `", field.name, "` first"]);
        it.require(piece.0 < format.bits, &["the field `", field.name, "` lies past its end"]);
        let mask = u128::MAX >> (127 - (piece.0 - piece.1)) << piece.1;
        it.require(covered & mask == 0, &["the field `", field.name, "` overlaps an earlier one"]);
        covered |= mask;
    }));
    each!(field in format.fields => {
        it.require(!field.pieces.is_empty() || format.codec.is_some(), &["the field `", field.name, "` has no bits"]);
    });
    it.require(covered.count_ones() == format.bits as u32, &["some bits are in no field"]);
    format
}

/// `form`, if its operands, fields and syntax agree.
pub const fn check_form(form: Form) -> Form {
    let it = Subject("form", form.name);
    let mut syntax = form.syntax;
    while let Some((_, placeholder, rest)) = split_placeholder(syntax) {
        let (name, _, column) = split_column(placeholder);
        it.require(
            column.is_empty() || has_column(&form, column),
            &["none of its operands is an arrangement with the column `", column, "`"],
        );
        let mut known = same(name, "@") && !full_address(&form).is_empty();
        each!(operand in form.operands => known |= same(operand.name, name));
        it.require(known, &["its syntax has {", name, "}, which is no operand"]);
        syntax = rest;
    }
    each!(operand in form.operands => check_operand(it, &form, operand));
    each!(output in form.operands.split_at(form.outputs as usize).0 => {
        it.require(matches!(output.kind, Kind::Reg(_)), &["the output `", output.name, "` is no register"]);
    });
    form
}

const fn has_column(form: &Form, column: &str) -> bool {
    each!(operand in form.operands => if let Some(table) = arrangements_of(operand) {
        each!(own in table.columns => if same(own, column) { return true });
    });
    false
}

const fn arrangements_of(operand: &OperandDecl) -> Option<&'static crate::Arrangements> {
    if let Kind::Imm(kind) = operand.kind { kind.arrangements } else { None }
}

/// What `{@}` stands for in the syntax of `form` when no part is left out.
const fn full_address(form: &Form) -> &'static str {
    match form.format {
        Some(Format { codec: Some(crate::codec::Codec { addresses: [.., full], .. }), .. }) => full,
        _ => "",
    }
}

const fn check_operand(it: Subject, form: &Form, operand: &OperandDecl) {
    let name = operand.name;
    match (operand.place, operand.kind) {
        (Place::Field(field), kind) => {
            it.require(
                arrangements_of(operand).is_some()
                    || position(form.syntax, name).is_some()
                    || position(form.syntax, "@").is_some()
                        && position(full_address(form), name).is_some(),
                &["its syntax leaves out {", name, "}"],
            );
            let fits = match kind {
                Kind::Imm(kind) => kind.bits as u32 == field.width() || field.pieces.is_empty(),
                Kind::Reg(class) => field.width() >= 7 || class.order.len() <= 1 << field.width(),
            };
            it.require(
                fits,
                &["the field `", field.name, "` is not as wide as the operand `", name, "`"],
            );
        }
        (Place::Fixed(reg), kind) => {
            let member = matches!(kind, Kind::Reg(class) if class.members.contains(reg));
            it.require(member, &["the register of `", name, "` is not in its class"]);
        }
        (Place::Tied(input), _) => {
            let register =
                input >= form.outputs && matches!(form.operands[input as usize].kind, Kind::Reg(_));
            it.require(register, &["`", name, "` is tied to something that is no input register"]);
        }
        (Place::Free, _) => {}
    }
}

/// `alias`, if it gives its instruction the right operands.
pub const fn check_alias(alias: Alias) -> Alias {
    let it = Subject("alias", alias.mnemonic);
    let used = check_meaning(it, &alias.means);
    let mut syntax = alias.syntax;
    let mut index = 0;
    while let Some((_, name, rest)) = split_placeholder(syntax) {
        it.require(used >> index & 1 != 0, &["it does not use {", name, "}"]);
        syntax = rest;
        index = index + 1;
    }
    alias
}

/// Checks one instruction of the expansion of a pseudo-instruction of `form`.
pub const fn check_expansion(form: &'static str, inst: &Inst, operands: &[&str]) {
    Subject("form", form).require(
        inst.form.operands.len() == operands.len(),
        &["an expansion gives `", inst.name, "` the wrong number of operands"],
    );
}

/// Gives a bit for each variable that `meaning` uses.
const fn check_meaning(it: Subject, meaning: &Meaning) -> u64 {
    let Meaning { inst, operands } = *meaning;
    let counted = operands.len() == inst.form.operands.len();
    it.require(
        counted,
        &["it gives `", inst.name, "` the wrong number of operands; outputs count"],
    );
    let mut used = 0;
    let mut index = 0;
    each!(declared in inst.form.operands => {
        match (operands[index], declared.kind) {
            (Expr::Var(var), _) => used |= 1 << var,
            (Expr::Lit(_), Kind::Imm(_)) | (Expr::Phys(_), Kind::Reg(_)) => {}
            _ => it.require(false, &["it gives `", inst.name, "` the wrong sort of `", declared.name, "`"]),
        }
        index += 1;
    });
    used
}

/// A row of `instructions!` as it is written.
#[allow(missing_docs)]
pub struct Row {
    pub name: &'static str,
    pub mnemonic: &'static str,
    pub source: SourceLine,
    pub form: &'static Form,
    /// The form's fields, and the row's.
    pub fixed: [&'static [(Field, u64)]; 2],
    pub means: &'static [Meaning],
    pub semantics: &'static [Stmt],
    pub effects: Option<Effects>,
    pub requires: Requires,
    pub expand: Option<fn(&mut Code, &[Operand])>,
}

impl Row {
    /// The instruction, if the row is sound.
    pub const fn checked(self) -> Inst {
        let Row { name, mnemonic, source, form, means, semantics, requires, expand, .. } = self;
        let it = Subject("instruction", name);
        let pseudo = form.format.is_none();
        it.require(
            !pseudo || expand.is_some(),
            &["a pseudo-instruction needs an expansion after `=>`"],
        );
        it.require(pseudo || expand.is_none(), &["only a pseudo-instruction has an expansion"]);
        it.require(pseudo || !mnemonic.is_empty(), &["it needs a mnemonic"]);
        each!(meaning in means => {
            let complete = check_meaning(it, meaning).count_ones() as usize == form.operands.len();
            it.require(complete, &["it does not give `", meaning.inst.name, "` all its operands"]);
        });
        let derived = self.derived_effects(it);
        let effects = match (self.effects, means, semantics) {
            (Some(effects), ..) => effects.union(derived),
            (None, [long, ..], _) => long.inst.effects,
            (None, _, []) => Effects::OPAQUE,
            _ => derived,
        };
        let fixed = self.fixed_bits(it);
        Inst {
            name,
            mnemonic,
            source,
            form,
            fixed,
            means,
            semantics,
            effects,
            requires,
            expand,
            generic: None,
        }
    }

    const fn fixed_bits(&self, it: Subject) -> FixedBits {
        let Some(format) = self.form.format else { return FixedBits::NONE };
        let mut fixed = FixedBits::NONE;
        each!(fields in &self.fixed => each!((field, value) in fields => {
            it.require(value.unbounded_shr(field.width()) == 0, &["the value of `", field.name, "` does not fit the field"]);
            it.require(fixed.mask & field.ones() == 0, &["the field `", field.name, "` gets two values"]);
            fixed = FixedBits { mask: fixed.mask | field.ones(), value: fixed.value | field.place(*value) };
        }));
        let mut covered = fixed.mask;
        each!(operand in self.form.operands => if let Place::Field(field) = operand.place {
            it.require(covered & field.ones() == 0, &["the field `", field.name, "` gets two values"]);
            covered |= field.ones();
        });
        each!(field in format.fields => {
            it.require(covered & field.ones() != 0 || field.pieces.is_empty(), &["the field `", field.name, "` gets no value"]);
        });
        fixed
    }

    const fn derived_effects(&self, it: Subject) -> Effects {
        let form = self.form;
        let mut effects = Effects::empty();
        let mut written = 0u64;
        each!(stmt in self.semantics => {
            effects = effects.union(self.effects_of(it, &stmt.value));
            if let Some(output) = stmt.output {
                let name = form.operands[output as usize].name;
                it.require(output < form.outputs, &["it assigns to the input `", name, "`"]);
                it.require(written >> output & 1 == 0, &["it assigns to `", name, "` twice"]);
                written |= 1 << output;
            } else {
                let acts = matches!(stmt.value, Expr::Node(op, ..) if op.is(OpTraits::CHAINED) || matches!(op, Op::entry_token | Op::intrinsic));
                it.require(acts, &["it computes a value and assigns it to no output"]);
                if let Expr::Node(Op::intrinsic, ..) = stmt.value {
                    effects = effects.union(effects_of_operator(Op::fence));
                }
            }
        });
        // A pseudo-instruction may have outputs that only its expansion uses.
        let missing = written.trailing_ones() as usize;
        if missing < form.outputs as usize && form.format.is_some() && !self.semantics.is_empty() {
            it.require(false, &["it does not assign to `", form.operands[missing].name, "`"]);
        }
        effects
    }

    const fn is_paged(&self) -> bool {
        let mut paged = false;
        each!(operand in self.form.operands => paged |= matches!(operand.kind, Kind::Imm(kind) if kind.paged));
        paged
    }

    const fn effects_of(&self, it: Subject, expr: &Expr) -> Effects {
        let (mut effects, operands) = match *expr {
            // With a symbol, a distance in pages leads to the same page from anywhere.
            Expr::Node(Op::pc, ..) if self.is_paged() => return Effects::empty(),
            Expr::Var(var) => {
                let name = self.form.operands[var as usize].name;
                it.require(
                    var >= self.form.outputs,
                    &["it reads the output `", name, "`; tie that to an input"],
                );
                return Effects::empty();
            }
            Expr::Node(op, _, operands) => {
                it.require(
                    op.arity() == operands.len() || matches!(op, Op::intrinsic),
                    &["`", op.name(), "` has the wrong number of operands"],
                );
                (effects_of_operator(op), operands)
            }
            Expr::Address(_, parts) => (Effects::empty(), parts),
            _ => return Effects::empty(),
        };
        each!(operand in operands => effects = effects.union(self.effects_of(it, operand)));
        effects
    }
}

const fn effects_of_operator(op: Op) -> Effects {
    match op {
        Op::br => Effects::JUMP,
        Op::brcond => Effects::BRANCH,
        Op::brind => Effects::INDIRECT,
        Op::call => Effects::CALL,
        Op::tail_call => Effects::CALL.union(Effects::RETURN),
        Op::ret => Effects::RETURN,
        Op::store | Op::store_in => Effects::STORES,
        Op::load_in => Effects::LOADS,
        Op::trap_if => Effects::MAY_TRAP.union(Effects::OPAQUE),
        Op::trap | Op::debug_trap | Op::skip | Op::pc | Op::entry_token => Effects::OPAQUE,
        Op::fence => Effects::OPAQUE.union(Effects::LOADS).union(Effects::STORES),
        _ if op.is(OpTraits::WRITES) => Effects::LOADS.union(Effects::STORES),
        _ if op.is(OpTraits::READS) => Effects::LOADS,
        _ => Effects::empty(),
    }
}
