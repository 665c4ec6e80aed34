//! The cards that need the whole compilation: those of values, instructions, registers and blocks.

use dagsmith_desc::Generic;
use dagsmith_mir::{BlockId, InstFlags, Origin};
use dagsmith_regalloc::MoveCause;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::card::Card;
use super::function::Function;
use super::html::{Key, Records, counted, escape};
use super::ir::ValueInfo;
use super::machine::{BlockInfo, InstInfo};
use super::spills::{Spills, rounded};

/// The function, with the indices that its cards need.
pub(super) struct Explanations<'a> {
    function: &'a Function,
    /// The first DAG of each IR block.
    dags: FxHashMap<usize, usize>,
    /// The DAG of each machine block that starts one.
    block_dags: FxHashMap<BlockId, usize>,
    users: FxHashMap<Origin, Vec<Origin>>,
    /// The machine instructions that each value lights, and those that read it.
    code: FxHashMap<Origin, Vec<usize>>,
    readers: FxHashMap<Origin, Vec<usize>>,
    /// Links to the bars of each value and each virtual register.
    places: FxHashMap<Key, IndexSet<String>>,
}

impl<'a> Explanations<'a> {
    pub fn new(function: &'a Function) -> Self {
        let mut cards = Explanations {
            function,
            dags: function.dags.by_ir_block(),
            block_dags: function
                .dags
                .all
                .iter()
                .enumerate()
                .rev()
                .map(|(index, dag)| (dag.block, index))
                .collect(),
            users: FxHashMap::default(),
            code: FxHashMap::default(),
            readers: FxHashMap::default(),
            places: FxHashMap::default(),
        };
        for (&user, info) in &function.ir.values {
            if function.ir.passes.remover(Key::Value(user)).is_none() {
                for &operand in &info.operands {
                    cards.users.entry(operand).or_default().push(user);
                }
            }
        }
        for number in function.mir.latest.iter().filter_map(|sighting| sighting.number) {
            let info = &function.mir.insts[number];
            for value in info.values() {
                cards.code.entry(value).or_default().push(number);
            }
            for &value in &info.reads {
                cards.readers.entry(value).or_default().push(number);
            }
        }
        for allocation in function.allocation.iter() {
            for bar in &allocation.bars {
                let link = bar.key.link(&allocation.name(allocation.interval(bar).place));
                for key in
                    Key::values(&bar.values).chain(bar.vregs.iter().copied().map(Key::Register))
                {
                    cards.places.entry(key).or_default().insert(link.clone());
                }
            }
        }
        cards
    }

    pub fn add_to(&self, spills: Option<&Spills>, records: &mut Records) {
        let Function { ir, mir, .. } = self.function;
        self.whole().add_to(records);
        for (&value, info) in &ir.values {
            self.value(value, info).add_to(records);
        }
        self.blocks(records);
        self.instructions(spills, records);
        for (&index, register) in &mir.registers {
            let key = Key::Register(index);
            let mut card =
                Card::new(key, "Virtual register", &format!("v{index}: {}", register.class));
            card.follows
                .extend(Key::values(&register.values).chain([Key::Inst(register.definition)]));
            card.dag = self.dag_of_block(mir.insts[register.definition].first_seen.0);
            card.list("Holds", ir.quotes(&register.values));
            if register.values.is_empty() {
                card.say("It holds no IR value, but a constant or a step towards one.");
            }
            card.mention("Defined by", [mir.inst_link(register.definition)]);
            card.mention("Lives in", self.places.get(&key).into_iter().flatten().cloned());
            card.add_to(records);
        }
        let mut card = Card::new(Key::Directives, "Directives", "for the assembler");
        card.say("They name, align and size the function, tell unwinders where its registers are saved, and hold its tables. No IR value has them.");
        card.add_to(records);
    }

    fn whole(&self) -> Card {
        let Function { name, target, ir, mir, dags, .. } = self.function;
        let mut card = Card::new(Key::Function, "Function", &format!("@{name}, for {target}"));
        let is_present = |&(&value, info): &(&Origin, &ValueInfo)| {
            info.block.is_some() && ir.passes.remover(Key::Value(value)).is_none()
        };
        card.mention(
            "It has",
            [
                counted(ir.values.iter().filter(is_present).count(), "IR instruction"),
                counted(dags.all.len(), "DAG"),
                counted(mir.latest.len(), "machine instruction"),
            ],
        );
        card
    }

