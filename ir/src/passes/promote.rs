//! Turns the scalar allocas of unoptimised IR into SSA values.
//!
//! Only two kinds hide anything from an analysis of memory, and only they are promoted: those that
//! hold pointers, and those that hold nothing but constants, such as the number by which a cleanup
//! knows where to go next. A *cell* is such an alloca that is only ever loaded and stored whole.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Budget, Exhausted};
use crate::cfg::Cfg;
use crate::debug::{DebugOperand, DebugRecord, RecordKind};
use crate::{Block, Body, Intrinsic, Module, Op, Type, Value};

struct Cell {
    ty: Type,
    /// Its loads, stores and lifetime markers, block by block in order.
    uses: Vec<Value>,
}

/// What a cell holds when a block starts, for each block that may read that value.
type OnEntry = FxHashMap<Block, Content>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    /// No predecessor has been visited yet.
    Pending,
    Value(Value),
    /// The predecessors of this block disagree.
    Phi(Block),
}

/// Promotes the cells of a pruned body. After `setjmp` a register may hold a stale value where
/// memory would not, so if `returns_twice`, cells that change stay in memory.
pub(super) fn promote(
    module: &Module,
    body: &mut Body,
    cfg: &Cfg,
    returns_twice: bool,
    budget: &mut Budget,
) {
    let mut edits = Edits::default();
    let declared = declarations(body);
    for (alloca, cell) in find_cells(module, body, cfg) {
        let mut stores = cell.uses.iter().filter(|&&inst| stored(body, inst).is_some());
        if returns_twice && stores.nth(1).is_some() {
            continue;
        }
        let first_phi = edits.phis.len();
        let Ok(()) = promote_cell(body, cfg, &cell, &mut edits, budget) else { break };
        for &record in declared.get(&alloca).into_iter().flatten() {
            follow_variable(body, record, &cell, &edits.phis[first_phi..]);
        }
        edits.removed.extend(cell.uses.iter().copied().chain([alloca]));
    }
    edits.apply(body);
    if !declared.is_empty() {
        let is_gone = |address: &Value| body.is_deleted(*address);
        let gone: FxHashSet<_> =
            declared.iter().filter(|it| is_gone(it.0)).flat_map(|it| it.1).collect();
        body.retain_debug_records(|record| !gone.contains(record));
    }
}

/// The variables that are declared to be at each address.
fn declarations(body: &Body) -> FxHashMap<Value, Vec<DebugRecord>> {
    let mut declared: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let insts = body.all_insts().take_while(|_| body.has_debug_records());
    for record in insts.flat_map(|inst| body.debug_records(inst)) {
        if let (RecordKind::Declare, Some(DebugOperand::Value(address))) =
            (record.kind, body.record_operands(record).next())
        {
            declared.entry(address).or_default().push(*record);
        }
    }
    declared
}

/// Says that the variable of `declared`, which lived in `cell`, has each value that the cell gets.
fn follow_variable(body: &mut Body, declared: DebugRecord, cell: &Cell, phis: &[(Block, Value)]) {
    let DebugRecord { variable, loc, fragment, expression, .. } = declared;
    // The cell is the variable, or else holds the variable's address.
    let (kind, expression) = match *body.expression(expression) {
        [] => (RecordKind::Value, expression),
        [op] if op == gimli::DW_OP_deref.0.into() => (RecordKind::Declare, Default::default()),
        _ => return,
    };
    let at_top = |&(block, phi): &(Block, Value)| (body.insts(block)[body.phis(block).len()], phi);
    let stores = cell.uses.iter().filter_map(|&inst| Some((inst, stored(body, inst)?)));
    let assignments: Vec<_> = phis.iter().map(at_top).chain(stores).collect();
    for (before, value) in assignments {
        let operand = [DebugOperand::Value(value)];
        let record = body.make_record(kind, variable, loc, fragment, expression, &operand);
        body.add_debug_record(before, record);
    }
}

fn stored(body: &Body, inst: Value) -> Option<Value> {
    matches!(body.op(inst)?, Op::Store(_)).then(|| body.operands(inst)[0])
}

fn find_cells(module: &Module, body: &Body, cfg: &Cfg) -> Vec<(Value, Cell)> {
    let mut cells: IndexMap<Value, Option<Cell>, FxBuildHasher> = IndexMap::default();
    for &inst in body.insts(Block::ENTRY) {
        if let Some(Op::Alloca { ty, .. }) = body.op(inst)
            && (ty == Type::PTR || ty.is_int())
            && body.as_uint(body.operands(inst)[0]) == Some(1)
        {
            cells.insert(inst, Some(Cell { ty, uses: Vec::new() }));
        }
    }
    for &inst in cfg.reverse_post_order().iter().flat_map(|&block| body.insts(Block(block))) {
        for (position, operand) in body.operands(inst).iter().enumerate() {
            let Some(entry) = cells.get_mut(operand) else { continue };
            match entry {
                Some(cell) if is_whole_use(module, body, inst, position, cell.ty) => {
                    cell.uses.push(inst)
                }
                _ => *entry = None,
            }
        }
    }
    cells.into_iter().filter_map(|(alloca, cell)| Some((alloca, cell?))).collect()
}

