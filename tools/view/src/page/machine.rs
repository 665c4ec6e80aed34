//! The machine IR pane, and what is known of each instruction, register and block in it.
//!
//! A virtual register is written `v7`, since `%7` is a value of the IR.

use std::collections::BTreeMap;

use dagsmith_codegen::{FunctionView, Style};
use dagsmith_desc::Generic;
use dagsmith_ir::Block;
use dagsmith_mir::tracking::Lineage;
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Origin, Register, Stage};
use rustc_hash::FxHashMap;

use super::html::{Key, Records, attribute, escape, item};
use super::identity::{Sighting, recognise};
use super::ir::Ir;
use super::listing::{Line, Listing, Passes, Section};
use crate::put;

pub(super) struct MachineIr {
    pub passes: Passes,
    /// Every instruction that the function has had, by its number.
    pub insts: Vec<InstInfo>,
    pub registers: BTreeMap<usize, RegisterInfo>,
    pub blocks: BTreeMap<u32, BlockInfo>,
    /// The instructions after the last pass, in order.
    pub latest: Vec<Sighting>,
}

/// A machine instruction, as it was last seen.
pub(super) struct InstInfo {
    pub inst: MachineInst,
    pub text: String,
    /// Its block and its name when it was made.
    pub first_seen: (BlockId, &'static str),
    /// The IR instructions whose work it does.
    pub implements: Vec<Origin>,
    /// The IR values that it defines or moves.
    pub writes: Vec<Origin>,
    /// The IR values in the registers that it reads.
    pub reads: Vec<Origin>,
    pub is_move: bool,
    /// The virtual registers that it defined before allocation.
    pub defines: Vec<usize>,
    /// For a spill, the number of the instruction in its block whose result it stores.
    pub stored: Option<usize>,
    pub assembly: Option<String>,
}

/// A virtual register.
pub(super) struct RegisterInfo {
    /// Its class and type: `GPR.i64`.
    pub class: String,
    pub values: Vec<Origin>,
    /// The number of the instruction that defines it.
    pub definition: usize,
}

/// A machine block, as it was last seen.
pub(super) struct BlockInfo {
    /// The index of the name of its IR block.
    pub ir_block: Option<usize>,
    pub frequency: f32,
    pub loop_depth: u32,
    pub successors: Vec<(BlockId, f32)>,
    pub live_ins: Vec<String>,
}

impl InstInfo {
    /// The IR values that light it.
    pub fn values(&self) -> Vec<Origin> {
        let moved = self.writes.iter().filter(|value| !self.implements.contains(value));
        self.implements.iter().chain(moved).copied().collect()
    }

    /// The attributes of its line, given its key.
    pub fn attributes(&self, key: Key) -> String {
        item(key, Key::values(&self.values())) + &attribute("u", Key::values(&self.reads))
    }

    /// The names of its values, for the end of its line.
    pub fn remark(&self, ir: &Ir) -> String {
        match ir.names(&self.values(), 3) {
            names if names.is_empty() => names,
            names => format!(" <i class=\"values\">{}</i>", escape(&names)),
        }
    }
}

impl MachineIr {
    pub fn new() -> MachineIr {
        MachineIr {
            passes: Passes::new("mir"),
            insts: Vec::new(),
            registers: BTreeMap::new(),
            blocks: BTreeMap::new(),
            latest: Vec::new(),
        }
    }

    /// Adds the machine IR as `pass` has left it. Gives the instructions as they were before.
    pub fn add(
        &mut self,
        view: &FunctionView,
        pass: &str,
        function: &MachineFunction,
        ir: &Ir,
        records: &mut Records,
    ) -> Vec<Sighting> {
        let lineage = Lineage::new(view.machine, view.body, function);
        let printer = view.print(function, Style::Readable);
        let mut sightings = Vec::new();
        let mut infos = Vec::new();
        // Each spill and the instruction whose result it stores, as places in `sightings`.
        let mut spills = Vec::new();
        for &block in &function.layout {
            self.note_block(view, function, block, ir);
            let mut writers = FxHashMap::default();
            for (index, &inst) in function[block].insts.iter().enumerate() {
                let known = lineage.of(block, index);
                let text = with_register_names(&printer.inst(&inst).to_string());
                let writes = ir.known(known.writes.iter().copied());
                let defined = function.operands[&inst].iter().filter_map(|it| it.defined());
                if inst.is(Generic::Spill) {
                    let source = function.operands[&inst][0].reg();
                    let writer = source.and_then(|reg| writers.get(&reg).copied());
                    spills.extend(writer.map(|writer| (sightings.len(), writer)));
                }
                writers.extend(defined.clone().map(|reg| (reg, sightings.len())));
                infos.push(InstInfo {
                    inst,
                    text: text.clone(),
                    first_seen: (block, inst.desc.name),
                    implements: ir.known(known.implements.iter().copied()),
                    writes: writes.clone(),
                    reads: ir.known(known.reads.iter().copied()),
                    is_move: known.is_move,
                    defines: defined.filter_map(Register::virtual_index).collect(),
                    stored: None,
                    assembly: None,
                });
                sightings.push(Sighting {
                    block,
                    inst,
                    ancestor: known.ancestor,
                    text,
                    writes,
                    number: None,
                });
            }
        }
        recognise(&self.latest, &mut sightings);
        for (sighting, info) in sightings.iter_mut().zip(infos) {
            let number = *sighting.number.get_or_insert(self.insts.len());
            if function.stage == Stage::Ssa {
                self.note_registers(function, &lineage, &info.defines, number, ir);
            }
            self.note_inst(number, info);
        }
        for (spill, writer) in spills {
            let number = sightings[spill].number.expect("each has just been numbered");
            self.insts[number].stored = sightings[writer].number;
        }
        let before = std::mem::replace(&mut self.latest, sightings);
        let listing = self.listing(function, ir);
        self.passes.add(pass, listing, records);
        before
    }

