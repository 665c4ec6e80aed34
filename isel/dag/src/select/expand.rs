//! Turns the result of a rule that has matched into machine nodes.

use std::ops::Range;

use dagsmith_desc::pattern::MAX_VARS;
use dagsmith_desc::rules::{InputTemplate, InstTemplate, Template, ValueTemplate};
use dagsmith_desc::{Build, Effects, Guard, Inst, Modifier, Op, OpTraits, RegClass, Ty};
use dagsmith_mir::{InstFlags, Operand, SymbolOperand};
use smallvec::SmallVec;

use super::matching::{Binding, Found};
use super::{MachineNode, MachineOperand, Selector};
use crate::context::Unsupported;
use crate::graph::verify::FoldedLoad;
use crate::graph::{Node, NodeId, Value};

/// Results that are selected in turn nest no deeper than this, unless rules undo each other.
const MAX_DEPTH: u32 = 24;

/// One application of a rule.
struct Expansion<'e> {
    binding: &'e Binding<'e>,
    root: Node,
    /// For the instructions that access memory.
    memory: InstFlags,
    /// What each part of the address has become.
    parts: &'e [MachineOperand],
}

/// The error is boxed, so that a result is no larger than its value.
pub(super) type Selected<T> = Result<T, Box<Unsupported>>;

