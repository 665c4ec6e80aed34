//! Refuses a description that is past the framework's limits, or that contradicts itself.

use dagsmith_ir::DataLayout;

use crate::{ByteOrder, Expr, Machine, Op, Reg, ReturnAddress, Target, Ty};

const INTEGERS: [Ty; 4] = [Ty::i8, Ty::i16, Ty::i32, Ty::i64];
const MAX_REGISTERS: usize = u128::BITS as usize;

/// The target's data layout, if dagsmith can serve the target. All later checks count on this one.
pub(super) fn check_limits(target: &Target) -> Result<DataLayout, String> {
    let checked = || {
        check_widths(target)?;
        check_tables(target)?;
        check_frame(target)?;
        check_intrinsics(target)?;
        layout_of(target)
    };
    checked().map_err(|why: String| format!("the description of {}: {why}", target.name))
}

/// The limits that depend on the features.
pub(super) fn check_machine(machine: &Machine) -> Result<(), String> {
    let (name, word) = (machine.target().name, machine.word());
    if !machine.is_legal(word) {
        Err(format!("no register class of {name} holds its word, {word}"))
    } else if machine.pointer().bits() > machine.address().bits() {
        Err(format!("no register class of {name} holds a pointer"))
    } else if !(machine.target().hooks.function_align)(machine).is_power_of_two() {
        Err(format!("`function_align` of {name} is no power of two"))
    } else {
        Ok(())
    }
}

fn pointer(target: &Target) -> Ty {
    super::resolve(target, target.hooks.pointer)
}

fn check_widths(target: &Target) -> Result<(), String> {
    let (word, pointer) = (target.hooks.word, pointer(target));
    for (what, ty) in [("word", word), ("pointer", pointer)] {
        if !INTEGERS.contains(&ty) {
            return Err(format!("its {what} is {ty}, and must have 8, 16, 32 or 64 bits"));
        }
    }
    if pointer.bits() > 2 * word.bits() {
        return Err(format!("its pointer is {pointer}, which is more than two words of {word}"));
    }
    Ok(())
}

fn check_tables(target: &Target) -> Result<(), String> {
    let count = target.registers.len();
    if count > MAX_REGISTERS {
        Err(format!("it has {count} registers, and at most {MAX_REGISTERS} can be declared"))
    } else if target.cpus.is_empty() {
        Err("it has no CPU; list one in `cpus`".into())
    } else if target.abis.is_empty() {
        Err("it has no ABI; list one in `abis`".into())
    } else if target.abis.iter().any(|abi| abi.names.is_empty()) {
        Err("one of its ABIs has no name".into())
    } else if let Some(class) =
        target.classes.iter().find(|class| class.order.iter().any(|reg| reg.index() >= count))
    {
        Err(format!("the class {} has a register that is not in `registers`", class.name))
    } else {
        let mut conventions = target.abis.iter().flat_map(|abi| [abi.c, abi.fast, abi.library]);
        match conventions.find(|it| !it.stack_align.is_power_of_two()) {
            Some(it) => {
                Err(format!("`stack_align` of the convention {} is no power of two", it.name))
            }
            None => Ok(()),
        }
    }
}

/// The stack pointer has no second job. The others are taken only by some functions, and may.
fn check_frame(target: &Target) -> Result<(), String> {
    let frame = target.frame;
    let link = match frame.return_address {
        ReturnAddress::Register(reg) => Some(("return address", reg)),
        ReturnAddress::Pushed => None,
    };
    let others = [("frame pointer", frame.frame_pointer), ("base pointer", frame.base_pointer)];
    let scratch = frame.scratch.iter().map(|&reg| ("scratch register", reg));
    let is_declared = |reg: Reg| reg.index() < target.registers.len();
    if !is_declared(frame.stack_pointer) {
        return Err("its stack pointer is not in `registers`".into());
    }
    for (role, reg) in others.into_iter().chain(link).chain(scratch) {
        if !is_declared(reg) {
            return Err(format!("its {role} is not in `registers`"));
        } else if reg == frame.stack_pointer {
            return Err(format!("its {role} is the stack pointer, and must be another register"));
        }
    }
    Ok(())
}

fn layout_of(target: &Target) -> Result<DataLayout, String> {
    let layout = DataLayout::parse(target.data_layout).map_err(|error| error.to_string())?;
    let (bits, pointer) = (layout.pointer_bits(), pointer(target));
    if layout.is_big_endian() != (target.hooks.byte_order == ByteOrder::Big) {
        Err("its data layout and `byte_order` give different byte orders".into())
    } else if bits != pointer.bits() {
        Err(format!("its data layout has pointers of {bits} bits, but its `pointer` is {pointer}"))
    } else {
        Ok(layout)
    }
}

/// A DAG has only a word of an intrinsic's id, so two that agree in it would select each other.
fn check_intrinsics(target: &Target) -> Result<(), String> {
    let word = target.hooks.word;
    if word == Ty::i64 {
        return Ok(());
    }
    let rows = target
        .instructions()
        .flat_map(|inst| inst.semantics.iter().map(move |stmt| (inst.name, &stmt.value)));
    let patterns = target.patterns().map(|pattern| (pattern.name, &pattern.from));
    let rooted = rows.chain(patterns).filter_map(|(name, root)| match root {
        Expr::Node(Op::intrinsic, _, [Expr::Lit(id), ..]) => Some((name, *id)),
        _ => None,
    });
    let listed = target.extensions.iter().flat_map(|extension| extension.intrinsics);
    let listed = listed.map(|&name| (name, crate::lowering::intrinsic_id(name)));
    let mut all: Vec<_> =
        listed.chain(rooted).map(|(name, id)| (word.wrap(id), id, name)).collect();
    all.sort_unstable();
    match all.windows(2).find(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1) {
        Some([(.., first), (.., second)]) => Err(format!(
            "the intrinsics of `{first}` and `{second}` have one id once that is cut to {word}; \
             rename one of the intrinsics"
        )),
        _ => Ok(()),
    }
}
