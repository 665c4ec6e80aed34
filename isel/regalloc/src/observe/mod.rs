//! Watching the allocator work. Nothing is formatted or collected without an observer.

mod chart;
mod log;
mod moves;
mod observer;
mod slot_ranges;

pub(crate) use log::Log;
pub(crate) use moves::EmittedMove;
pub use observer::{
    Action, Chart, ChartInterval, ChartMove, Decision, MoveCause, Observer, Place, Row,
};
