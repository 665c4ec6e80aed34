//! Watching the allocator work. Nothing is formatted or collected without an observer.

mod chart;
mod log;
mod observer;

pub(crate) use chart::chart;
pub(crate) use log::Log;
pub use observer::{Chart, ChartInterval, Observer, Place, Row};
