//! Draws a DAG whose instructions are chosen, with a node for each instruction.

use dagsmith_desc::{Effects, Kind, Op, Ty};

use super::graph::Drawing;
use super::{GraphOperand, labels};
use crate::select::{Input, State, Step};
use crate::{NodeId, Selection, Value};

pub(super) fn draw(drawing: &mut Drawing, selection: &Selection) {
    let dag = drawing.view.dag;
    let mut selected = Selected { drawing, selection, steps: vec![0; selection.steps.len()] };
    for id in dag.ids() {
        match (selection[id].state, dag[id].op) {
            _ if !selected.drawing.live[id.index()] => {}
            (_, Op::entry_token | Op::token_factor) | (State::Placed, Op::copy_from_reg) => {
                selected.drawing.draw(id);
            }
            (State::Export, _) => {
                selected.value(dag[id].operand(0));
                selected.drawing.draw(id);
            }
            (State::Placed, _) => selected.instructions(id),
            (State::Diamond, _) => selected.diamond(id),
            _ => selected.pass_tokens(id),
        }
    }
}

struct Selected<'d, 'a> {
    drawing: &'d mut Drawing<'a>,
    selection: &'d Selection,
    /// The graph's node for each step that is drawn.
    steps: Vec<usize>,
}

impl Selected<'_, '_> {
    /// Lets the users of a node that is gone follow what it followed.
    fn pass_tokens(&mut self, id: NodeId) {
        for &token in self.drawing.view.dag.operands(id).iter().filter(|value| value.is_token()) {
            self.drawing.drawn[id.index()][token.result()] = self.drawing.get(token);
        }
    }

    fn instructions(&mut self, id: NodeId) {
        let steps = self.selection[id].steps();
        steps.clone().for_each(|step| self.step(id, step));
        for value in [id.value(), id.second()] {
            self.drawing.drawn[id.index()][value.result()] =
                self.input(self.selection.result(value));
        }
        let acts = |&step: &usize| self.selection.steps[step].desc.effects != Effects::empty();
        match steps.clone().rfind(acts).or(steps.last()) {
            Some(step) => self.drawing.add_tokens(self.steps[step], id),
            None => self.pass_tokens(id),
        }
    }

    /// The branch of a `select`, glued to the phi that joins its arms.
    fn diamond(&mut self, id: NodeId) {
        let node = self.drawing.view.dag[id];
        let mut operands: Vec<_> =
            [1, 2].into_iter().filter_map(|arm| self.value(node.operand(arm))).collect();
        self.selection[id].steps().for_each(|step| self.step(id, step));
        if let Some(branch) = self.selection[id].steps().last().map(|step| self.steps[step]) {
            let results = &mut self.drawing.nodes[branch].results;
            operands.push(GraphOperand::Result { node: branch, result: results.len() });
            results.push(Ty::glue);
        }
        let phi = self.drawing.push(id, "PHI".into(), Vec::new(), operands);
        self.drawing.nodes[phi].is_instruction = true;
        self.drawing.add_result(phi, id.value());
    }

    fn step(&mut self, id: NodeId, index: usize) {
        let step = &self.selection.steps[index];
        let inputs = self.selection.inputs_of(step).iter();
        let writes = |input: &&Input| matches!(input, Input::Fixed(reg) if reg.defined().is_some());
        let inputs = inputs.filter(|input| !writes(input));
        let operands = inputs.filter_map(|&input| self.input(input)).collect();
        let node = self.drawing.push(id, step.desc.name.into(), self.outputs(step), operands);
        self.drawing.nodes[node].is_instruction = true;
        self.steps[index] = node;
    }

    fn outputs(&self, step: &Step) -> Vec<Ty> {
        if step.desc.generic.is_some() {
            return Vec::from_iter((step.ty != Ty::none).then_some(step.ty));
        }
        let outputs = step.desc.form.operands[..step.desc.form.outputs.into()].iter();
        let types = outputs.map(|output| match output.kind {
            Kind::Reg(class) if !class.types.contains(&step.ty) => class.types[0],
            _ => step.ty,
        });
        types.map(|ty| self.drawing.view.machine.resolve(ty)).collect()
    }

    fn input(&mut self, input: Input) -> Option<GraphOperand> {
        match input {
            Input::Nothing => None,
            Input::Value(value) => self.value(value),
            Input::Output { step, index } => {
                Some(GraphOperand::Result { node: self.steps[step as usize], result: index.into() })
            }
            Input::Fixed(operand) => {
                Some(GraphOperand::Leaf(labels::operand(self.drawing.view, operand)))
            }
        }
    }

    fn value(&mut self, value: Value) -> Option<GraphOperand> {
        let id = value.node();
        if self.selection[id].state == State::Floating && self.drawing.get(value).is_none() {
            self.instructions(id);
        }
        self.drawing.get(value)
    }
}
