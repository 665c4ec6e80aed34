//! Runs a module straight from its IR, as the reference that compiled code is held against.
//!
//! It shares no arithmetic with the code generator, and it is strict: poison is tracked, and
//! undefined behaviour is an error. So a program that it runs has exactly one right output.
//!
//! It takes integers of up to 128 bits, `float`, `double`, pointers, and vectors and aggregates of
//! them. The functions that a module may call without defining them are `putchar`, `exit`,
//! `abort`, `memcpy`, `memmove` and `memset`.

pub(crate) mod arithmetic;
mod calls;
mod memory;
mod step;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use memory::Memory;
use rustc_hash::FxHashMap;

use crate::{
    Block, Body, Constant, ConstantKind, Error, GlobalId, GlobalKind, Module, Result, Symbol, Type,
    Value, ValueKind, bail,
};

/// The deepest recursion.
const MAX_FRAMES: usize = 100_000;
/// The most elements in an aggregate that is held as one value.
const MAX_PARTS: u64 = 1 << 16;

/// What a program did.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The low byte of what `main` returned or `exit` was given.
    pub status: u8,
    /// What it wrote with `putchar`.
    pub output: Vec<u8>,
    /// How many instructions it ran.
    pub steps: u64,
    /// Whether it froze poison, so that other outputs may be right too.
    pub chose_freely: bool,
}

/// Runs `main`, for at most `step_limit` instructions.
///
/// # Errors
/// With the line, for undefined behaviour, for what the interpreter does not take, and at the limit.
pub fn run(module: &Module, step_limit: u64) -> Result<Outcome> {
    let main = module
        .find("main")
        .filter(|&id| module.global(id).function().is_some_and(|main| main.has_body()));
    let main = main.ok_or_else(|| Error::new("the module defines no `main`"))?;
    let mut machine = Interpreter::new(module)?;
    let params = &module.types().function_type(module.global(main).value_type).params;
    machine.enter(main, params.iter().map(|_| Datum::Bits(0)).collect(), machine.memory.mark())?;
    while let Some(frame) = machine.frames.last_mut() {
        let body = Rc::clone(&frame.body);
        let inst = body.insts(frame.block)[frame.next];
        frame.next += 1;
        machine.outcome.steps += 1;
        let done = match machine.outcome.steps > step_limit {
            true => Err(Error::new(format!("the program has not ended after {step_limit} steps"))),
            false => machine.step(&body, inst),
        };
        done.map_err(|error| {
            error.at_line(body.line(inst)).in_function(module.global(body.function()).name())
        })?;
    }
    Ok(machine.outcome)
}

/// A value at run time. `undef` counts as poison.
#[derive(Clone, PartialEq, Debug)]
enum Datum {
    /// The bits of a scalar, zero-extended.
    Bits(u128),
    Poison,
    /// The lanes of a vector, or the elements of an aggregate.
    Parts(Rc<[Datum]>),
}

impl Datum {
    fn bits(&self) -> Option<u128> {
        if let Datum::Bits(bits) = self { Some(*bits) } else { None }
    }

    /// The bits of a value that decides what the program does next.
    fn decisive(&self, role: &str) -> Result<u128> {
        self.bits().ok_or_else(|| undefined(format!("{role} is poison")))
    }

    fn part(&self, index: usize) -> Datum {
        match self {
            Datum::Parts(parts) => parts.get(index).cloned().unwrap_or(Datum::Poison),
            scalar => scalar.clone(),
        }
    }
}

impl From<Option<u128>> for Datum {
    fn from(bits: Option<u128>) -> Datum {
        bits.map_or(Datum::Poison, Datum::Bits)
    }
}

fn undefined(what: impl std::fmt::Display) -> Error {
    Error::new(format!("undefined behaviour: {what}"))
}

/// One call that has not returned.
struct Frame {
    body: Rc<Body>,
    values: Vec<Datum>,
    block: Block,
    /// The position in `block` of the next instruction.
    next: usize,
    /// Where memory ended before the call.
    mark: u64,
    /// Where its variable arguments start among the interpreter's.
    variadic: usize,
}

