//! The instructions that have been translated: finding them by address, counting them, and
//! forgetting them when their bytes change.

use std::collections::BTreeMap;
use std::ops::Range;

use dagsmith_desc::Inst;
use dagsmith_desc::control::Exception;
use dagsmith_desc::pipeline::Timing;

use super::micro_op::Action;
use super::{Simulator, Stop};

/// A large memory has a window for each aligned piece of this size in which code runs.
const MAX_WINDOW_BYTES: u64 = 1 << 24;

/// No instruction of any target is longer.
const MAX_INSTRUCTION_BYTES: u64 = 16;

#[derive(Default)]
pub(super) struct Blocks {
    pub translated: Vec<Translated>,
    /// The timing of each, if the pipeline shows.
    pub timings: Vec<Timing>,
    /// The piece of memory in which code is running.
    window: Window,
    other_windows: Vec<Window>,
    /// How often each instruction ran that has since been forgotten, by address and mnemonic.
    earlier_counts: Counts,
}

type Counts = BTreeMap<(u64, &'static str), u64>;

#[derive(Default)]
struct Window {
    start: u64,
    /// For each byte, one more than the index of the translation that starts there.
    indices: Vec<u32>,
}

pub(super) struct Translated {
    inst: &'static Inst,
    pub address: u64,
    pub next: u64,
    /// Its micro-operations.
    pub ops: Range<u32>,
    /// The index of the last instruction of its block.
    pub last: usize,
    /// How often execution came into the block here, and how often it left after this.
    pub entries: u64,
    pub exits: u64,
}

/// How many instructions ran, the most first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// For each mnemonic.
    pub mnemonics: Vec<(String, u64)>,
    /// For each function.
    pub functions: Vec<(String, u64)>,
}

impl Window {
    #[inline]
    fn entry(&self, address: u64) -> Option<u32> {
        self.indices.get(address.wrapping_sub(self.start) as usize).copied()
    }
}

impl Blocks {
    fn counts(&self) -> Counts {
        let mut counts = self.earlier_counts.clone();
        add_counts(&mut counts, &self.translated);
        counts
    }

    /// Whether a translated instruction has a byte in `range`.
    fn overlaps(&self, range: Range<u64>) -> bool {
        let mut starts = range.start.saturating_sub(MAX_INSTRUCTION_BYTES)..range.end;
        starts.any(|address| {
            let mut windows = self.other_windows.iter().chain([&self.window]);
            let entry = windows.find_map(|window| window.entry(address)).unwrap_or(0);
            entry != 0 && self.translated[entry as usize - 1].next > range.start
        })
    }

    fn clear(&mut self) {
        add_counts(&mut self.earlier_counts, &self.translated);
        self.timings.clear();
        for it in self.translated.drain(..) {
            let mut windows = self.other_windows.iter_mut().chain([&mut self.window]);
            if let Some(window) = windows.find(|window| window.entry(it.address).is_some()) {
                window.indices[(it.address - window.start) as usize] = 0;
            }
        }
    }
}

fn add_counts(counts: &mut Counts, translated: &[Translated]) {
    let mut count = 0;
    for it in translated {
        count += it.entries;
        if count > 0 {
            *counts.entry((it.address, it.inst.mnemonic)).or_default() += count;
        }
        count -= it.exits;
    }
}