    fn value(&self, value: Origin, info: &ValueInfo) -> Card {
        let Function { ir, mir, dags, source, .. } = self.function;
        let key = Key::Value(value);
        let kind = if info.block.is_some() { "Instruction" } else { "Argument" };
        let mut card = Card::new(key, kind, &info.first_row());
        let home = self.dags.get(&info.block.unwrap_or(0)).copied();
        let seen_in = dags.of_value.get(&value).into_iter().flatten().copied();
        let is_home = |&dag: &usize| dags.all[dag].ir_block == Some(info.block.unwrap_or(0));
        card.dag = seen_in.clone().find(is_home).or(seen_in.clone().next()).or(home);

        let block = info.block.map(|block| format!("block {}", ir.block_link(block)));
        let line = (info.line > 0).then(|| format!("line {} of the input", info.line));
        card.mention("From", block.into_iter().chain(line).chain(source.links(value)));
        let code = self.code.get(&value).map_or(&[][..], Vec::as_slice);
        card.list("Its code", code.iter().map(|&number| self.code_line(value, number)));
        if code.is_empty() {
            self.explain_no_code(value, &mut card);
        }
        card.mention("Lives in", self.places.get(&key).into_iter().flatten().cloned());
        card.mention(
            "Combines:",
            dags.combines.get(&value).into_iter().flatten().map(|it| escape(it)),
        );
        let users = ir.known(self.users.get(&value).into_iter().flatten().copied());
        card.mention("Used by", ir.links(&users));
        let history = ir.passes.history(key);
        if history.iter().any(|event| event.pass != "input") {
            card.list("History", history.iter().map(|event| event.describe("ir")));
        }
        card.pass = code
            .first()
            .and_then(|&it| mir.passes.history(Key::Inst(it)).first())
            .map(|it| it.pass.clone());
        card
    }

    /// An instruction of `value`, and what else it is for.
    fn code_line(&self, value: Origin, number: usize) -> String {
        let Function { ir, mir, .. } = self.function;
        let info = &mir.insts[number];
        let link = mir.inst_link(number);
        let others: Vec<Origin> =
            info.implements.iter().copied().filter(|&it| it != value).take(4).collect();
        match (info.is_move, &others[..]) {
            (true, _) => format!("{link} moves it"),
            (false, []) => link,
            (false, _) => format!("{link}, shared with {}", ir.links(&others).join(", ")),
        }
    }

    fn explain_no_code(&self, value: Origin, card: &mut Card) {
        let Function { ir, mir, .. } = self.function;
        if let Some(pass) = ir.passes.remover(Key::Value(value)) {
            card.say(&format!("It has no code: {pass} removed it."));
        } else if mir.latest.is_empty() {
            card.say("Compilation stopped before there was any code.");
        } else if let Some(readers) = self.readers.get(&value) {
            card.say("It needs no instruction: it is in the right register already.");
            card.list("Read by", readers.iter().map(|&number| mir.inst_link(number)));
        } else if self.users.contains_key(&value) {
            card.say("No instruction is left that computes or reads it.");
        } else {
            card.say("It has no code, and nothing uses it.");
        }
    }

    fn instructions(&self, spills: Option<&Spills>, records: &mut Records) {
        let Function { ir, mir, dags, allocation, .. } = self.function;
        let entries = spills.map(Spills::links_by_move).unwrap_or_default();
        let moves = allocation.iter().flat_map(|allocation| &allocation.moves);
        let causes: FxHashMap<usize, MoveCause> =
            moves.map(|(each, number)| (*number, each.cause)).collect();
        let mut nodes: FxHashMap<_, _> =
            dags.selected.iter().map(|(alike, nodes)| (alike, nodes.iter())).collect();
        for (number, info) in mir.insts.iter().enumerate() {
            let key = Key::Inst(number);
            let history = mir.passes.history(key);
            let mut card =
                Card::new(key, "Machine instruction", info.assembly.as_ref().unwrap_or(&info.text));
            card.follows.extend(Key::values(&info.values()));
            card.follows.extend(info.defines.iter().copied().map(Key::Register));
            card.reads.clone_from(&info.reads);
            card.pass = history.first().map(|event| event.pass.clone());
            let (block, name) = info.first_seen;
            card.dag = self.dag_of_block(block);
            purpose(info, causes.get(&number).copied()).inspect(|purpose| card.say(purpose));
            card.mention("Why:", entries.get(&number).cloned());
            card.list("Does the work of", ir.quotes(&info.implements));
            let others: Vec<Origin> = info.values().split_off(info.implements.len());
            card.list(if info.is_move { "Moves" } else { "Gives" }, ir.quotes(&others));
            if !info.is_move {
                card.mention("Reads", ir.links(&info.reads));
            }
            let alike = (block, info.inst.origin, name.to_owned());
            if let Some(node) = nodes.get_mut(&alike).and_then(Iterator::next) {
                card.own.push(node.key);
                card.list("Selected", node.rules.iter().cloned());
            }
            card.list("History", history.iter().map(|event| event.describe("mir")));
            card.add_to(records);
        }
    }

