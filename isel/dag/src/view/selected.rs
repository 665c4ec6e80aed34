//! Draws a DAG whose instructions are chosen, with a node for each instruction.

use dagsmith_desc::{Effects, Kind, Op, Ty};
use dagsmith_mir::Register;
use rustc_hash::FxHashMap;

use super::graph::Drawing;
use super::{GraphOperand, labels};
use crate::graph::{Dag, NodeId, Value};
use crate::select::{MachineNode, MachineOperand, Placement, Selection};

pub(super) fn draw(drawing: &mut Drawing, selection: &Selection) {
    let dag = drawing.view.dag;
    let mut selected = Selected {
        drawing,
        selection,
        machine_nodes: vec![0; selection.machine_nodes.len()],
        registers: FxHashMap::default(),
        folded_loads: selection.folded_loads.iter().map(|it| (it.user, it.load)).collect(),
        unordered: Vec::new(),
    };
    let root_chain = dag.root_chain();
    for id in dag.ids() {
        if !selected.drawing.live[id.index()] {
            continue;
        }
        if root_chain[id.index()] && dag.has_effect(id) {
            selected.follow_folded_loads(id);
        }
        match (selection[id].placement, dag[id].op) {
            (_, Op::copy_from_reg) if dag[id].register().is_virtual() => selected.read(id),
            (_, Op::entry_token | Op::token_factor) | (Placement::Placed, Op::copy_from_reg) => {
                selected.drawing.draw(id);
            }
            (Placement::Export, _) => {
                selected.value(dag[id].operand(0));
                selected.drawing.draw(id);
            }
            (Placement::Placed, _) => selected.instructions(id),
            (Placement::Diamond, _) => selected.diamond(id),
            _ => selected.pass_tokens(id),
        }
        if let Some(&load) = selected.folded_loads.get(&id) {
            selected.chain_as_load(id, load, root_chain[load.index()]);
        }
    }
}

struct Selected<'d, 'a> {
    drawing: &'d mut Drawing<'a>,
    selection: &'d Selection,
    /// The graph's node for each machine node that is drawn.
    machine_nodes: Vec<usize>,
    /// The value that reads each virtual register of another block.
    registers: FxHashMap<Register, Value>,
    /// For each node whose instruction does a load, that load.
    folded_loads: FxHashMap<NodeId, NodeId>,
    /// The chains of the instructions that have taken in a load since the last side effect.
    unordered: Vec<GraphOperand>,
}

impl Selected<'_, '_> {
    fn read(&mut self, id: NodeId) {
        self.drawing.draw(id);
        self.registers.insert(self.drawing.view.dag[id].register(), id.value());
    }

    /// Gives the instruction of `user` that does `load` the place of that load in the chain.
    fn chain_as_load(&mut self, user: NodeId, load: NodeId, is_on_root_chain: bool) {
        let loads = |&machine_node: &usize| {
            self.selection.machine_nodes[machine_node].desc.effects.contains(Effects::LOADS)
        };
        let Some(machine_node) = self.selection[user].machine_nodes().find(loads) else { return };
        let chain = self.drawing.get(load.chain());
        let node = &mut self.drawing.nodes[self.machine_nodes[machine_node]];
        if node.results.contains(&Ty::ch) {
            return;
        }
        node.operands.splice(..0, chain);
        let own = GraphOperand::Result {
            node: self.machine_nodes[machine_node],
            result: node.results.len(),
        };
        node.results.push(Ty::ch);
        self.unordered.extend(is_on_root_chain.then_some(own));
    }

    /// Has the side effect `id` wait for the instructions that have taken in a load.
    fn follow_folded_loads(&mut self, id: NodeId) {
        let dag = self.drawing.view.dag;
        let Some(chain) = dag.chains(id).next().filter(|&chain| chain != Dag::ENTRY) else {
            return;
        };
        if !self.unordered.is_empty() {
            let operands = self.drawing.get(chain).into_iter().chain(self.unordered.drain(..));
            let node =
                self.drawing.push(id, "TokenFactor".into(), vec![Ty::ch], operands.collect());
            self.drawing.nodes[node].op = Op::token_factor;
            self.drawing.drawn[chain.node().index()][chain.result()] =
                Some(GraphOperand::Result { node, result: 0 });
        }
    }