impl Simulator<'_> {
    /// Where its instructions were spent.
    pub fn profile(&self) -> Profile {
        let mut mnemonics = BTreeMap::new();
        let mut functions = BTreeMap::new();
        for ((address, mnemonic), count) in self.blocks.counts() {
            let function = self.image.names.before(address).map_or("?", |name| name.text.as_str());
            *mnemonics.entry(mnemonic).or_default() += count;
            *functions.entry(function).or_default() += count;
        }
        let sorted = |sums: BTreeMap<&str, u64>| {
            let mut sums: Vec<_> = sums.into_iter().map(|(name, sum)| (name.into(), sum)).collect();
            sums.sort_by_key(|&(_, sum)| std::cmp::Reverse(sum));
            sums
        };
        Profile { mnemonics: sorted(mnemonics), functions: sorted(functions) }
    }

    /// Forgets every translation, if a write to `range` has changed any.
    pub(super) fn note_write(&mut self, range: Range<u64>) {
        if self.blocks.overlaps(range) {
            self.blocks.clear();
            self.program.ops.clear();
            self.program.control.clear();
        }
    }

    /// The index of the translation of the next instruction.
    #[inline]
    pub(super) fn translation(&mut self) -> Result<usize, Stop> {
        match self.blocks.window.entry(self.pc) {
            Some(index @ 1..) => Ok(index as usize - 1),
            _ => self.translate(),
        }
    }

    /// Finds the next instruction in another window, or translates the block that it starts.
    #[cold]
    fn translate(&mut self) -> Result<usize, Stop> {
        let pc = self.pc;
        if self.blocks.window.entry(pc).is_none() {
            self.change_window()?;
        }
        if let Some(index @ 1..) = self.blocks.window.entry(pc) {
            return Ok(index as usize - 1);
        }
        let alignment = (self.machine.target().hooks.function_align)(self.machine);
        if self.exception_number(Exception::MisalignedJump).is_some()
            && !pc.is_multiple_of(alignment.into())
        {
            return Err(Stop::Exception(Exception::MisalignedJump, pc));
        }
        let first = self.blocks.translated.len();
        let mut follower = self.translate_one(pc)?;
        // What is wrong with a later instruction is a fault only once that is reached.
        while let Some(pc) = follower.filter(|&pc| self.blocks.window.entry(pc) == Some(0)) {
            follower = self.translate_one(pc).unwrap_or_default();
        }
        let translated = &mut self.blocks.translated;
        let last = translated.len() - 1;
        for it in &mut translated[first..] {
            it.last = last;
        }
        self.memory.guard(pc..translated[last].next);
        Ok(first)
    }

    fn change_window(&mut self) -> Result<(), Stop> {
        let pc = self.pc;
        let Blocks { window, other_windows, .. } = &mut self.blocks;
        if let Some(other) = other_windows.iter_mut().find(|other| other.entry(pc).is_some()) {
            std::mem::swap(window, other);
            return Ok(());
        }
        let memory =
            self.memory.range_around(pc).ok_or(Stop::Exception(Exception::FetchFault, pc))?;
        let start = memory.start.max(pc & !(MAX_WINDOW_BYTES - 1));
        let last = (memory.end - 1).min(pc | (MAX_WINDOW_BYTES - 1));
        let new = Window { start, indices: vec![0; (last - start) as usize + 1] };
        other_windows.push(std::mem::replace(window, new));
        Ok(())
    }

    /// Adds the instruction at `pc`, and gives the address after it unless it ends its block.
    fn translate_one(&mut self, pc: u64) -> Result<Option<u64>, Stop> {
        let illegal = Stop::Exception(Exception::IllegalInstruction, 0);
        let (decoded, size) = self.machine.decode(self.memory.bytes_from(pc)).ok_or(illegal)?;
        let inst = decoded.inst;
        let next = pc + size as u64;
        let timing = self.machine.pipeline().map(|_| self.machine.timing(inst, &decoded.operands));
        let skipped = inst.skips().then(|| self.machine.decode(self.memory.bytes_from(next)));
        let skipped = skipped.flatten().map_or(size, |(_, size)| size) as u64;
        let ops =
            self.program.translate(self.machine, decoded.lengthened(), pc..next, next + skipped);
        let ops = ops.ok_or(Stop::Opaque)?;
        let ends = self.program.ops[ops.start as usize..]
            .iter()
            .any(|op| matches!(op.action, Action::JumpIf(_) | Action::Trap(_) | Action::Control));
        let Blocks { translated, timings, window, .. } = &mut self.blocks;
        timings.extend(timing);
        let last = translated.len();
        translated.push(Translated { inst, address: pc, next, ops, last, entries: 0, exits: 0 });
        window.indices[(pc - window.start) as usize] = last as u32 + 1;
        Ok((!ends).then_some(next))
    }
}
