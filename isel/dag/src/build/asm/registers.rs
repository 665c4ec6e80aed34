//! Chooses the registers for an operand of inline assembly, and divides its value among them.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::lowering::Constraint;
use dagsmith_desc::{Reg, RegClass, Ty};
use dagsmith_mir::Register;

use super::Outcome;
use super::constraints::Item;
use crate::build::DagBuilder;
use crate::build::values::Nodes;
use crate::graph::Value;

/// Registers of one class that hold one value, lowest part first.
#[derive(Clone)]
pub(super) struct Group {
    pub registers: Vec<Register>,
    pub class: &'static RegClass,
    /// The type of each register, and of the value.
    pub held: Ty,
    pub ty: Ty,
}

/// Registers for a `ty`, by the constraint's choice that suits it best.
pub(super) fn choose_registers(builder: &mut DagBuilder, item: &Item, ty: Ty) -> Outcome<Group> {
    let machine = builder.machine;
    let mut candidates = Vec::<(&'static RegClass, Option<Reg>)>::new();
    for choice in &item.choices {
        match *choice {
            Constraint::Class(class) => candidates.push((class, None)),
            Constraint::Pair(pair) if ty.bits() == 2 * machine.word().bits() => {
                let class = machine.class_for(machine.word()).expect("a word has a class");
                let registers = pair.map(Register::from).into();
                return Ok(Group { registers, class, held: machine.word(), ty });
            }
            Constraint::Register(reg) | Constraint::Pair([reg, _]) => {
                // A value that is too wide for the register takes the pair that starts there.
                let all = (0..).map(Reg).take(machine.target().registers.len());
                let pairs = all.filter(|&pair| machine.reg(pair).parts.first() == Some(&reg));
                for reg in [reg].into_iter().chain(pairs) {
                    let classes =
                        machine.target().classes.iter().filter(|class| class.members.contains(reg));
                    candidates.extend(classes.map(|&class| (class, Some(reg))));
                }
            }
            _ => {}
        }
    }
    let usable =
        candidates.into_iter().filter(|(class, _)| class.requires.met_by(machine.features()));
    let typed = usable.flat_map(|(class, reg)| {
        class.types.iter().map(move |&held| (class, reg, machine.resolve(held)))
    });
    let count = |held: Ty| ty.bits().div_ceil(held.bits().max(1));
    let max_bits = machine.target().object.word_letters.len() as u32 * machine.word().bits();
    let fitting = typed.filter(|&(_, reg, held)| {
        let is_named = count(held) == 2 || ty.bits() <= max_bits;
        count(held) == 1 || held.is_int() && reg.is_none() && is_named
    });
    let Some((class, reg, held)) = fitting.min_by_key(|&(class, _, held)| {
        // A class has the names of its first type.
        (held != ty, count(held), held.bits(), machine.resolve(class.types[0]) != held)
    }) else {
        return Err(format!(
            "the constraint `{}` of inline assembly cannot take this {ty}",
            item.text
        ));
    };
    let fresh = |_| reg.map_or_else(|| builder.cx.function.new_vreg(class, held), Register::from);
    let registers = (0..count(held)).map(fresh).collect();
    Ok(Group {
        registers,
        class: (machine.target().hooks.lowering.narrow_class)(class, ty),
        held,
        ty,
    })
}

/// What each register of `group` holds of `value`.
pub(super) fn spread(builder: &mut DagBuilder, value: Value, group: &Group) -> Nodes {
    let ty = builder.dag.ty(value);
    let count = group.registers.len();
    if ty == group.held && count == 1 {
        return Nodes::from_elem(value, 1);
    }
    let bits = builder.dag.bitcast(value, ty.as_int());
    let extend = if ty == Ty::i32 { Extend::Sign } else { Extend::Zero };
    let wide = builder.dag.resize(bits, Ty::int(group.held.bits() * count as u32), extend);
    let register = |index| {
        let held = group.held.as_int();
        let bits = if count == 1 { wide } else { builder.dag.extract_part(held, wide, index) };
        builder.dag.bitcast(bits, group.held)
    };
    (0..count as u32).map(register).collect()
}
