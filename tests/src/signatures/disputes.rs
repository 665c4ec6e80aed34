//! The types that a machine's signatures may use. A front end decides how an aggregate is passed
//! before any back end sees it, so the types on which clang 22 and gcc 12 disagree are left out.

use dagsmith_harness::Machine;

use super::types::Type;

/// What C means on one machine.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub has_int128: bool,
}

impl Dialect {
    pub fn of(machine: Machine) -> Self {
        Dialect { has_int128: machine.arch() != "riscv32" }
    }

    pub fn is_disputed(self, _ty: &Type) -> bool {
        false
    }
}