struct Interpreter<'a> {
    module: &'a Module,
    memory: Memory,
    /// The address of each global.
    addresses: Vec<u64>,
    functions: FxHashMap<u64, GlobalId>,
    bodies: FxHashMap<GlobalId, Rc<Body>>,
    frames: Vec<Frame>,
    /// The variable arguments of all frames. A `va_list` holds an index into them.
    variadic: Vec<Datum>,
    outcome: Outcome,
}

impl<'a> Interpreter<'a> {
    /// Lays out and fills the module's globals.
    fn new(module: &'a Module) -> Result<Self> {
        let types = module.types();
        let mut machine = Interpreter {
            module,
            memory: Memory::new(module.data_layout()),
            addresses: Vec::new(),
            functions: FxHashMap::default(),
            bodies: FxHashMap::default(),
            frames: Vec::new(),
            variadic: Vec::new(),
            outcome: Outcome { status: 0, output: Vec::new(), steps: 0, chose_freely: false },
        };
        for (id, global) in module.globals() {
            let address = match &global.kind {
                GlobalKind::Variable(_) if !global.is_declaration() => {
                    let align = global.align.unwrap_or(types.align_of(global.value_type));
                    machine.memory.allocate(types.size_of(global.value_type), align)?
                }
                _ if global.function().is_some() || global.is_removed => {
                    machine.memory.allocate(0, crate::Align::from_log2(2))?
                }
                _ => bail!("the interpreter cannot give `@{}` an address", global.display_name()),
            };
            machine.addresses.push(address);
            machine.functions.extend(global.function().map(|_| (address, id)));
        }
        for (id, global) in module.globals() {
            if let Some(initializer) =
                global.variable().and_then(|variable| variable.initializer.as_ref())
            {
                let address = machine.addresses[id.index()];
                machine.memory.fill(address, types.size_of(initializer.ty), Some(0))?;
                machine
                    .initialise(address, initializer)
                    .map_err(|error| error.at_line(global.line))?;
            }
        }
        Ok(machine)
    }

