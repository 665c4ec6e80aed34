//! The intrinsics that belong to a target. Each is built in the first of these ways that it has:
//!
//! 1. A row or a pattern names it. It is then one `intrinsic` node, which is selected as any other.
//! 2. The target spells it as [assembly](snippets).
//! 3. The target [defines](dagsmith_desc::portable) it by other operations.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::lowering::intrinsic_id;
use dagsmith_desc::portable::{Builder, Node as Handle};
use dagsmith_desc::{Features, Op, OpTraits, Ty};
use dagsmith_ir::{self as ir, Type};

use super::asm::snippets;
use super::values::Nodes;
use super::{DagBuilder, vector};
use crate::graph::vector::has_vector_registers;
use crate::graph::{Memory, Node, Value};

/// Builds `call`, and says whether the target knows it.
pub(super) fn build(builder: &mut DagBuilder, inst: ir::Value, call: &ir::Call) -> bool {
    let name = call.direct.map(|id| builder.module.global(id).display_name()).unwrap_or_default();
    let machine = builder.machine;
    let rule = machine.rules().intrinsic(&name);
    if rule != Some(Ok(())) && snippets::build_snippet(builder, inst, call, &name) {
        return true;
    }
    let is_listed = machine.target().extensions.iter().any(|it| it.intrinsics.contains(&&*name));
    let args: Nodes = call.args.iter().flat_map(|&arg| arguments(builder, arg)).collect();
    let result = builder.body.ty(inst);
    let types: Vec<Ty> = builder.leaves(result).iter().map(|leaf| leaf.ty).collect();
    let nodes = if rule == Some(Ok(())) || is_listed {
        if types.len() > 1 {
            builder.refuse_type(result);
            return true;
        }
        let has_effect = result == Type::VOID || !call.memory(builder.module).any().is_empty();
        Nodes::from_iter(node(builder, &name, types.first().copied(), &args, has_effect))
    } else if let Some(nodes) = define(builder, &name, &types, &args) {
        nodes
    } else if let Some(Err(missing)) = rule {
        refuse(builder, &name, missing);
        return true;
    } else {
        return false;
    };
    if !nodes.is_empty() {
        builder.define_nodes(inst, &nodes);
    }
    true
}

/// Reads a `ty` from the system register that the metadata `name` names, or writes a value to it, which
/// it then gives. `None` if the target has no such register.
pub(super) fn access_system_register(
    builder: &mut DagBuilder,
    name: ir::Value,
    ty: Ty,
    written: Option<Value>,
) -> Option<Value> {
    let ir::ValueKind::Metadata(name) = builder.body.kind(name) else { return None };
    let lookup = builder.machine.target().hooks.lowering.system_register;
    let number = lookup(str::from_utf8(name).ok()?, written.is_some())?;
    let word = builder.word;
    (ty.bits() <= word.bits()).then_some(())?;
    let number = builder.dag.constant(word, number);
    if let Some(value) = written {
        let value = builder.dag.resize(value, word, Extend::Zero);
        node(builder, "llvm.write_register", None, &[number, value], true);
        return written;
    }
    let value = node(builder, "llvm.read_register", Some(word), &[number], true)?;
    Some(builder.dag.resize(value, ty, Extend::Zero))
}

/// The leaves of `arg`. Metadata has none.
fn arguments(builder: &mut DagBuilder, arg: ir::Value) -> Nodes {
    if builder.body.ty(arg) == Type::METADATA { Nodes::new() } else { builder.nodes(arg) }
}

#[cold]
fn refuse(builder: &mut DagBuilder, name: &str, missing: Features) {
    let features = builder.machine.target().features().filter(|it| missing.contains(it.bit));
    let features: Vec<String> = features.map(|it| format!("+{}", it.name)).collect();
    builder.fail(match features.is_empty() {
        true => format!("`{name}` has no instruction on this machine"),
        false => format!("`{name}` needs -mattr={}", features.join(",")),
    });
}

/// The node that rules match. Without vector registers, each lane of an argument is an operand.
fn node(
    builder: &mut DagBuilder,
    name: &str,
    ty: Option<Ty>,
    args: &[Value],
    has_effect: bool,
) -> Option<Value> {
    let mut operands = vec![builder.dag.constant(builder.word, intrinsic_id(name))];
    for &arg in args {
        match builder.dag.vector_type(builder.dag.ty(arg)) {
            Some(vector) if !has_vector_registers(builder.machine) => operands
                .extend((0..vector.lanes).map(|lane| builder.dag.extract_element(arg, lane))),
            // A byte that controls an instruction is a set of bits, not a negative number.
            None if builder.dag.ty(arg) == Ty::i8 && builder.dag.as_constant(arg).is_some() => {
                let register = builder.machine.integer_holding(8).unwrap_or(builder.word);
                operands.push(builder.dag.resize(arg, register, Extend::Zero))
            }
            _ => operands.push(arg),
        }
    }
    operands.extend(has_effect.then(|| builder.effect_chain()));
    let node = builder.dag.add(Node::new(Op::intrinsic, ty.unwrap_or(Ty::none)), &operands);
    if has_effect {
        builder.chain = node.chain();
    }
    ty.map(|_| node.value())
}

