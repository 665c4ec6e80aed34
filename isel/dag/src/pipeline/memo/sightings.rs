//! Tells at little cost whether a DAG may have come before. Most new ones never come again, and
//! are worth neither a key nor an entry. A wrong answer only costs time.

use dagsmith_desc::Op;

use crate::{Dag, Node};

/// How many of the top bits of a fingerprint choose its bit in the table.
const BITS: u32 = 18;

#[derive(Default)]
pub(super) struct Sightings {
    seen: Vec<u64>,
    /// How many more DAGs are noted before all are forgotten.
    room: u32,
}

impl Sightings {
    /// Notes a DAG by its fingerprint, and returns whether one like it was noted before.
    #[inline]
    pub fn note(&mut self, print: u32) -> bool {
        if self.room == 0 {
            self.seen = vec![0; (1 << BITS) / 64];
            self.room = (1 << BITS) / 4;
        }
        self.room -= 1;
        let at = (print >> (32 - BITS)) as usize;
        let (word, bit) = (&mut self.seen[at / 64], 1 << (at % 64));
        std::mem::replace(word, *word | bit) & bit != 0
    }
}

/// The same for DAGs that have the same key, and for a few others.
#[inline]
pub(in crate::pipeline) fn fingerprint(dag: &Dag) -> u32 {
    (dag.nodes.iter().fold(0, mix) >> 32) as u32
}

#[inline]
fn mix(print: u64, node: &Node) -> u64 {
    let number = std::hint::select_unpredictable(node.op == Op::constant, node.payload, 0);
    let [a, b, _] = node.operands.map(|operand| u64::from(operand.0));
    let kind = node.op as u64 | u64::from(node.ty.code() ^ node.suffix.code() << 4) << 8;
    (print.rotate_left(23) ^ kind ^ (a + (b << 12)) << 16 ^ (number as u64).rotate_left(40))
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
