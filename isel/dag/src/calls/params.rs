//! The callee's side of a call: a function's own parameters, and its returns.

use dagsmith_desc::cc::{Arg, ArgFlags, CCState, Convention, Extend, Location, Passing, Spot};
use dagsmith_desc::{Reg, Ty};
use dagsmith_ir::{self as ir, CallConv, ParamFlags};
use dagsmith_mir::{Properties, SlotId};
use smallvec::{SmallVec, smallvec};

use super::convert::from_locations;
use super::nodes::{argument_address, is_big_endian, read_live_in};
use super::sequence::{by_scalar, emit_return, hidden_pointer, registers_of};
use super::signature::{Args, bytes_of};
use super::varargs::VariadicArea;
use super::{Builder, CallLowering, Pieces, Types, Values, callee_pops};
use crate::graph::{Memory, Value};

/// What later blocks need to know about the function's arguments. `E` is an exported value.
pub(crate) struct Incoming<E> {
    /// The bytes of its named stack arguments.
    pub(super) stack_bytes: u32,
    /// The bytes that it pops, if its convention has the callee pop.
    pub(super) popped: Option<u32>,
    /// Where the result goes, if it does not fit the registers.
    pub(super) result_pointer: Option<E>,
    /// The address of the returned struct, and the register in which it is handed back.
    pub(super) handed_back: Option<(Reg, E)>,
    /// For a `musttail` call: for each part that came by address, that address.
    pub(super) addresses: Vec<Option<E>>,
    /// For a `musttail` call: the registers that may hold variable arguments.
    pub(super) forwarded: Vec<(Reg, E)>,
    pub(super) variadic: VariadicArea,
    /// The stack protector's slot.
    pub canary: Option<SlotId>,
}

impl<E> Default for Incoming<E> {
    fn default() -> Self {
        Incoming {
            stack_bytes: 0,
            popped: None,
            result_pointer: None,
            handed_back: None,
            addresses: Vec::new(),
            forwarded: Vec::new(),
            variadic: VariadicArea::default(),
            canary: None,
        }
    }
}

