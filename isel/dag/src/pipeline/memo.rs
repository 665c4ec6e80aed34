//! Remembers the code of DAGs that come again, as nearly half do in a large program: inlining and
//! macros copy whole blocks, and many others only load, test and branch.
//!
//! A remembered DAG gets exactly the code that the phases would give it, so the output does not
//! depend on what a thread has seen. A phase that reads more of a function than a [`Key`] has must
//! add that to the key.

mod key;
mod sightings;

use std::ops::Range;

use dagsmith_mir::{
    BlockId, MachineFunction, MachineInst, OperandPool, Origin, Register, VirtualReg,
};
use rustc_hash::FxHashMap;

pub(super) use self::key::Names;
use self::key::{Key, Kind, renumber};
use self::sightings::Sightings;
pub(super) use self::sightings::fingerprint;
use crate::Dag;
use crate::known::{Analysis, Known};

/// Past this many words, operands or registers, a few megabytes in all, it starts afresh.
const MOST_WORDS: usize = 1 << 18;

/// How many entries may have one fingerprint.
const MOST_ALIKE: usize = 8;

/// A DAG that the memo has the key of.
#[derive(Clone, Copy)]
pub(super) struct EntryId(u32);

/// What the memo knows of a DAG.
pub(super) enum Found {
    /// It can have no entry.
    Nothing,
    /// It has none yet, and [`Memo::admit`] may give it one.
    Room,
    Entry(EntryId),
}

#[derive(Default)]
pub(super) struct Memo {
    /// That of the DAG which was looked for last.
    key: Key,
    sightings: Sightings,
    /// For a fingerprint, the last entry that has it.
    latest: FxHashMap<u32, EntryId>,
    entries: Vec<Entry>,
    words: Vec<u64>,
    /// What is known about registers after their DAGs, by their numbers in the keys.
    known: Vec<(u32, Known)>,
    registers: Vec<VirtualReg>,
    insts: Vec<MachineInst>,
    operands: OperandPool,
    /// The registers of the DAG that is being selected, as they were before.
    before: Vec<VirtualReg>,
}

struct Entry {
    /// The one before it with the same fingerprint.
    earlier: Option<EntryId>,
    words: Range<u32>,
    known: Range<u32>,
    code: Option<Code>,
}

/// Selection narrows the classes of registers, so code holds only for the classes that it found.
struct Code {
    /// The registers in the key as they were before, the same afterwards, and then the new ones.
    registers: Range<u32>,
    insts: Range<u32>,
    operands: Range<u32>,
}

/// Where the code of a DAG starts in its function.
#[derive(Clone, Copy)]
pub(super) struct Start {
    block: BlockId,
    inst: usize,
    operand: usize,
    register: usize,
}

#[inline]
fn part<'t, T>(table: &'t [T], range: &Range<u32>) -> &'t [T] {
    &table[range.start as usize..range.end as usize]
}

#[inline]
fn append<T>(table: &mut Vec<T>, more: impl IntoIterator<Item = T>) -> Range<u32> {
    let start = table.len() as u32;
    table.extend(more);
    start..table.len() as u32
}

impl Memo {
    /// Forgets everything if it has grown too large. No [`EntryId`] lasts through this.
    pub fn trim(&mut self) {
        if self.words.len().max(self.operands.count()).max(self.registers.len()) > MOST_WORDS {
            self.latest.clear();
            self.entries.clear();
            self.words.clear();
            self.known.clear();
            self.registers.clear();
            self.insts.clear();
            self.operands.clear();
        }
    }

    /// Whether a DAG with this fingerprint may have come before. Both tables often miss the cache,
    /// so this is asked for many DAGs in a row, whose misses then overlap.
    #[inline]
    pub fn is_repeat(&mut self, print: u32) -> bool {
        self.latest.contains_key(&print) | self.sightings.note(print)
    }

    /// Looks for `dag`, as it was built. For an entry, notes in `analysis` the bits that it exports.
    pub fn find(
        &mut self,
        setting: u64,
        (dag, print): (&Dag, u32),
        function: &MachineFunction,
        analysis: &mut Analysis,
        names: &mut Names,
    ) -> Found {
        if !self.key.describe(setting, dag, function, analysis, names) {
            return Found::Nothing;
        }
        let earlier = |id: &EntryId| self.entries[id.0 as usize].earlier;
        let mut alike = std::iter::successors(self.latest.get(&print).copied(), earlier);
        let is_same =
            |id: &EntryId| part(&self.words, &self.entries[id.0 as usize].words) == self.key.words;
        let Some(id) = alike.clone().find(is_same) else {
            return if alike.nth(MOST_ALIKE - 1).is_none() { Found::Room } else { Found::Nothing };
        };
        let entry = &self.entries[id.0 as usize];
        for &(number, known) in part(&self.known, &entry.known) {
            let index = names.of(Kind::Register).0[number as usize];
            analysis.set_register(Register::from_virtual(index as usize), known);
        }
        Found::Entry(id)
    }