    fn dag_of_block(&self, block: BlockId) -> Option<usize> {
        let of_ir_block = || self.dags.get(&self.function.mir.blocks.get(&block.0)?.ir_block?);
        self.block_dags.get(&block).or_else(of_ir_block).copied()
    }

    fn blocks(&self, records: &mut Records) {
        let Function { ir, mir, .. } = self.function;
        let mut parts: FxHashMap<usize, Vec<BlockId>> = FxHashMap::default();
        for (&id, info) in &mir.blocks {
            self.machine_block(BlockId(id), info).add_to(records);
            if let Some(index) = info.ir_block {
                parts.entry(index).or_default().push(BlockId(id));
            }
        }
        for index in 0..ir.block_names.len() {
            let key = Key::IrBlock(index);
            let mut card = Card::new(key, "Block", &ir.block_name(index));
            card.dag = self.dags.get(&index).copied();
            if card.dag.is_none() {
                card.say("It has no DAG: selection did not reach it, or it needs no code.");
            }
            let parts = parts.remove(&index).unwrap_or_default();
            card.follows.extend(parts.iter().copied().map(Key::block));
            let describe = |&block: &BlockId| {
                let link = mir.block_link(block, ir);
                match mir.passes.remover(Key::block(block)) {
                    Some(pass) => format!("{link}, which {pass} removed"),
                    None => format!(
                        "{link}, run {} times a call",
                        rounded(mir.blocks[&block.0].frequency)
                    ),
                }
            };
            card.list("Its machine blocks", parts.iter().map(describe));
            card.list("History", ir.passes.history(key).iter().map(|event| event.describe("ir")));
            card.add_to(records);
        }
    }

    fn machine_block(&self, block: BlockId, info: &BlockInfo) -> Card {
        let Function { ir, mir, .. } = self.function;
        let key = Key::block(block);
        let history = mir.passes.history(key);
        let mut card = Card::new(key, "Machine block", &format!("bb{}", block.0));
        card.follows.extend(info.ir_block.map(Key::IrBlock));
        card.dag = self.dag_of_block(block);
        card.pass = history.first().map(|event| event.pass.clone());
        card.mention("From block", info.ir_block.map(|index| ir.block_link(index)));
        let loops = counted(info.loop_depth as usize, "loop");
        card.say(&format!(
            "It is in {loops}, and runs an estimated {} times a call.",
            rounded(info.frequency)
        ));
        let edge = |&(to, probability): &(BlockId, f32)| {
            format!("{} {:.0}%", mir.block_link(to, ir), 100.0 * probability)
        };
        card.mention("It goes on to", info.successors.iter().map(edge));
        card.mention("Live on entry:", info.live_ins.iter().map(|name| escape(name)));
        card.list("History", history.iter().map(|event| event.describe("mir")));
        card
    }
}

/// What an instruction is for, if the IR does not say.
fn purpose(info: &InstInfo, cause: Option<MoveCause>) -> Option<&'static str> {
    Some(match cause {
        Some(MoveCause::Split) => {
            "The allocator added it, since the value could not keep one register."
        }
        Some(MoveCause::Phi) => {
            "The allocator added it on an edge, to bring a phi's input to where the phi lives."
        }
        Some(MoveCause::Copy) => {
            "It is a copy whose two sides did not get one register, or a constant that is computed in its place."
        }
        None if info.inst.flags.contains(InstFlags::PROLOGUE) => {
            "It is part of the prologue, which opens the frame and saves registers."
        }
        None if info.inst.flags.contains(InstFlags::APART) => {
            "It splits a value, so that the paths that make no call can leave it where it is."
        }
        None if info.inst.is(Generic::Phi) => {
            "It takes the input of the block that control came from. Allocation removes it."
        }
        None if info.inst.is(Generic::Copy) => {
            "It is a copy, which costs nothing if both sides get one register."
        }
        None if info.values().is_empty() => {
            "No IR value asked for it: it keeps up the frame, the calling convention or the order of blocks."
        }
        None => return None,
    })
}