/// The results, of these `types`, by the target's definition if it has one.
fn define(builder: &mut DagBuilder, name: &str, types: &[Ty], args: &[Value]) -> Option<Nodes> {
    let definitions = builder.machine.target().hooks.lowering.define_intrinsic;
    let result = types.first().copied().unwrap_or(Ty::none);
    let mut definition = Definition { builder, values: args.to_vec(), result, is_well_typed: true };
    let args: Vec<Handle> = (0..args.len() as u32).map(Handle).collect();
    let defined = definitions(name, &mut definition, &args)?;
    let Definition { builder, values, is_well_typed, .. } = definition;
    let fitting = defined.and_then(|nodes| {
        let results: Nodes = nodes.iter().map(|node| values[node.0 as usize]).collect();
        let widths = results.iter().map(|&value| builder.dag.bits(builder.dag.ty(value)));
        match is_well_typed && widths.eq(types.iter().map(|&ty| builder.dag.bits(ty))) {
            true => Ok(results),
            false => Err("is declared with the wrong types".into()),
        }
    });
    Some(match fitting {
        Ok(results) => {
            results.iter().zip(types).map(|(&it, &ty)| builder.dag.bitcast(it, ty)).collect()
        }
        Err(reason) => {
            builder.fail(format!("`{name}` {reason}"));
            types.iter().map(|&ty| builder.dag.undef(ty)).collect()
        }
    })
}

/// One use of a target's definition.
struct Definition<'d, 'a> {
    builder: &'d mut DagBuilder<'a>,
    /// What each [`Handle`] stands for.
    values: Vec<Value>,
    result: Ty,
    /// A definition trusts the types of its arguments. Once they lead to a node that cannot be, no more
    /// are made.
    is_well_typed: bool,
}

impl Definition<'_, '_> {
    fn value(&self, node: Handle) -> Value {
        self.values[node.0 as usize]
    }

    fn all(&self, nodes: &[Handle]) -> Nodes {
        nodes.iter().map(|&node| self.value(node)).collect()
    }

    fn ty(&self, node: Handle) -> Ty {
        self.builder.dag.ty(self.value(node))
    }

    fn keep(&mut self, value: Value) -> Handle {
        self.values.push(value);
        Handle(self.values.len() as u32 - 1)
    }

    /// What `build` makes of `operands`, if their types `fit`; else the first of them.
    fn make(
        &mut self,
        fit: bool,
        operands: &[Handle],
        build: impl FnOnce(&mut DagBuilder, &[Value]) -> Value,
    ) -> Handle {
        self.is_well_typed &= fit;
        if !self.is_well_typed {
            return operands.first().copied().unwrap_or(Handle(0));
        }
        let operands = self.all(operands);
        let value = build(self.builder, &operands);
        self.keep(value)
    }

    fn are_alike(&self, nodes: &[Handle]) -> bool {
        nodes.windows(2).all(|pair| self.ty(pair[0]) == self.ty(pair[1]))
    }

    fn is_mask_for(&self, mask: Handle, x: Handle) -> bool {
        self.shape(mask) == (Ty::i1, self.count(x))
    }

    /// Whether `at` is an address, or one for each lane of the vector `x`.
    fn is_address_for(&self, at: Handle, x: Handle) -> bool {
        let (lane, count) = self.shape(at);
        lane == self.builder.pointer && self.count(x) > 1 && (count == 1 || count == self.count(x))
    }

    fn shape_of(&self, ty: Ty) -> (Ty, u32) {
        self.builder.dag.vector_type(ty).map_or((ty, 1), |vector| (vector.lane, vector.lanes))
    }

    fn type_of(&mut self, (lane, count): (Ty, u32)) -> Ty {
        if count == 1 { lane } else { self.builder.dag.vector_of(lane, count) }
    }
}

impl Builder for Definition<'_, '_> {
    fn shape(&self, x: Handle) -> (Ty, u32) {
        self.shape_of(self.ty(x))
    }

    fn result_shape(&self) -> (Ty, u32) {
        self.shape_of(self.result)
    }

    fn as_number(&self, x: Handle) -> Option<i64> {
        let dag = &self.builder.dag;
        let vector = self.value(x);
        let operands = dag.operands(vector.node());
        let is_undefined = |value: Value| dag[value].op == Op::undef;
        match dag[vector].op {
            Op::insert_element if is_undefined(operands[0]) => dag.as_constant(operands[1]),
            Op::build_vector => {
                let mut lanes = operands.iter().copied().filter(|&lane| !is_undefined(lane));
                let first = lanes.next()?;
                dag.as_constant(first).filter(|_| lanes.all(|lane| lane == first))
            }
            _ => dag.as_number(vector),
        }
    }

    fn constant(&mut self, ty: Ty, value: i64) -> Handle {
        let value = self.builder.dag.constant(ty, value);
        self.keep(value)
    }