    /// Lets the users of a node that is gone follow what it followed.
    fn pass_tokens(&mut self, id: NodeId) {
        for &token in self.drawing.view.dag.operands(id).iter().filter(|value| value.is_token()) {
            self.drawing.drawn[id.index()][token.result()] = self.drawing.get(token);
        }
    }

    fn instructions(&mut self, id: NodeId) {
        let machine_nodes = self.selection[id].machine_nodes();
        for machine_node in machine_nodes.clone() {
            self.machine_node(id, machine_node);
        }
        for value in [id.value(), id.second()] {
            self.drawing.drawn[id.index()][value.result()] =
                self.input(self.selection.result(value));
        }
        let acts = |&machine_node: &usize| {
            self.selection.machine_nodes[machine_node].desc.effects != Effects::empty()
        };
        match machine_nodes.clone().rfind(acts).or(machine_nodes.last()) {
            Some(machine_node) => self.drawing.add_tokens(self.machine_nodes[machine_node], id),
            None => self.pass_tokens(id),
        }
    }

    /// The branch of a `select`, glued to the phi that joins its arms.
    fn diamond(&mut self, id: NodeId) {
        let node = self.drawing.view.dag[id];
        let mut operands: Vec<_> =
            [1, 2].into_iter().filter_map(|arm| self.value(node.operand(arm))).collect();
        for machine_node in self.selection[id].machine_nodes() {
            self.machine_node(id, machine_node);
        }
        if let Some(branch) = self.selection[id]
            .machine_nodes()
            .last()
            .map(|machine_node| self.machine_nodes[machine_node])
        {
            let results = &mut self.drawing.nodes[branch].results;
            operands.push(GraphOperand::Result { node: branch, result: results.len() });
            results.push(Ty::glue);
        }
        let phi = self.drawing.push(id, "PHI".into(), Vec::new(), operands);
        self.drawing.nodes[phi].is_instruction = true;
        self.drawing.add_result(phi, id.value());
    }

    fn machine_node(&mut self, id: NodeId, index: usize) {
        let machine_node = &self.selection.machine_nodes[index];
        let inputs = self.selection.inputs_of(machine_node).iter();
        let writes = |input: &&MachineOperand| matches!(input, MachineOperand::Fixed(reg) if reg.defined().is_some());
        let inputs = inputs.filter(|input| !writes(input));
        let operands = inputs.filter_map(|&input| self.input(input)).collect();
        let node = self.drawing.push(
            id,
            machine_node.desc.name.into(),
            self.outputs(machine_node),
            operands,
        );
        self.drawing.nodes[node].is_instruction = true;
        self.machine_nodes[index] = node;
    }

    fn outputs(&self, machine_node: &MachineNode) -> Vec<Ty> {
        if machine_node.desc.generic.is_some() {
            return Vec::from_iter((machine_node.ty != Ty::none).then_some(machine_node.ty));
        }
        let outputs =
            machine_node.desc.form.operands[..machine_node.desc.form.outputs.into()].iter();
        let types = outputs.map(|output| match output.kind {
            Kind::Reg(class) if !class.types.contains(&machine_node.ty) => class.types[0],
            _ => machine_node.ty,
        });
        types.map(|ty| self.drawing.view.machine.resolve(ty)).collect()
    }

    fn input(&mut self, input: MachineOperand) -> Option<GraphOperand> {
        match input {
            MachineOperand::Nothing => None,
            MachineOperand::Value(value) => self.value(value),
            MachineOperand::Output { machine_node, index } => Some(GraphOperand::Result {
                node: self.machine_nodes[machine_node as usize],
                result: index.into(),
            }),
            MachineOperand::Fixed(operand)
                if let Some(&read) = operand.reg().and_then(|reg| self.registers.get(&reg)) =>
            {
                self.drawing.get(read)
            }
            MachineOperand::Fixed(operand) => {
                Some(GraphOperand::Leaf(labels::operand(self.drawing.view, operand)))
            }
        }
    }

    fn value(&mut self, value: Value) -> Option<GraphOperand> {
        let id = value.node();
        if self.selection[id].placement == Placement::Deferred && self.drawing.get(value).is_none()
        {
            self.instructions(id);
        }
        self.drawing.get(value)
    }
}
