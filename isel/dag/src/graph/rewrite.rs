//! How a phase changes a DAG: it walks the live nodes in order and writes each, or what replaces
//! it, to a fresh arena. Users find a replacement through a forwarding table, so nodes need no use
//! lists, dead ones vanish, and the arena stays in source order.

use smallvec::SmallVec;

use super::{Dag, Node, NodeId, NodeUses, Value};

/// The state of one phase. A thread keeps one and reuses its buffers.
#[derive(Default, Debug)]
pub struct Rewrite {
    /// The DAG as it was.
    pub old: Dag,
    uses: Vec<NodeUses>,
    forward: Vec<[Value; 4]>,
}

impl Rewrite {
    /// Moves the nodes of `dag` to [`Rewrite::old`], and leaves it ready for the new ones.
    pub fn begin(&mut self, dag: &mut Dag) {
        std::mem::swap(&mut self.old, dag);
        std::mem::swap(&mut self.old.tables, &mut dag.tables);
        dag.clear_nodes();
        self.old.count_uses(&mut self.uses);
        self.forward.clear();
        self.forward.resize(self.old.node_count(), [Value::NONE; 4]);
        self.replace_node(Dag::ENTRY.node(), Dag::ENTRY.node());
        self.uses[0] = NodeUses::DEAD;
    }

    /// Whether the phase must write the old node `id`; if so, new nodes get its origin.
    #[inline]
    pub fn enter(&self, id: NodeId, dag: &mut Dag) -> bool {
        dag.origin = Some(self.old[id].origin);
        self.is_live(id)
    }

    #[inline]
    pub(crate) fn is_live(&self, id: NodeId) -> bool {
        self.uses[id.index()].is_live()
    }

    /// How often live nodes use the values of an old node.
    #[inline]
    pub fn uses(&self, id: NodeId) -> u32 {
        self.uses[id.index()].count()
    }

    /// What an old value has become.
    #[inline]
    pub fn get(&self, old: Value) -> Value {
        self.forward.as_flattened()[old.0 as usize]
    }

    /// What the operands of an old node have become.
    #[inline(always)]
    pub fn operands(&self, id: NodeId) -> SmallVec<[Value; 4]> {
        let count @ 0..=3 = self.old[id].count else { return self.many_operands(id) };
        let [a, b, c] = self.few_operands(id);
        SmallVec::from_buf_and_len([a, b, c, Value::NONE], count.into())
    }

    #[inline(always)]
    fn few_operands(&self, id: NodeId) -> [Value; 3] {
        let [a, b, c] = self.old[id].operands;
        let forward = self.forward.as_flattened();
        let get = |old: Value| *forward.get(old.0 as usize).unwrap_or(&Value::NONE);
        [get(a), get(b), get(c)]
    }

    /// Writes an old node of at most three operands as it is, without looking for an equal one.
    #[inline(always)]
    pub(crate) fn copy(&mut self, id: NodeId, dag: &mut Dag) -> NodeId {
        let new = dag.push(Node { operands: self.few_operands(id), ..self.old[id] });
        self.replace_node(id, new);
        new
    }

    #[inline(never)]
    fn many_operands(&self, id: NodeId) -> SmallVec<[Value; 4]> {
        self.old.operands(id).iter().map(|&operand| self.get(operand)).collect()
    }

    /// Records what an old value has become.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        self.forward[old.node().index()][old.result()] = new;
    }

    /// Records that each result of an old node has become that result of a new one.
    #[inline]
    pub fn replace_node(&mut self, old: NodeId, new: NodeId) {
        self.forward[old.index()] = [new.value(), new.second(), new.chain(), new.glue()];
    }

    /// Gives `dag` its root.
    pub fn finish(&mut self, dag: &mut Dag) {
        dag.root = self.old.root.map(|root| self.get(root));
        if let Some(mut trail) = dag.tables.trail.take() {
            trail.forward(self, dag);
            dag.tables.trail = Some(trail);
        }
        dag.trade_tables(&mut self.old);
    }
}
