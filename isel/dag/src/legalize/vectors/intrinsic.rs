//! A target's intrinsic takes each vector whole, in one register, and gives its result in one.

use dagsmith_desc::{Machine, Ty};

use super::split::Packed;
use super::{Values, VectorLegalizer};
use crate::graph::vector::{VectorType, has_vector_registers};
use crate::graph::{Node, NodeId, Value};

/// The one register that holds a `vector`. A narrow one takes the low lanes.
fn register_for(machine: &Machine, vector: VectorType) -> Option<Ty> {
    let ty = machine.vector_register_for(vector.bits());
    let fits = vector.bits() <= ty.bits().into() && matches!(vector.lane.bits(), 8 | 16 | 32 | 64);
    (fits && has_vector_registers(machine)).then_some(ty)
}

impl VectorLegalizer<'_, '_> {
    pub(super) fn intrinsic(&mut self, id: NodeId, node: &Node, operands: &[Value]) {
        let operands: Values = operands.iter().map(|&operand| self.argument(operand)).collect();
        let result = self.dag.vector_type(node.ty);
        let ty = result.map_or(node.ty, |vector| self.register_or_fail(vector));
        let new = self.dag.add(Node { ty, ..*node }, &operands);
        self.rewrite.replace_node(id, new);
        if let Some(VectorType { lane, lanes }) = result {
            let registers = self.split_up(new.value());
            self.set_registers(
                id.value(),
                Packed { registers, width: lane.bits(), count: lanes as usize },
            );
        }
    }

    fn argument(&mut self, old: Value) -> Value {
        let Some(vector) =
            Some(old).filter(|it| !it.is_token()).and_then(|it| self.vector_type(it))
        else {
            return self.rewrite.get(old);
        };
        let ty = self.register_or_fail(vector);
        if self.error.is_some() {
            self.dag.undef(ty)
        } else {
            self.whole_register(ty, old, vector.lane.bits(), 0)
        }
    }

    fn register_or_fail(&mut self, vector: VectorType) -> Ty {
        register_for(self.machine, vector).unwrap_or_else(|| {
            let VectorType { lane, lanes } = vector;
            self.fail(format!("no register holds the v{lanes}{lane} of this intrinsic"), lane, 0);
            Ty::v128
        })
    }
}
