//! Lowers the lifted instructions of an [accumulator machine](dagsmith_desc::accumulator).
//!
//! Each becomes the plain steps for both of its bytes. Much of that is idle: the accumulator has the
//! byte already, a high byte is known to be zero, or nothing reads it. [`numbering`] finds the first two
//! kinds within a block, and [`liveness`] the third across the function.
//!
//! ```text
//! ZLDB z0, z1, 0    Load (z1); Store z0.low; Load 0; Store z0.high          lda (z1),y
//! ZADDI z0, z0, 5   Load z0.low; Add 5; Store z0.low; Load z0.high; …       clc; adc #5
//! ZSTB z0, z2, 0    Load z0.low; Store (z2)                                 sta (z2),y
//! ```
//!
//! Jumps, calls and returns stay as they are, for the emitter to expand.

mod liveness;
mod numbering;

use dagsmith_desc::Machine;
use dagsmith_desc::accumulator::{Action, Expansion, Recipes, Source, Step, Writer};

use crate::{InstFlags, MachineFunction, MachineInst, Operand};

/// An instruction of a block, and the steps that are left of it.
struct Lowered {
    inst: MachineInst,
    /// `None` if it stays as it is.
    steps: Option<Vec<Item>>,
    /// Whether a store of its result has been dropped, though the cell does not have that value.
    is_partial: bool,
}

/// A step, and what is known about it.
#[derive(Clone, Copy)]
struct Item {
    step: Step,
    /// What would do as well if nothing read the carry after it.
    without_carry: Option<Simpler>,
}

#[derive(Clone, Copy)]
enum Simpler {
    Nothing,
    Load(u8),
}

impl From<Step> for Item {
    fn from(step: Step) -> Item {
        Item { step, without_carry: None }
    }
}

impl Lowered {
    fn is_volatile(&self) -> bool {
        self.inst.flags.contains(InstFlags::VOLATILE)
    }
}

/// Gives the number of real instructions that it has written. Unless it `optimises`, every pair gets
/// its value, for a debugger to find.
pub fn lower_accumulator(
    machine: &Machine,
    function: &mut MachineFunction,
    optimises: bool,
) -> u32 {
    let Some(recipes) = machine.recipes() else { return 0 };
    let mut blocks: Vec<Vec<Lowered>> = Vec::new();
    blocks.resize_with(function.blocks.len(), Vec::new);
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let insts = std::mem::take(&mut function[block].insts);
        blocks[block.index()] = expand_block(recipes, function, &insts);
    }
    let sweep = |blocks: &mut [Vec<Lowered>], is_last| {
        liveness::remove_dead_steps(
            machine,
            function,
            blocks,
            liveness::Goal { optimises, is_last },
        );
    };
    // What one round removes lets the next see further.
    for _ in 0..if optimises { 2 } else { 0 } {
        sweep(&mut blocks, false);
        for block in &mut blocks {
            numbering::reuse_values(recipes, block);
        }
    }
    sweep(&mut blocks, true);
    let mut written = 0;
    for (index, lowered) in blocks.iter().enumerate().filter(|(_, lowered)| !lowered.is_empty()) {
        let insts = write_block(machine, recipes, function, lowered);
        written += insts.len() as u32;
        function.blocks[index].insts = insts;
    }
    written
}

fn expand_block(
    recipes: &Recipes,
    function: &mut MachineFunction,
    insts: &[MachineInst],
) -> Vec<Lowered> {
    let mut lowered = Vec::with_capacity(insts.len());
    for (position, &inst) in insts.iter().enumerate() {
        let mut expansion = Expansion::of(recipes, inst.desc, &function.operands[&inst]);
        if let Some(Expansion { steps, is_inverted: true, .. }) = &mut expansion {
            // Only the opposite branch exists, so it trades targets with the jump that follows.
            let jump = &mut function.operands[&insts[position + 1]][0];
            if let Some(Step { source: Source::Absolute(target), .. }) = steps.last_mut() {
                std::mem::swap(target, jump);
            }
        }
        let steps = expansion.map(|it| it.steps.into_iter().map(Item::from).collect());
        lowered.push(Lowered { inst, steps, is_partial: false });
    }
    lowered
}

fn write_block(
    machine: &Machine,
    recipes: &Recipes,
    function: &mut MachineFunction,
    lowered: &[Lowered],
) -> Vec<MachineInst> {
    let mut writer = Writer::new(machine, recipes);
    let mut insts: Vec<MachineInst> = Vec::new();
    let pool = &mut function.operands;
    for Lowered { inst: old, steps, is_partial } in lowered {
        let Some(steps) = steps else {
            if !liveness::is_only_a_note(old) {
                writer.forget();
            }
            insts.push(*old);
            continue;
        };
        for (position, Item { step, .. }) in steps.iter().enumerate() {
            writer.write(*step, steps.get(position + 1).map(|next| next.step));
            // A write to a cell is one to its pair, for callers and for debug information.
            let pair = liveness::written_cell(*step)
                .and_then(|cell| machine.target().hooks.accumulator?.pair_at(cell));
            let completes = position + 1 == steps.len() && !is_partial;
            let result = pool[old]
                .first()
                .filter(|first| completes && first.defined().is_some())
                .and_then(Operand::reg);
            let count = writer.code.len();
            for (index, mut real) in writer.code.drain(..).enumerate() {
                let is_last = index + 1 == count;
                let defined = result
                    .or(pair.map(Into::into))
                    .filter(|_| is_last && step.action != Action::IncrementPair);
                real.operands.extend(defined.map(Operand::write));
                let new = MachineInst {
                    flags: old.flags,
                    ..pool.inst(real.inst, &real.operands, old.origin)
                };
                match pool.home(old) {
                    _ if is_last && completes => pool.inherit(&new, old),
                    Some(home) => pool.set_home(&new, home),
                    None => {}
                }
                insts.push(new);
            }
        }
    }
    insts
}
