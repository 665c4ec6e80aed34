//! Looks after the values that splitting has left without a register for some of their slots.
//!
//! By now it is known where each value is in memory. Three things remain to decide:
//!
//! - [`slots`]: which stack slot it has;
//! - [`scratch`]: whether the frame has grown so large that reaching it takes a register;
//! - [`stores`]: where the value is stored to its slot.
//!
//! Reloads need no decision. There is one wherever a part starts and no other part hands over.

mod scratch;
mod slots;
mod stores;

pub(crate) use scratch::reserve_scratch;
pub(crate) use slots::{SpillSlots, new_slot};
pub(crate) use stores::{Store, StorePlacement, StoreSite};
