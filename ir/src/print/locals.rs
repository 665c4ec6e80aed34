//! The names that values and blocks are printed with. A body's own names need not be unique or
//! present, but those of the text must be.

use rustc_hash::FxHashSet;

use super::{Local, Printer, put};
use crate::{Block, BlockAddress, Body, Name, Type, Value, ValueKind};

/// A block whose address is taken is named for its label, which is all that other functions know.
pub(super) fn label_name(address: BlockAddress) -> String {
    format!("address.{}", address.label)
}

#[derive(Clone)]
enum Printed {
    /// Something that is in no block.
    Missing,
    Number(u32),
    Text(Vec<u8>),
}

pub(super) struct Locals<'a> {
    pub body: &'a Body,
    values: Vec<Printed>,
    blocks: Vec<Printed>,
}

/// Hands out names, each once.
#[derive(Default)]
struct Namer {
    taken: FxHashSet<Vec<u8>>,
    keeps_numbers: bool,
    next_number: u32,
    suffix: u32,
}

impl Namer {
    fn unique(&mut self, wish: Name<'_>) -> Printed {
        if let Name::Number(number) = wish
            && self.keeps_numbers
        {
            return Printed::Number(number);
        }
        let Name::Text(text) = wish else {
            self.next_number += 1;
            return Printed::Number(self.next_number - 1);
        };
        let mut name = text.to_vec();
        while !self.taken.insert(name.clone()) {
            self.suffix += 1;
            name = [text, format!(".{}", self.suffix).as_bytes()].concat();
        }
        Printed::Text(name)
    }
}

impl<'a> Locals<'a> {
    /// With `as_input`, numbers and the names of blocks stay as the body has them.
    pub fn new(body: &'a Body, as_input: bool) -> Self {
        let mut values = vec![Printed::Missing; body.value_count()];
        let mut blocks = vec![Printed::Missing; body.block_count()];
        let mut namer = Namer { keeps_numbers: as_input, ..Namer::default() };
        for &(address, block) in body.address_taken().iter().filter(|_| !as_input) {
            blocks[block.index()] = namer.unique(Name::Text(label_name(address).as_bytes()));
        }
        for arg in body.args() {
            values[arg.index()] = namer.unique(body.name(arg));
        }
        for block in body.blocks() {
            if let Printed::Missing = blocks[block.index()] {
                blocks[block.index()] = namer.unique(body.block_name(block));
            }
            for &inst in body.insts(block).iter().filter(|&&inst| body.ty(inst) != Type::VOID) {
                values[inst.index()] = namer.unique(body.name(inst));
            }
        }
        Self { body, values, blocks }
    }
}

impl Printer<'_> {
    /// `sigil` may start with other text.
    fn local(&mut self, local: Local, sigil: &str, name: &Printed) {
        let start = self.out.len() + sigil.trim_end_matches('%').len();
        match name {
            Printed::Missing => put!(self, "{sigil}<missing>"),
            Printed::Number(number) => put!(self, "{sigil}{number}"),
            Printed::Text(text) => self.name(sigil, text),
        }
        self.note_mention(local, start);
    }

    pub(super) fn block(&mut self, locals: &Locals<'_>, sigil: &str, block: Block) {
        let name = locals.blocks.get(block.index()).unwrap_or(&Printed::Missing);
        self.local(Local::Block(block), sigil, name);
    }

    pub(super) fn typed_value(&mut self, locals: &Locals<'_>, value: Value) {
        self.ty(locals.body.ty(value));
        self.put(" ");
        self.value(locals, value);
    }

    pub(super) fn value(&mut self, locals: &Locals<'_>, value: Value) {
        let ty = locals.body.ty(value);
        match locals.body.kind(value) {
            ValueKind::Arg(_) | ValueKind::Inst(_) => {
                self.local(Local::Value(value), "%", &locals.values[value.index()])
            }
            ValueKind::Int(bits) => self.number(ty, &[bits]),
            ValueKind::WideInt(words) => self.number(ty, words),
            ValueKind::Float(bits) => self.number(ty, &[bits as u64, (bits >> 64) as u64]),
            ValueKind::Global { id, offset: 0 } => self.global_name(id),
            ValueKind::Global { id, offset } => {
                put!(self, "getelementptr (i8, {ty:?} ");
                self.global_name(id);
                put!(self, ", {:?} {offset})", self.module.types().pointer_int());
            }
            ValueKind::BlockAddress(address) => self.block_address(address),
            ValueKind::Zero => self.zero(ty),
            ValueKind::Undef => self.put("undef"),
            ValueKind::Poison => self.put("poison"),
            ValueKind::Aggregate(elements) => self
                .elements(ty, elements, |printer, &element| printer.typed_value(locals, element)),
            ValueKind::InlineAsm(asm) => {
                self.put("asm ");
                self.put_if(asm.side_effects, "sideeffect ");
                self.put_if(asm.align_stack, "alignstack ");
                self.put_if(asm.intel_dialect, "inteldialect ");
                self.put_if(asm.unwinds, "unwind ");
                self.list([&asm.text, asm.constraints.as_bytes()], Self::string);
            }
            ValueKind::Metadata([]) => self.put("!{}"),
            ValueKind::Metadata(text) => {
                self.put("!");
                self.string(text);
            }
        }
    }
}
