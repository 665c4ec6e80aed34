//! How nodes are used. They have no use lists, so a phase that needs to know counts first.

use super::{Dag, NodeId, Value};

/// How often live nodes use a node's values, and how often its chain or glue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeUses([u32; 2]);

impl NodeUses {
    pub(crate) const DEAD: NodeUses = NodeUses([0; 2]);

    #[inline]
    pub(crate) fn is_live(self) -> bool {
        self.0 != [0; 2]
    }

    /// How often its values are used.
    #[inline]
    pub(crate) fn count(self) -> u32 {
        self.0[0]
    }
}

impl Dag {
    /// Finds for each node whether it is live, and how often live nodes use its values.
    pub(crate) fn count_uses(&self, uses: &mut Vec<NodeUses>) {
        let count = self.nodes.len();
        uses.clear();
        uses.resize(count, NodeUses::DEAD);
        let uses = &mut uses[..count];
        uses[self.root.unwrap_or(Dag::ENTRY).node().index()].0[1] = 1;
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if node.count == 0 || !uses[index].is_live() {
                continue;
            }
            // The operands that a node lacks are out of range.
            let mut note = |operand: &Value| {
                if let Some(uses) = uses.get_mut(operand.node().index()) {
                    uses.0[usize::from(operand.is_token())] += 1;
                }
            };
            if node.count <= 3 {
                for operand in &node.operands {
                    note(operand);
                }
            } else {
                for operand in self.operands(NodeId(index as u32)) {
                    note(operand);
                }
            }
        }
    }
}

/// How the live nodes of a legal DAG use a node: a count of the uses of its values, over a few
/// flags. The operation legalizer works it out, for the selector.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Usage(pub(crate) u32);

impl Usage {
    pub(crate) const LIVE: u32 = 1;
    /// Some use is not as the address of an access.
    pub(crate) const COMPUTED_WITH: u32 = 2;
    /// Some use is not as a condition that a branch takes whole.
    pub(crate) const AS_VALUE: u32 = 4;
    /// It is needed even if its values are not.
    pub(crate) const EFFECT: u32 = 8;
    pub(crate) const ONE_USE: u32 = 16;
    pub(crate) const PLAIN: u32 = Usage::LIVE | Usage::COMPUTED_WITH | Usage::AS_VALUE;

    #[inline]
    pub(crate) fn add(&mut self, operand: Value, flags: u32) {
        self.0 = match operand.is_token() {
            true => self.0 | Usage::LIVE | Usage::COMPUTED_WITH,
            false => (self.0 + Usage::ONE_USE) | flags,
        };
    }

    #[inline]
    pub(crate) fn is_live(self) -> bool {
        self.0 != 0
    }

    #[inline]
    pub(crate) fn count(self) -> u32 {
        self.0 / Usage::ONE_USE
    }

    #[inline]
    pub(crate) fn has_effect(self) -> bool {
        self.0 & Usage::EFFECT != 0
    }

    #[inline]
    pub(crate) fn is_computed_with(self) -> bool {
        self.0 & Usage::COMPUTED_WITH != 0
    }

    /// Whether it is a comparison that only branches use, and they have a pattern for it.
    #[inline]
    pub(crate) fn is_condition(self) -> bool {
        self.count() != 0 && self.0 & Usage::AS_VALUE == 0
    }
}