/// The parts of a function's parameters.
struct Params {
    parts: Args,
    /// Whether anything needs each part.
    wanted: SmallVec<[bool; 8]>,
    /// How many parts each IR argument has.
    counts: SmallVec<[usize; 8]>,
    /// The parts that are the lower halves of [wide](super::wide) vectors.
    wide: Vec<usize>,
}

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    pub(super) fn own_convention(&mut self) -> &'static Convention {
        let machine = self.machine;
        self.function().convention(machine)
    }

    /// The function's results, and their locations if they fit the registers.
    #[doc(alias = "CanLowerReturn")]
    pub(super) fn own_results(&mut self) -> (Args, Option<CCState<'a>>) {
        let mut results = Args::new();
        let ty = self.ir_signature().result;
        self.describe(ty, &self.ir_function().result, ArgFlags::empty(), &mut results);
        let mut state = CCState::new(self.machine, self.own_convention());
        let fits = state.analyze_results(&results);
        (results, fits.then_some(state))
    }

    /// Gives the function's arguments their nodes, at the start of its entry block.
    #[doc(alias = "LowerFormalArguments")]
    #[doc(alias = "LowerArguments")]
    pub(crate) fn lower_formal_arguments(&mut self) {
        if self.function().properties.contains(Properties::NAKED) {
            return;
        }
        if self.ir_function().conv == CallConv::COLD
            && self.machine.target().hooks.lowering.cold_preserves_all
        {
            self.function().properties |= Properties::NO_CALLER_SAVED;
        }
        let signature = self.ir_signature();
        self.own_is_wide(signature.result);
        let has_hidden_pointer = self.own_results().1.is_none();
        let params = self.describe_params(has_hidden_pointer);
        let pops = callee_pops(self.options, self.ir_function().conv, signature.variadic);
        let convention = self.own_convention();
        let mut state = self.start(convention, pops);
        if !self.place(&mut state, &params.parts) {
            return;
        }
        self.builder.incoming().stack_bytes = state.stack_bytes();
        self.builder.incoming().popped = pops.then(|| self.popped_bytes(&state));

        if self.function().tracker.is_some() && params.wide.is_empty() {
            self.bind_arguments(has_hidden_pointer.into(), &params.counts, state.locations());
        }

        let unnamed = self.read_unnamed_registers(&state);
        let homed = self.read_carriers(&state, &params.parts);
        let upper_halves: Vec<Value> =
            params.wide.iter().map(|&part| self.read_upper_half(part, state.locations())).collect();
        let mut values = self.read_parts(&params, state.locations());
        self.store_carriers(&homed);
        self.keep_addresses(&params.parts, &values, &state);
        for at in state.locations().iter().filter(|at| at.passing == Passing::Reference) {
            let index = at.arg as usize;
            if params.wanted[index] {
                let part = params.parts[index];
                let memory = Memory::aligned(part.align.min(self.machine.word().bytes()));
                values[index] = self.builder.load_node(part.ty, values[index], memory);
            }
        }
        if has_hidden_pointer {
            self.builder.incoming().result_pointer = Some(self.builder.export_node(values[0]));
        }
        let mut rest = &values[usize::from(has_hidden_pointer)..];
        for (arg, &count) in self.body.args().zip(&params.counts) {
            let first = values.len() - rest.len();
            let parts = rest.split_off(..count).expect("each part has a value");
            if self.builder.is_used(arg) {
                let ty = self.body.ty(arg);
                let nodes = match params.wide.iter().position(|&part| part == first && count == 1) {
                    Some(index) => self.builder.join_parts(ty, &[parts[0], upper_halves[index]]),
                    None => self.builder.join_parts(ty, parts),
                };
                self.builder.set_nodes(arg, &nodes);
            }
        }
        self.save_unnamed_registers(&state, &unnamed);
    }

    fn describe_params(&mut self, has_hidden_pointer: bool) -> Params {
        let mut parts = Args::from_iter(has_hidden_pointer.then(|| hidden_pointer(self.machine)));
        let mut wanted = SmallVec::from_elem(true, parts.len());
        let mut counts = SmallVec::new();
        let mut wide = Vec::new();
        let has_musttail = self.builder.facts().has_musttail;
        for (arg, attrs) in self.body.args().zip(&self.ir_function().params) {
            let ty = self.body.ty(arg);
            self.describe(ty, attrs, ArgFlags::empty(), &mut parts);
            if self.own_is_wide(ty) {
                parts.pop();
                wide.push(parts.len() - 1);
            }
            counts.push(parts.len() - wanted.len());
            let is_wanted =
                self.builder.is_used(arg) || has_musttail || attrs.has(ParamFlags::SRET);
            wanted.resize(parts.len(), is_wanted);
        }
        Params { parts, wanted, counts, wide }
    }

    /// The value of each part that is wanted, and [`Value::NONE`] for the others. For one that is
    /// passed by reference or in memory, it is the address.
    fn read_parts(&mut self, params: &Params, locations: &[Location]) -> SmallVec<[Value; 8]> {
        // All registers are read before any conversion, which may become a call.
        let (cx, dag) = self.builder.graph();
        let entry = cx.function.layout[0];
        let read = |at: &Location| match at.spot {
            Spot::Reg(reg) if params.wanted[at.arg as usize] => {
                read_live_in(cx, dag, entry, reg, at.ty)
            }
            _ => Value::NONE,
        };
        let in_registers: SmallVec<[Value; 8]> = locations.iter().map(read).collect();
        let mut in_registers = &in_registers[..];

        let mut values = smallvec![Value::NONE; params.parts.len()];
        for locations in by_scalar(locations) {
            let own = in_registers.split_off(..locations.len()).expect("each location was read");
            let mut first = locations[0];
            let index = first.arg as usize;
            if !params.wanted[index] {
                continue;
            }
            let part = &params.parts[index];
            let mut held: Pieces = smallvec![Value::NONE; locations.len()];
            for (at, &in_register) in locations.iter().zip(own) {
                held[usize::from(at.part)] = match at.spot {
                    Spot::Reg(_) => in_register,
                    Spot::Stack(offset) if at.passing == Passing::Memory => {
                        let (cx, dag) = self.builder.graph();
                        let address = argument_address(cx, dag, offset.into(), part.size);
                        dag.resize(address, part.ty, Extend::Any)
                    }
                    Spot::Stack(offset) => {
                        // Memory has no register file to cross, so a float is loaded as it is.
                        if at.passing == Passing::Value
                            && part.ty.is_float()
                            && at.parts == 1
                            && !is_big_endian(self.machine)
                        {
                            first.ty = part.ty;
                        }
                        // Some callers store only the bytes of a narrow integer, and leave it to
                        // the load to extend them.
                        if part.ty.bits() < 32 {
                            first.extend = Extend::Any;
                        }
                        self.load_stack_argument(first.ty, offset, at.ty.bytes())
                    }
                };
            }
            values[index] = if first.passing == Passing::Value {
                let (cx, dag) = self.builder.graph();
                from_locations(cx, dag, Types::Any, part, held, &first)[0]
            } else {
                held[0]
            };
        }
        values
    }

    fn load_stack_argument(&mut self, ty: Ty, offset: u32, size: u32) -> Value {
        let memory = Memory::aligned(self.own_convention().stack_align).at(offset.into());
        // A tail call may overwrite the stack arguments.
        let invariant = !self.builder.facts().has_tail_calls;
        let (cx, dag) = self.builder.graph();
        let address = argument_address(cx, dag, offset.into(), size);
        self.builder.load_node(ty, address, Memory { invariant, ..memory })
    }

    /// Keeps the addresses that a return or a `musttail` call needs.
    fn keep_addresses(&mut self, parts: &[Arg], values: &[Value], state: &CCState) {
        if let Some(index) = parts.iter().position(|part| part.flags.contains(ArgFlags::SRET))
            && let Some(reg) = self.struct_value_result(state.convention())
        {
            let address = self.builder.export_node(values[index]);
            self.builder.incoming().handed_back = Some((reg, address));
        }
        if self.builder.facts().has_musttail {
            let mut addresses = vec![None; parts.len()];
            for at in state.locations() {
                let index = at.arg as usize;
                if at.passing != Passing::Value || parts[index].flags.contains(ArgFlags::BYVAL) {
                    addresses[index] = Some(self.builder.export_node(values[index]));
                }
            }
            self.builder.incoming().addresses = addresses;
        }
    }

    /// The register in which a function hands back the address of its struct. One that gets it in
    /// a register that an option names gives it as it would any address.
    fn struct_value_result(&self, convention: &'static Convention) -> Option<Reg> {
        convention.struct_value_result.or_else(|| {
            self.machine.struct_value_reg()?;
            let mut state = CCState::new(self.machine, convention);
            let address = Arg::new(self.machine.pointer(), ArgFlags::empty());
            state.analyze_results(&[address]).then_some(())?;
            registers_of(state.locations()).next()
        })
    }

    /// Lowers the `ret` that is `inst`.
    #[doc(alias = "LowerReturn")]
    pub(crate) fn lower_return(&mut self, inst: ir::Value) {
        let ty = self.ir_signature().result;
        let mut parts = Values::new();
        if let Some(&value) = self.body.operands(inst).first() {
            let nodes = self.builder.nodes_of(value);
            parts = self.builder.split_into_parts(ty, &nodes);
        }
        self.builder.prepare_exit(&mut parts);
        let (results, state) = self.own_results();
        if let Some(pointer) = self.builder.incoming().result_pointer {
            let address = self.builder.import_node(pointer);
            let align = bytes_of(self.module.types().align_of(ty))
                .min(self.machine.abi().c.stack_align)
                .min(self.machine.word().bytes());
            let nodes = self.builder.join_parts(ty, &parts);
            self.builder.store_nodes(ty, &nodes, address, Memory::aligned(align));
        }
        let mut locations = state.as_ref().map_or(&[][..], |state| state.locations());
        let handed_back = self.builder.incoming().handed_back.filter(|_| locations.is_empty());
        let mut extra = handed_back.map(|(reg, address)| (reg, self.builder.import_node(address)));
        if locations.len() == 2 && self.own_is_wide(ty) {
            locations = &locations[..1];
            extra = self.upper_register(&locations[0]).map(|reg| (reg, parts[1]));
        }
        let popped = self.builder.incoming().popped.unwrap_or(0);
        let chain = self.builder.chain_before(true);
        let (cx, dag) = self.builder.graph();
        let chain = emit_return(cx, dag, chain, (&results, &parts), locations, extra, popped);
        self.builder.exit(chain);
    }
}
