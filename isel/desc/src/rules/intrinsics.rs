//! Which intrinsics the rules name, and whether the machine can select them.

use rustc_hash::FxHashMap;

use super::{Root, Rules};
use crate::lowering::intrinsic_id;
use crate::{Features, Op};

/// For each intrinsic's id, the features that the machine lacks for it.
pub(super) type Index = FxHashMap<i64, Result<(), Features>>;

impl Rules<'_> {
    /// `None` if no row or pattern names the intrinsic. An error has the fewest features that would
    /// let the machine select it.
    pub fn intrinsic(self, name: &str) -> Option<Result<(), Features>> {
        self.cache.intrinsics.get_or_init(|| self.index()).get(&intrinsic_id(name)).copied()
    }

    fn index(self) -> Index {
        let mut index = Index::default();
        let distance = |found: Result<(), Features>| found.err().map(|it| it.bits().count_ones());
        for &origin in self.origins(Root { op: Op::intrinsic, has_shape: false }) {
            let Some(id) = origin.intrinsic() else { continue };
            let found = match origin.is_available(self.machine) {
                true => Ok(()),
                false => Err(origin.requires().all - self.machine.features()),
            };
            let best = index.entry(id).or_insert(found);
            if distance(found) < distance(*best) {
                *best = found;
            }
        }
        index
    }
}