    fn note_inst(&mut self, number: usize, mut info: InstInfo) {
        let Some(known) = self.insts.get_mut(number) else { return self.insts.push(info) };
        info.first_seen = known.first_seen;
        info.stored = known.stored;
        if info.defines.is_empty() {
            info.defines = std::mem::take(&mut known.defines);
        }
        *known = info;
    }

    fn note_registers(
        &mut self,
        function: &MachineFunction,
        lineage: &Lineage,
        defined: &[usize],
        definition: usize,
        ir: &Ir,
    ) {
        for &index in defined {
            let declared = function.vregs[index];
            let class = format!("{}.{}", declared.class.name, declared.ty);
            let values = ir.known(lineage.values_in(Register::from_virtual(index)).iter().copied());
            self.registers.insert(index, RegisterInfo { class, values, definition });
        }
    }

    fn note_block(
        &mut self,
        view: &FunctionView,
        function: &MachineFunction,
        id: BlockId,
        ir: &Ir,
    ) {
        let block = &function[id];
        let live_ins = block.live_ins.iter().map(|reg| format!("${}", view.machine.reg(reg).name));
        let info = BlockInfo {
            ir_block: block.ir_block.map(|index| ir.block(Block::from_index(index as usize))),
            frequency: block.frequency,
            loop_depth: block.loop_depth,
            successors: block.successors.iter().map(|edge| (edge.to, edge.probability)).collect(),
            live_ins: live_ins.collect(),
        };
        self.blocks.insert(id.0, info);
    }

    fn listing(&self, function: &MachineFunction, ir: &Ir) -> Listing {
        let mut numbers = self.latest.iter().filter_map(|sighting| sighting.number);
        let section = |&block: &BlockId| {
            let frame = &function.frame;
            let opens = frame.opens_in.iter().any(|&it| it == block).then_some(" opens the frame");
            let closes = frame.closes_in.contains(&block).then_some(" closes the frame");
            let remark: String = opens.into_iter().chain(closes).collect();
            let label = Line {
                key: Key::block(block),
                text: format!("bb{}{remark}", block.0),
                attributes: self.block_attributes(block),
                html: format!("bb{}:{}<i>{remark}</i>", block.0, self.block_remark(block, ir)),
            };
            let own = numbers.by_ref().take(function[block].insts.len());
            let lines = own.map(|number| self.line(number, ir)).collect();
            Section { name: format!("bb{}", block.0), label, lines }
        };
        Listing { sections: function.layout.iter().map(section).collect() }
    }

    fn line(&self, number: usize, ir: &Ir) -> Line {
        let info = &self.insts[number];
        let key = Key::Inst(number);
        let html = format!("  {}{}", self.with_links(&info.text), info.remark(ir));
        Line { key, text: info.text.clone(), attributes: info.attributes(key), html }
    }

    /// An instruction as HTML, in which its virtual registers and blocks are links.
    fn with_links(&self, text: &str) -> String {
        let mut html = String::new();
        let mut done = 0;
        let starts = outside_quotes(text).filter(|&(_, c)| c == ' ').map(|(at, _)| at + 1);
        for start in [0].into_iter().chain(starts) {
            let word = text[start..].split([' ', ',', ':']).next().unwrap_or_default();
            let number = |prefix| word.strip_prefix(prefix)?.parse::<u32>().ok();
            let attributes = if let Some(index) = number("v") {
                let values = self.registers.get(&(index as usize)).map_or(&[][..], |it| &it.values);
                item(Key::Register(index as usize), Key::values(values))
            } else if let Some(index) = number("bb") {
                item(Key::Block(index), [])
            } else {
                continue;
            };
            put!(html, "{}<b{attributes}>{word}</b>", escape(&text[done..start]));
            done = start + word.len();
        }
        html + &escape(&text[done..])
    }

    /// The attributes of a block's label.
    pub fn block_attributes(&self, block: BlockId) -> String {
        item(Key::block(block), self.blocks[&block.0].ir_block.map(Key::IrBlock))
    }

    /// The name of a block's IR block, for the end of its label.
    pub fn block_remark(&self, block: BlockId, ir: &Ir) -> String {
        let remark = |index| format!(" <i class=\"values\">{}</i>", escape(&ir.block_name(index)));
        self.blocks[&block.0].ir_block.map(remark).unwrap_or_default()
    }

    /// `bb3 (%loop)`, as a link.
    pub fn block_link(&self, block: BlockId, ir: &Ir) -> String {
        let name =
            self.blocks[&block.0].ir_block.map(|index| format!(" ({})", ir.block_name(index)));
        Key::block(block).link(&format!("bb{}{}", block.0, name.unwrap_or_default()))
    }

    /// An instruction's assembly, or else its machine IR, as a link.
    pub fn inst_link(&self, number: usize) -> String {
        let info = &self.insts[number];
        Key::Inst(number).link(info.assembly.as_ref().unwrap_or(&info.text))
    }
}

/// The characters of `text` that are not part of a quoted name, with their positions.
pub(super) fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_quoted = false;
    text.char_indices().filter(move |&(_, c)| {
        is_quoted ^= c == '"';
        !is_quoted
    })
}

/// An instruction's text with `v7` for each `%7`.
fn with_register_names(text: &str) -> String {
    let mut renamed = text.to_owned();
    for (at, _) in outside_quotes(text).filter(|&(_, c)| c == '%') {
        renamed.replace_range(at..=at, "v");
    }
    renamed
}
