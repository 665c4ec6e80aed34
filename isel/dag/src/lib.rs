//! The SelectionDAG of dagsmith: build, legalize, combine, select, schedule.
