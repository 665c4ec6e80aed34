//! Finds the registers that a function of this module leaves alone, so that its callers can keep
//! values in them.
//!
//! A caller compiles a small callee itself to see what it writes. Only a callee that calls nothing
//! counts: its code depends on no other function, so every thread finds the same.

use std::sync::OnceLock;

use dagsmith_desc::{Effects, Machine, RegSet, ReturnAddress, Ty};
use dagsmith_ir::{Body, Global, GlobalId, Module};
use dagsmith_mir::{Clobbers, MachineFunction, Operand, Properties, Symbol};

use crate::worker::{Compilation, Task, Worker};

/// A larger callee is likely to write every register that it may.
const MAX_CALLEE_SIZE: usize = 400;
/// The allocator pays for each kind of call in a function.
const MAX_CLOBBER_SETS: usize = 8;

/// For each global, the register units that a call to it may write, once someone has asked.
#[doc(alias("RegUsageInfoCollector", "RegUsageInfoPropagation"))]
pub(crate) struct Callees(Vec<OnceLock<Option<RegSet>>>);

impl Callees {
    pub fn new(module: &Module) -> Callees {
        Callees(vec![OnceLock::new(); module.global_count()])
    }

    /// Narrows what the calls of `function` overwrite, and gives the number of calls that gained.
    pub fn narrow_clobbers(
        &self,
        compilation: &Compilation,
        machine: &Machine,
        function: &mut MachineFunction,
    ) -> u32 {
        let mut narrowed = 0;
        for block in 0..function.blocks.len() {
            for position in 0..function.blocks[block].insts.len() {
                let call = function.blocks[block].insts[position];
                if call.has(Effects::CALL)
                    && !call.has(Effects::RETURN)
                    && function.clobbers.len() < MAX_CLOBBER_SETS
                    && let Some(&Operand::Symbol(callee)) = function.operands[&call].first()
                    && let (&Symbol::Global(id), 0) =
                        (&function.symbols[callee.symbol.index()], callee.offset)
                    && let Some(units) =
                        *self.0[id.index()].get_or_init(|| written_by(compilation, id))
                {
                    for index in 0..function.operands[&call].len() {
                        let Operand::Clobbers(kind) = function.operands[&call][index] else {
                            continue;
                        };
                        let usual = function.clobbers[kind as usize];
                        let is_written = |reg: &_| !(machine.units(*reg) & units).is_empty();
                        let whole = usual.whole.iter().filter(is_written).collect();
                        let narrower = without_upper_halves(machine, usual, whole);
                        function.operands[&call][index] = function.clobber_operand(narrower);
                        narrowed += 1;
                    }
                }
            }
        }
        narrowed
    }
}

/// `usual`, with only the registers of `whole` lost entirely. A callee may zero the upper half of a
/// wide vector register without naming it.
fn without_upper_halves(machine: &Machine, usual: Clobbers, whole: RegSet) -> Clobbers {
    let Some(wide) = machine.class_for(Ty::v256) else { return Clobbers { whole, ..usual } };
    let kept_bits = usual.kept_bits.min(Ty::v128.bits());
    Clobbers { whole, partly: usual.partly | (wide.members - whole), kept_bits }
}

/// The units that a call to `id` may write, if the code of this module is what runs.
fn written_by(compilation: &Compilation, id: GlobalId) -> Option<RegSet> {
    let module = compilation.module;
    let global = compilation.module.global(id);
    let function = global.function().filter(|_| is_exact_definition(global))?;
    let is_patched = module.attrs(function.attrs).strings().any(|it| it.0.starts_with("patchable"));
    let mut body = Body::new();
    module.read_body(id, &mut body).ok()?;
    let calls = |inst| body.call(inst).is_some_and(|call| call.intrinsic(module).is_none());
    if is_patched
        || body.all_insts().count() > MAX_CALLEE_SIZE
        || function.prologue.is_some()
        || body.all_insts().any(calls)
    {
        return None;
    }
    let mut worker = Worker::new(compilation.options);
    worker.buffers.is_trial = true;
    worker.compile(compilation, &[Task { id, listing: None }], &mut (), |_| Ok(())).ok()?;
    units_written(compilation.machines.of(module, id), &worker.units[0].function)
}

/// Whether a call to `global` runs the very code that this module has for it. A definition that the
/// linker or the loader may exchange does the same work at best, and may do it in other registers.
#[doc(alias = "mayBeDerefined")]
fn is_exact_definition(global: &Global) -> bool {
    let section = global.section.as_deref().unwrap_or_default();
    let may_be_discarded = global.comdat.is_some() || section.starts_with(b".gnu.linkonce");
    !global.is_declaration()
        && global.is_dso_local()
        && !global.linkage.is_weak()
        // A local symbol goes with its section, and then nothing is left that may call it.
        && (global.linkage.is_local() || !may_be_discarded)
}

fn units_written(machine: &Machine, function: &MachineFunction) -> Option<RegSet> {
    if !function.inline_asms.is_empty() || function.properties.contains(Properties::NAKED) {
        return None;
    }
    let frame = machine.target().frame;
    // The linker may put a stub on the way, and a far jump takes a scratch register.
    let mut written = RegSet::of(function.convention(machine).stub_clobbers)
        | RegSet::of(machine.scratch_registers());
    // Any callee may count on an empty register stack.
    written |= machine.stacked_registers();
    if let ReturnAddress::Register(link) = frame.return_address {
        written.insert(link);
    }
    for inst in function.layout.iter().flat_map(|&block| &function[block].insts) {
        if inst.has(Effects::CALL) {
            return None;
        }
        written |= RegSet::of(inst.desc.form.clobbers);
        let outputs = function.operands[inst].iter().filter_map(Operand::defined);
        written |= outputs.filter_map(|reg| reg.physical()).collect();
    }
    Some(written.iter().fold(RegSet::EMPTY, |units, reg| units | machine.units(reg)))
}