    fn op(&mut self, op: Op, operands: &[Handle]) -> Handle {
        let (condition, data) = operands.split_at(usize::from(op == Op::select));
        let own = self.ty(data[0]);
        let ty =
            if op.is(OpTraits::COMPARES) { self.builder.dag.with_lane(own, Ty::i1) } else { own };
        let is_on_floats = op.name().starts_with('f') && !matches!(op, Op::fshl | Op::fshr);
        let fit = self.are_alike(data)
            && condition.iter().all(|&mask| self.is_mask_for(mask, data[0]))
            && (op == Op::select || is_on_floats == self.shape(data[0]).0.is_float());
        self.make(fit, operands, |builder, values| builder.dag.op(op, ty, values))
    }

    fn convert(&mut self, op: Op, x: Handle, lane: Ty) -> Handle {
        let from = self.shape(x).0;
        let fit = match op {
            _ if from == lane => return x,
            Op::trunc => from.is_int() && lane.is_int() && from.bits() > lane.bits(),
            Op::zext | Op::sext => from.is_int() && lane.is_int() && from.bits() < lane.bits(),
            Op::sitofp | Op::uitofp => from.is_int() && lane.is_float(),
            _ => from.is_float(),
        };
        let ty = self.builder.dag.with_lane(self.ty(x), lane);
        self.make(fit, &[x], |builder, values| builder.dag.op(op, ty, values))
    }

    fn bitcast(&mut self, x: Handle, lane: Ty) -> Handle {
        let bits = self.builder.dag.bits(self.ty(x)) as u32;
        let ty = self.type_of((lane, bits.div_ceil(lane.bits().max(1))));
        let fit = bits.is_multiple_of(lane.bits());
        self.make(fit, &[x], |builder, values| builder.dag.bitcast(values[0], ty))
    }

    fn vector(&mut self, lanes: &[Handle]) -> Handle {
        let fit =
            self.are_alike(lanes) && lanes.first().is_some_and(|&it| !self.ty(it).has_lanes());
        self.make(fit, lanes, |builder, values| builder.dag.build_vector(values))
    }

    fn lane_at(&mut self, x: Handle, index: Handle) -> Handle {
        let lane = self.shape(x).0;
        let fit = self.ty(x).has_lanes() && self.ty(index).is_int();
        self.make(fit, &[x, index], |builder, values| {
            builder.dag.op(Op::extract_element, lane, values)
        })
    }

    fn shuffle(&mut self, x: Handle, y: Handle, order: &[u32]) -> Handle {
        let fit = self.ty(x).has_lanes() && self.are_alike(&[x, y]) && !order.is_empty();
        self.make(fit, &[x, y], |builder, it| {
            builder.dag.vector_shuffle(it[0], it[1], order.into())
        })
    }

    fn compress(&mut self, x: Handle, mask: Handle, rest: Handle) -> Handle {
        let fit = self.count(x) > 1 && self.is_mask_for(mask, x) && self.are_alike(&[x, rest]);
        self.make(fit, &[x, mask, rest], |builder, it| {
            vector::compress(builder, it[0], it[1], it[2])
        })
    }

    fn load(&mut self, at: Handle, shape: (Ty, u32)) -> Handle {
        let ty = self.type_of(shape);
        let fit = self.ty(at) == self.builder.pointer && ty != Ty::none;
        self.make(fit, &[at], |builder, it| builder.load(ty, it[0], Memory::aligned(1)))
    }

    fn store(&mut self, x: Handle, at: Handle) {
        self.make(self.ty(at) == self.builder.pointer, &[x, at], |builder, it| {
            builder.store(it[0], it[1], Memory::aligned(1));
            it[0]
        });
    }

    fn masked_load(&mut self, at: Handle, mask: Handle, rest: Handle) -> Handle {
        let fit = self.is_address_for(at, rest) && self.is_mask_for(mask, rest);
        self.make(fit, &[rest, at, mask], |builder, it| {
            vector::masked_load(builder, Op::masked_load, [it[1], it[2], it[0]], Memory::aligned(1))
        })
    }

    fn masked_store(&mut self, x: Handle, at: Handle, mask: Handle) {
        let fit = self.is_address_for(at, x) && self.is_mask_for(mask, x);
        self.make(fit, &[x, at, mask], |builder, it| {
            vector::masked_store(
                builder,
                Op::masked_store,
                [it[0], it[1], it[2]],
                Memory::aligned(1),
            );
            it[0]
        });
    }

    fn has_rule(&self, name: &str) -> bool {
        self.builder.machine.rules().intrinsic(name).is_some()
    }

    fn intrinsic(&mut self, name: &str, shape: (Ty, u32), args: &[Handle]) -> Handle {
        let ty = self.type_of(shape);
        let args = self.all(args);
        let builder = &mut *self.builder;
        let value = match builder.machine.rules().intrinsic(name) {
            Some(Ok(())) => node(builder, name, Some(ty), &args, false),
            rule => define(builder, name, &[ty], &args).map(|nodes| nodes[0]).or_else(|| {
                refuse(builder, name, rule.and_then(Result::err).unwrap_or_default());
                None
            }),
        };
        let value = value.unwrap_or_else(|| builder.dag.undef(ty));
        self.keep(value)
    }
}
