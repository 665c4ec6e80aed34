//! Who watches the DAGs.

/// Watches the DAGs.
pub trait Observer {}