impl Selector<'_> {
    /// Appends the machine nodes of the best rule for a node, and gives its values.
    pub(super) fn apply_best_rule(&mut self, id: NodeId) -> Selected<[MachineOperand; 2]> {
        let mut best = None;
        self.find_best(id, &mut best);
        let Some(found) = &best else { return Err(self.cannot_select(id).into()) };
        if self.explain {
            self.record(id, found);
        }
        if let Some(load) = found.outer.load {
            self.out.folded_loads.push(FoldedLoad { load, user: self.current });
        }
        let root = self.dag[id];
        let accessor = found.outer.load.filter(|_| !root.op.is(OpTraits::WRITES));
        let memory = memory_flags(accessor.map_or(&root, |load| &self.dag[load]));
        let mut parts = SmallVec::new();
        if found.address.is_some() {
            self.address_parts(found, root, &mut parts)?;
        }
        let binding = &found.outer.binding;
        self.expand(&Expansion { binding, root, memory, parts: &parts })
    }

    /// Appends the machine nodes that make a constant.
    pub(super) fn materialize(&mut self, id: NodeId) -> Selected<[MachineOperand; 2]> {
        let root = self.dag[id];
        let Some((rule, shape)) = self.rules.constant_rule(root.ty, root.number()) else {
            return self.build_constant(id);
        };
        let values = [id.value(); MAX_VARS];
        let binding = &Binding { rule, values, constants: shape.constants };
        if self.explain {
            self.record_constant(rule);
        }
        let memory = InstFlags::INVARIANT;
        self.expand(&Expansion { binding, root, memory, parts: &[] })
    }

    fn address_parts(
        &mut self,
        found: &Found,
        root: Node,
        parts: &mut SmallVec<[MachineOperand; 4]>,
    ) -> Selected<()> {
        let Some(address) = &found.address else { return Ok(()) };
        let binding = &address.binding;
        let Template::Address(templates) = &binding.rule.template else { return Ok(()) };
        self.pin_guarded_values(binding);
        let memory = InstFlags::INVARIANT;
        let expansion = Expansion { binding, root, memory, parts: &[] };
        let base = binding.register_value(&binding.rule.to[0]);
        let slot = base
            .filter(|&base| {
                self.dag[base].op == Op::frame_index && binding.is_based_on(self.dag, base)
            })
            .and_then(|base| {
                self.slot_address(base).filter(|at| at.base == base).map(|at| at.slot)
            });
        for (index, template) in templates.iter().enumerate() {
            parts.push(match slot {
                Some(slot) if index == 0 => MachineOperand::Fixed(Operand::Slot(slot)),
                Some(_) if index + 1 == templates.len() => {
                    let offset = binding.number(self.dag, &binding.rule.to[index]).unwrap_or(0);
                    MachineOperand::Fixed(Operand::Imm(offset + found.slot_offset))
                }
                _ => self.input(&expansion, template)?,
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn expand(&mut self, expansion: &Expansion) -> Selected<[MachineOperand; 2]> {
        self.pin_guarded_values(expansion.binding);
        let root = &expansion.root;
        match &expansion.binding.rule.template {
            Template::Inst(template) => {
                let value = self.instruction(expansion, template, root.ty)?;
                if template.outputs.has_spare_value()
                    && self.shares_outputs
                    && self.depth == 0
                    && let MachineOperand::Output { machine_node, index } = value
                {
                    self.share_outputs(template.inst, expansion.binding, machine_node, index);
                }
                Ok([
                    if root.ty == Ty::none { MachineOperand::Nothing } else { value },
                    MachineOperand::Nothing,
                ])
            }
            Template::Values(templates) => self.values(expansion, templates),
            Template::Address(_) => unreachable!("an address is a part of another rule"),
        }
    }

    /// Makes each of `templates`. The first two that have values are those of the root.
    fn values(
        &mut self,
        expansion: &Expansion,
        templates: &[ValueTemplate],
    ) -> Selected<[MachineOperand; 2]> {
        let root = &expansion.root;
        let types = [root.ty, if root.op.is(OpTraits::PAIR) { root.suffix } else { Ty::none }];
        let mut results = [MachineOperand::Nothing; 2];
        let mut count = 0;
        for template in templates {
            let ty = types.get(count).copied().unwrap_or(Ty::none);
            let value = self.value(expansion, template, ty)?;
            if !matches!(value, MachineOperand::Nothing) && ty != Ty::none {
                results[count] = value;
                count += 1;
            }
        }
        Ok(results)
    }

    /// Appends the machine node of `template`, after those that make its inputs, and gives its value in a
    /// place that takes a `ty`.
    #[inline(always)]
    fn instruction(
        &mut self,
        expansion: &Expansion,
        template: &InstTemplate,
        ty: Ty,
    ) -> Selected<MachineOperand> {
        let (implicit, mut flags) = self.site_of(expansion, template.inst);
        flags.set(InstFlags::DEAD_FLAGS, template.outputs.wastes_flags(ty));
        let implicit = &self.dag.tables.site_operands[implicit];
        let inputs = self.out.reserve_inputs(template.inputs.len(), implicit);
        for (position, input) in &template.inputs {
            let input = self.input(expansion, input)?;
            self.out.inputs[inputs.start as usize + usize::from(*position)] = input;
        }
        let machine_node = self.out.machine_nodes.len() as u32;
        self.out.machine_nodes.push(MachineNode { desc: template.inst, ty, flags, inputs });
        Ok(template.outputs.value(ty).map_or(MachineOperand::Nothing, |index| {
            MachineOperand::Output { machine_node, index }
        }))
    }

    #[inline(always)]
    fn input(
        &mut self,
        expansion: &Expansion,
        template: &InputTemplate,
    ) -> Selected<MachineOperand> {
        let binding = expansion.binding;
        Ok(match *template {
            InputTemplate::Register(var, class) => match binding.register_value(&Build::Var(var)) {
                Some(value) if self.dag[value].op != Op::constant => self.in_register(value),
                _ => self.in_class(expansion, &ValueTemplate::Leaf(Build::Var(var)), class)?,
            },
            InputTemplate::Immediate(var) => MachineOperand::Fixed(self.variable(binding, var)),
            InputTemplate::Part(index) => expansion.parts[usize::from(index)],
            InputTemplate::Number(value) => MachineOperand::Fixed(Operand::Imm(value)),
            InputTemplate::Physical(reg) => MachineOperand::Fixed(Operand::read(reg)),
            InputTemplate::Computed(ref build) => self
                .immediate(binding, build)
                .map_or(MachineOperand::Nothing, MachineOperand::Fixed),
            InputTemplate::Value(ref value, class) => self.in_class(expansion, value, class)?,
        })
    }

    /// The operands that `inst` gets after its declared ones, among the DAG's, and its flags.
    #[inline(always)]
    fn site_of(&self, expansion: &Expansion, inst: &Inst) -> (Range<usize>, InstFlags) {
        match expansion.root.op {
            Op::call | Op::tail_call | Op::ret
                if inst.effects.intersects(Effects::CALL | Effects::RETURN) =>
            {
                self.dag.site_range(&expansion.root)
            }
            _ if inst.effects.intersects(Effects::LOADS | Effects::STORES) => {
                (0..0, expansion.memory)
            }
            _ => (0..0, InstFlags::empty()),
        }
    }

    /// Asks for a value that is neither a constant nor flags.
    #[inline(always)]
    fn in_register(&mut self, value: Value) -> MachineOperand {
        let node = &self.dag[value];
        if node.op == Op::copy_from_reg && node.register().is_virtual() {
            MachineOperand::Fixed(Operand::read(node.register()))
        } else {
            self.need(value)
        }
    }

    /// A rule that relies on the known bits of a value uses all of its bits.
    #[inline]
    fn pin_guarded_values(&mut self, binding: &Binding) {
        for guard in binding.rule.guards {
            if let Guard::SignBits(var, _) | Guard::ZeroBits(var, _) = *guard {
                self.worklists.demands.pin(binding.values[usize::from(var)].node());
            }
        }
    }

    /// `template` in a register of `class`, which for a number may be one that always holds it.
    fn in_class(
        &mut self,
        expansion: &Expansion,
        template: &ValueTemplate,
        class: &RegClass,
    ) -> Selected<MachineOperand> {
        let binding = expansion.binding;
        let number = template.as_leaf().and_then(|build| match binding.register_value(build) {
            Some(value) => self.dag.as_constant(value),
            None => binding.number(self.dag, build),
        });
        match number.and_then(|number| self.rules.constant_register(class, number)) {
            Some(reg) => Ok(MachineOperand::Fixed(Operand::read(reg))),
            None => self.value(expansion, template, self.machine.resolve(class.types[0])),
        }
    }

    fn immediate(&self, binding: &Binding, build: &Build) -> Option<Operand> {
        Some(match *build {
            Build::Var(var) => self.variable(binding, var),
            Build::Symbol { modifier, symbol: var, offset: more, .. } => {
                let (symbol, offset) = self.dag[binding.values[usize::from(var)]].symbol();
                let more = more.map_or(0, |var| binding.constant(self.dag, var));
                let offset = offset.wrapping_add(more as i32);
                Operand::Symbol(SymbolOperand { symbol, modifier, offset })
            }
            _ => Operand::Imm(binding.number(self.dag, build)?),
        })
    }

    /// The symbol, block or number that a variable stands for.
    #[inline(always)]
    fn variable(&self, binding: &Binding, var: u8) -> Operand {
        let node = &self.dag[binding.values[usize::from(var)]];
        let is_matched = || binding.rule.width_vars >> var & 1 == 0;
        match node.op {
            Op::symbol if is_matched() => {
                let (symbol, offset) = node.symbol();
                Operand::Symbol(SymbolOperand { symbol, modifier: Modifier::NONE, offset })
            }
            Op::block if is_matched() => Operand::Block(node.block()),
            _ => Operand::Imm(binding.constant(self.dag, var)),
        }
    }

    /// `template` in a register, in a place that takes a `ty`.
    fn value(
        &mut self,
        expansion: &Expansion,
        template: &ValueTemplate,
        ty: Ty,
    ) -> Selected<MachineOperand> {
        let value = match template {
            ValueTemplate::Inst(inst) => return self.instruction(expansion, inst, ty),
            &ValueTemplate::Leaf(Build::Phys(reg)) => {
                return Ok(MachineOperand::Fixed(Operand::read(reg)));
            }
            _ => self.node(expansion, template, ty)?,
        };
        // Flags are not kept: each user computes them again.
        if self.dag.ty(value) != Ty::flags && template.as_leaf().is_some() {
            return Ok(self.need(value));
        }
        self.select_in_turn(value)
    }

    pub(super) fn select_in_turn(&mut self, value: Value) -> Selected<MachineOperand> {
        if self.depth == MAX_DEPTH {
            let origin = self.dag[value].origin;
            let name = self.dag[value].op.name();
            let message = format!("the patterns for `{name}` turn into each other without end");
            return Err(Unsupported { origin, message }.into());
        }
        self.depth += 1;
        let results = self.instructions_for(value.node());
        self.depth -= 1;
        Ok(results?[value.result()])
    }

    /// `template` as a value of the DAG.
    fn node(&mut self, expansion: &Expansion, template: &ValueTemplate, ty: Ty) -> Selected<Value> {
        let binding = expansion.binding;
        let made = match template {
            ValueTemplate::Node(op, suffix, operands) => {
                return self.operator(expansion, *op, *suffix, operands, ty);
            }
            ValueTemplate::Inst(_) | ValueTemplate::Leaf(Build::Phys(_)) => {
                self.value(expansion, template, ty)?
            }
            ValueTemplate::Leaf(symbol @ Build::Symbol { .. }) => self
                .immediate(binding, symbol)
                .map_or(MachineOperand::Nothing, MachineOperand::Fixed),
            &ValueTemplate::Leaf(Build::Var(var)) if self.is_kept_whole(binding, var) => {
                return Ok(binding.values[usize::from(var)]);
            }
            ValueTemplate::Leaf(number) => {
                return Ok(self.constant(ty, binding.number(self.dag, number).unwrap_or(0)));
            }
        };
        let node = Node::new(Op::machine, ty).with_operand_index(self.out.inputs.len());
        self.out.inputs.push(made);
        Ok(self.add_node(node, &[]).value())
    }

    /// Whether a variable stands for a register, a symbol or a block, and not for a number.
    #[inline]
    fn is_kept_whole(&self, binding: &Binding, var: u8) -> bool {
        let is_among = |vars: u32| vars >> var & 1 != 0;
        is_among(binding.rule.register_vars)
            || !is_among(binding.rule.width_vars)
                && self.dag.ty(binding.values[usize::from(var)]) == Ty::none
    }

    /// A new node for an operator in a result. Types that are not written follow from the operands.
    #[inline(never)]
    fn operator(
        &mut self,
        expansion: &Expansion,
        op: Op,
        suffix: Ty,
        operands: &[ValueTemplate],
        place: Ty,
    ) -> Selected<Value> {
        if suffix.is_shape() {
            let vector = if place.is_vector() { place } else { Ty::v128 };
            let (ty, places) = op.types_on_lanes(self.machine, suffix, vector);
            let values = operands.iter().zip(places).map(|(it, ty)| self.node(expansion, it, ty));
            let values: SmallVec<[Value; 4]> = values.collect::<Selected<_>>()?;
            return Ok(self.add_node(Node::new(op, ty).with_suffix(suffix), &values).value());
        }
        let suffix = self.machine.resolve(suffix);
        let ty = match op {
            Op::add_flags | Op::sub_flags | Op::usub_flags | Op::logic_flags | Op::float_flags => {
                Ty::flags
            }
            _ if suffix != Ty::none && !op.has_suffix() => suffix,
            _ => place,
        };
        let matched =
            operands.iter().find_map(|it| expansion.binding.register_value(it.as_leaf()?));
        let source = match op.is(OpTraits::CONVERTS | OpTraits::COMPARES | OpTraits::CHAINED) {
            true => matched.map_or(self.machine.word(), |value| self.dag.ty(value)),
            false => ty,
        };
        let mut values = SmallVec::<[Value; 4]>::new();
        for (index, build) in operands.iter().enumerate() {
            let ty = match (op, index) {
                (Op::flags_hold, _) => [Ty::flags, Ty::i32][index],
                (Op::select | Op::brcond, 0) => self.machine.word(),
                _ => source,
            };
            values.push(self.node(expansion, build, ty)?);
        }
        let mut node =
            Node::new(op, ty).with_suffix(if op.has_suffix() { suffix } else { Ty::none });
        if op.is(OpTraits::CHAINED) {
            node = node.with_payload_of(&expansion.root);
        }
        Ok(self.add_node(node, &values).value())
    }
}

/// What is known about the accesses to memory that `node` becomes.
#[inline]
fn memory_flags(node: &Node) -> InstFlags {
    let reads = node.op.is(OpTraits::READS);
    let writes = node.op.is(OpTraits::WRITES);
    if reads && writes || (reads || writes) && node.memory().volatile || node.op == Op::intrinsic {
        InstFlags::VOLATILE
    } else if reads && node.memory().invariant || node.op.takes_symbol() {
        InstFlags::INVARIANT
    } else {
        InstFlags::empty()
    }
}