    /// Makes an entry of the DAG that was looked for last, which has been simplified since.
    pub fn admit(&mut self, print: u32, analysis: &Analysis, names: &Names) -> EntryId {
        let registers = names.of(Kind::Register).0.iter().zip(0..);
        let known = registers
            .map(|(&index, number)| {
                (number, analysis.register(Register::from_virtual(index as usize)))
            })
            .filter(|&(_, known)| known != Known::NOTHING);
        let known = append(&mut self.known, known);
        let words = append(&mut self.words, self.key.words.iter().copied());
        let id = EntryId(self.entries.len() as u32);
        self.entries.push(Entry {
            earlier: self.latest.insert(print, id),
            words,
            known,
            code: None,
        });
        id
    }

    /// Appends the code of an entry to `block`, and returns whether there was any that holds.
    pub fn replay(
        &mut self,
        id: EntryId,
        names: &Names,
        function: &mut MachineFunction,
        block: BlockId,
    ) -> bool {
        let Some(code) = &self.entries[id.0 as usize].code else { return false };
        let named = &names.of(Kind::Register).0;
        let (before, rest) = part(&self.registers, &code.registers).split_at(named.len());
        let (after, new) = rest.split_at(named.len());
        if named.iter().zip(before).any(|(&index, was)| function.vregs[index as usize] != *was) {
            return false;
        }
        named.iter().zip(after).for_each(|(&index, &is)| function.vregs[index as usize] = is);
        let shift = (function.vregs.len() - named.len()) as u32;
        function.vregs.extend_from_slice(new);
        let own =
            |kind, number: u32| *names.of(kind).0.get(number as usize).unwrap_or(&(number + shift));
        let placed =
            |inst: &MachineInst| with_origin(*inst, names.origins.0[inst.origin.0 as usize]);
        let operands = function.operands.import(
            (&self.operands, code.operands.start as usize..code.operands.end as usize),
            part(&self.insts, &code.insts).iter().map(placed),
            &mut function.blocks[block.index()].insts,
        );
        operands.iter_mut().for_each(|operand| renumber(operand, own));
        true
    }

    /// Notes the state of `function` before the code of a DAG is appended to `block`.
    pub fn start(&mut self, names: &Names, function: &MachineFunction, block: BlockId) -> Start {
        self.before.clear();
        let named = names.of(Kind::Register).0.iter();
        self.before.extend(named.map(|&index| function.vregs[index as usize]));
        Start {
            block,
            inst: function[block].insts.len(),
            operand: function.operands.count(),
            register: function.vregs.len(),
        }
    }

    /// Keeps what was appended since `start`, all of it in one block, as the code of an entry.
    pub fn record(&mut self, id: EntryId, names: &Names, function: &MachineFunction, start: Start) {
        let named = &names.of(Kind::Register).0;
        let after = named.iter().map(|&index| function.vregs[index as usize]);
        let new = function.vregs[start.register..].iter().copied();
        let registers = append(&mut self.registers, self.before.drain(..).chain(after).chain(new));
        const OWN: &str = "code names only what its DAG does";
        let number = |kind, id: u32| match id.checked_sub(start.register as u32) {
            Some(new) if kind == Kind::Register => named.len() as u32 + new,
            _ => names.of(kind).find(id).expect(OWN),
        };
        let placed =
            |inst: &MachineInst| with_origin(*inst, names.origins.find(inst.origin.0).expect(OWN));
        let first = [self.insts.len(), self.operands.count()].map(|count| count as u32);
        let operands = self.operands.import(
            (&function.operands, start.operand..function.operands.count()),
            function[start.block].insts[start.inst..].iter().map(placed),
            &mut self.insts,
        );
        operands.iter_mut().for_each(|operand| renumber(operand, number));
        let (insts, operands) =
            (first[0]..self.insts.len() as u32, first[1]..self.operands.count() as u32);
        self.entries[id.0 as usize].code = Some(Code { registers, insts, operands });
    }
}

#[inline]
fn with_origin(mut inst: MachineInst, origin: u32) -> MachineInst {
    inst.origin = Origin(origin);
    inst
}

#[cfg(test)]
mod tests {
    use dagsmith_desc::Machine;
    use dagsmith_ir::{Body, Module};
    use dagsmith_mir::Operand;

    use super::*;
    use crate::{Input, Options, Selector};

    #[test]
    fn the_third_of_its_kind_gets_the_code_of_the_second() {
        let text = "define i16 @f(i16 %x) { %y = add i16 %x, 5  ret i16 %y }";
        let (module, mut body) = (Module::read(text).unwrap(), Body::new());
        module.read_body(module.find("f").unwrap(), &mut body).unwrap();
        let [first, other] =
            [(); 2].map(|()| Machine::new(&dagsmith_tiny16::TINY16, Default::default()).unwrap());
        let numbers = |selector: &mut Selector, machine| -> Vec<i64> {
            let mut function = MachineFunction::default();
            let input =
                Input { module: &module, body: &body, machine, options: &Options::default() };
            selector.select(input, &mut function, None).unwrap();
            function.operands.all_mut().iter().filter_map(Operand::imm).collect()
        };
        let mut selector = Selector::default();
        for entries in [0, 1, 1] {
            assert_eq!(numbers(&mut selector, &first), [5]);
            assert_eq!(selector.phases.memo.entries.len(), entries);
        }
        let remembered = selector.phases.memo.operands.all_mut().iter_mut();
        remembered.filter(|it| it.imm().is_some()).for_each(|it| *it = Operand::Imm(6));
        assert_eq!(numbers(&mut selector, &first), [6]);
        assert_eq!(numbers(&mut selector, &other), [5]);
    }
}