    fn initialise(&mut self, address: u64, constant: &Constant) -> Result<()> {
        let types = self.module.types();
        let offset = |index: usize| address + types.element_offset(constant.ty, index as u64);
        let bits = match &constant.kind {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => return Ok(()),
            ConstantKind::Aggregate(parts) => {
                return parts
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, part)| self.initialise(offset(index), part));
            }
            ConstantKind::Data(bytes) => {
                let size =
                    types.element(constant.ty, 0).map_or(1, |element| types.size_of(element));
                let number = |chunk: &[u8]| {
                    chunk.iter().rfold(0, |number, &byte| number << 8 | u128::from(byte))
                };
                let mut elements = bytes.chunks(size as usize).enumerate();
                return elements.try_for_each(|(index, chunk)| {
                    self.memory.write(offset(index), size, Some(number(chunk)))
                });
            }
            ConstantKind::WideBits(words) => wide(words)?,
            _ => {
                let value = self
                    .module
                    .relocatable(constant)
                    .ok_or_else(|| Error::new("this constant has no value"))?;
                let of =
                    |symbol: Option<Symbol>| symbol.map_or(0, |symbol| self.address_of(symbol));
                of(value.plus)
                    .wrapping_sub(of(value.minus))
                    .wrapping_add(value.offset as u64)
                    .into()
            }
        };
        let bits = arithmetic::cut(bits, self.width(constant.ty)?);
        self.memory.write(address, types.store_size(constant.ty), Some(bits))
    }

    /// A block's address means something only to an `indirectbr` of its own function.
    fn address_of(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Global(id) => self.addresses[id.index()],
            Symbol::Block(address) => u64::from(address.label) + 1,
        }
    }

    /// The bits in a scalar, or in a lane of a vector.
    fn width(&self, ty: Type) -> Result<u32> {
        let types = self.module.types();
        match types.bit_size(types.scalar(ty)) {
            bits @ ..=128 => Ok(bits as u32),
            _ => bail!("the interpreter takes no integer wider than 128 bits"),
        }
    }

    /// The value of type `ty` whose scalars are all `scalar`.
    fn uniform(&self, ty: Type, scalar: &Datum) -> Result<Datum> {
        if ty.is_scalar() {
            return Ok(scalar.clone());
        }
        self.elements(ty)?
            .map(|(element, _)| self.uniform(element, scalar))
            .collect::<Result<_>>()
            .map(Datum::Parts)
    }

    /// The type and the offset of each element of a vector or an aggregate.
    fn elements(&self, ty: Type) -> Result<impl Iterator<Item = (Type, u64)> + use<'a>> {
        let types = self.module.types();
        let count = types.element_count(ty);
        if count > MAX_PARTS || types.size_of(ty) > MAX_PARTS * 16 {
            bail!("the interpreter takes no value of this size");
        }
        Ok((0..count).filter_map(move |index| {
            Some((types.element(ty, index)?, types.element_offset(ty, index)))
        }))
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("an instruction runs in a frame")
    }

    fn value(&self, body: &Body, value: Value) -> Result<Datum> {
        let ty = body.ty(value);
        Ok(match body.kind(value) {
            ValueKind::Arg(_) | ValueKind::Inst(_) => {
                self.frames[self.frames.len() - 1].values[value.index()].clone()
            }
            ValueKind::Int(bits) => Datum::Bits(bits.into()),
            ValueKind::WideInt(words) => Datum::Bits(wide(words)?),
            ValueKind::Float(bits) => Datum::Bits(bits),
            // What a pass has declared has no address, and is only called.
            ValueKind::Global { id, .. } if id.index() >= self.addresses.len() => Datum::Poison,
            ValueKind::Global { id, offset } => Datum::Bits(arithmetic::cut(
                self.addresses[id.index()].wrapping_add(offset as u64).into(),
                self.width(ty)?,
            )),
            ValueKind::BlockAddress(address) => {
                Datum::Bits(self.address_of(Symbol::Block(address)).into())
            }
            ValueKind::Zero => self.uniform(ty, &Datum::Bits(0))?,
            ValueKind::Undef | ValueKind::Poison => self.uniform(ty, &Datum::Poison)?,
            ValueKind::Aggregate(parts) => Datum::Parts(self.values(body, parts)?.into()),
            ValueKind::Metadata(_) => Datum::Poison,
            ValueKind::InlineAsm(_) => bail!("the interpreter takes no inline assembly"),
        })
    }

    fn values(&self, body: &Body, values: &[Value]) -> Result<Vec<Datum>> {
        values.iter().map(|&value| self.value(body, value)).collect()
    }

    /// Starts a call of a function with a body. Memory past `mark` is its own.
    fn enter(&mut self, function: GlobalId, mut args: Vec<Datum>, mark: u64) -> Result<()> {
        if self.frames.len() >= MAX_FRAMES {
            bail!("calls nest deeper than {MAX_FRAMES}");
        }
        if !self.bodies.contains_key(&function) {
            let mut body = Body::new();
            self.module.read_body(function, &mut body)?;
            self.bodies.insert(function, Rc::new(body));
        }
        let body = Rc::clone(&self.bodies[&function]);
        let variadic = self.variadic.len();
        self.variadic.extend(args.drain(body.args().len()..));
        args.resize(body.value_count(), Datum::Poison);
        self.frames.push(Frame {
            body,
            values: args,
            block: Block::ENTRY,
            next: 0,
            mark,
            variadic,
        });
        Ok(())
    }
}

fn wide(words: &[u64]) -> Result<u128> {
    match words {
        &[low, high] => Ok(u128::from(high) << 64 | u128::from(low)),
        _ => bail!("the interpreter takes no integer wider than 128 bits"),
    }
}
