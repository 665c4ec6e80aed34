//! The real registers. The macro adds the pairs of page zero, in which compiled code keeps its values.

dagsmith::desc::accumulator_registers! {
    A = 0, X = 1, S = 2, F = 3;

    /// The accumulator.
    class ACC: i8 = [A];
    /// The index, which is added to a pointer.
    class INDEX: i8 = [X];
    /// Points at the last byte that was pushed, within page one.
    class STACK: i8 = [S];
    /// Negative, zero and carry. A difference that borrows sets the carry.
    class FLAGS: flags = [F];
}