fn is_whole_use(module: &Module, body: &Body, inst: Value, position: usize, ty: Type) -> bool {
    match body.op(inst) {
        Some(Op::Load(access)) => access.is_plain() && body.ty(inst) == ty,
        Some(Op::Store(access)) => {
            let [value] = body.operand_array(inst);
            let telling = ty == Type::PTR || body.is_constant(value);
            access.is_plain() && position == 1 && body.ty(value) == ty && telling
        }
        Some(Op::Call) => matches!(
            body.call(inst).and_then(|call| call.intrinsic(module)),
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
        ),
        _ => false,
    }
}

fn promote_cell(
    body: &mut Body,
    cfg: &Cfg,
    cell: &Cell,
    edits: &mut Edits,
    budget: &mut Budget,
) -> Result<(), Exhausted> {
    let mut last_stored = FxHashMap::default();
    let mut loads = Vec::new();
    for &inst in &cell.uses {
        let Some(block) = body.block_of(inst) else { continue };
        if let Some(value) = stored(body, inst) {
            last_stored.insert(block, value);
        } else if matches!(body.op(inst), Some(Op::Load(_))) {
            loads.push((inst, block, last_stored.get(&block).copied()));
        }
    }
    let exposed = loads.iter().filter(|load| load.2.is_none()).map(|load| load.1).collect();
    let undefined = body.const_undef(cell.ty);
    let mut flow = Flow { cfg, last_stored, on_entry: OnEntry::default() };
    let blocks = flow.solve(exposed, undefined, budget)?;

    let joins = blocks.iter().filter(|&block| flow.on_entry[block] == Content::Phi(*block));
    let phis: IndexMap<Block, Value, FxBuildHasher> =
        joins.map(|&block| (block, body.create(Op::Phi, cell.ty, &[], &[]))).collect();
    let value = |content| match content {
        Content::Pending => undefined,
        Content::Value(value) => value,
        Content::Phi(block) => phis[&block],
    };
    for (&block, &phi) in &phis {
        for &from in cfg.predecessors(block.0) {
            body.add_incoming(phi, value(flow.on_exit(Block(from))), Block(from));
        }
        edits.phis.push((block, phi));
    }
    for (load, block, local) in loads {
        edits.loaded.insert(load, local.unwrap_or_else(|| value(flow.on_entry[&block])));
    }
    Ok(())
}

/// How the value of one cell flows between blocks.
struct Flow<'a> {
    cfg: &'a Cfg,
    last_stored: FxHashMap<Block, Value>,
    on_entry: OnEntry,
}

impl Flow<'_> {
    fn on_exit(&self, block: Block) -> Content {
        let stored = self.last_stored.get(&block).map(|&value| Content::Value(value));
        stored.or_else(|| self.on_entry.get(&block).copied()).unwrap_or(Content::Pending)
    }

    /// Fills `on_entry`, given the blocks that load before they store. Returns its blocks in order.
    fn solve(
        &mut self,
        mut work: Vec<Block>,
        undefined: Value,
        budget: &mut Budget,
    ) -> Result<Vec<Block>, Exhausted> {
        let mut blocks = Vec::new();
        let mut edges = 0;
        while let Some(block) = work.pop() {
            let start =
                if block == Block::ENTRY { Content::Value(undefined) } else { Content::Pending };
            if self.on_entry.insert(block, start).is_none() {
                blocks.push(block);
                let predecessors = self.cfg.predecessors(block.0).iter().map(|&from| Block(from));
                edges += predecessors.len();
                work.extend(predecessors.filter(|from| !self.last_stored.contains_key(from)));
            }
        }
        blocks.sort_unstable_by_key(|block| self.cfg.position(block.0));
        loop {
            budget.spend(4 * (blocks.len() + edges))?;
            if blocks.iter().filter(|&&block| self.update(block)).count() == 0 {
                return Ok(blocks);
            }
        }
    }

    /// Takes in what the predecessors of `block` hold, and says whether that changed anything.
    fn update(&mut self, block: Block) -> bool {
        let old = self.on_entry[&block];
        let incoming = self.cfg.predecessors(block.0).iter().map(|&from| self.on_exit(Block(from)));
        let mut incoming = incoming.filter(|&content| content != Content::Pending);
        let Some(first) = incoming.next().filter(|_| old != Content::Phi(block)) else {
            return false;
        };
        let new =
            if incoming.all(|content| content == first) { first } else { Content::Phi(block) };
        self.on_entry.insert(block, new);
        new != old
    }
}

/// The changes for all cells, which take one sweep to apply.
#[derive(Default)]
struct Edits {
    removed: Vec<Value>,
    phis: Vec<(Block, Value)>,
    /// What each load gives, which may be another removed load.
    loaded: IndexMap<Value, Value, FxBuildHasher>,
}

impl Edits {
    fn apply(mut self, body: &mut Body) {
        if self.removed.is_empty() {
            return;
        }
        let mut stays = vec![true; body.value_count()];
        for inst in self.removed.iter() {
            stays[inst.index()] = false;
        }
        body.retain_insts(|inst| stays[inst.index()]);
        self.phis.sort_by_key(|phi| phi.0);
        for phis in self.phis.chunk_by(|first, second| first.0 == second.0) {
            let block = phis[0].0;
            let insts = phis.iter().map(|phi| phi.1).chain(body.insts(block).iter().copied());
            body.set_insts(block, &insts.collect::<Vec<_>>());
        }
        let mut chain = Vec::new();
        body.replace_uses(|mut value| {
            while let Some((index, _, &next)) = self.loaded.get_full(&value) {
                chain.push(index);
                value = next;
            }
            for index in chain.drain(..) {
                self.loaded[index] = value;
            }
            value
        });
    }
}
