//! Vector types, and the nodes that make vectors and take them apart.
//!
//! Until [vector legalization](crate::legalize::vectors), a vector of the IR is one value, whatever
//! its lanes and however many there are, and the usual operators work on each lane. Afterwards the
//! only vectors are registers.
//!
//! A [`Ty`] has 16 bits, which name every vector of up to 512 lanes of the common types. Any other,
//! such as `<3 x i7>`, is *extended*: its `Ty` is an index into a table of the DAG.

use dagsmith_desc::{ByteOrder, Machine, Op, Ty};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::known_bits::low_bits;
use super::{Dag, Node, Value};

/// The width of the registers into which vectors are cut. A wider register holds two of them.
pub(crate) const REGISTER_BITS: u32 = Ty::v128.bits();

/// In the mask of a `vector_shuffle`, a lane that may have any value.
pub(crate) const ANY_LANE: u32 = u32::MAX;

/// The lanes of a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[doc(alias = "EVT")]
pub(crate) struct VectorType {
    pub lane: Ty,
    pub lanes: u32,
}

/// What the nodes of a DAG with vectors refer to.
#[derive(Default, Debug)]
pub(crate) struct VectorTables {
    extended: IndexSet<VectorType, FxBuildHasher>,
    masks: Vec<Box<[u32]>>,
}

/// Whether `machine` keeps vectors in registers. All shapes see the same bits only if the first
/// byte in memory is the lowest.
#[inline]
pub(crate) fn has_vector_registers(machine: &Machine) -> bool {
    machine.is_legal(Ty::v128) && machine.target().hooks.byte_order == ByteOrder::Little
}

impl VectorType {
    pub fn bits(self) -> u64 {
        u64::from(self.lane.bits()) * u64::from(self.lanes)
    }

    /// The bits that each lane takes in a register. A lane of `i1` is all ones or zeros there, and
    /// as wide as lets the vector fill one register.
    pub fn lane_width(self) -> u32 {
        match self.lane {
            Ty::i1 => 1 << (REGISTER_BITS / self.lanes).clamp(8, 64).ilog2(),
            lane => lane.bits(),
        }
    }

    /// Whether `machine` has registers for it.
    pub fn fits_registers(self, machine: &Machine) -> bool {
        has_vector_registers(machine)
            && self.lanes > 1
            && matches!(self.lane_width(), 8 | 16 | 32 | 64)
    }
}

impl Dag {
    /// Whether the DAG may have a value of a vector type, other than a register.
    #[inline]
    pub(crate) fn has_vectors(&self) -> bool {
        self.tables.vectors.is_some()
    }

    /// Whether the table of extended types has no room for those of one more instruction.
    pub(crate) fn is_short_of_vector_types(&self) -> bool {
        const SPARE: usize = 16;
        let count = self.tables.vectors.as_ref().map_or(0, |tables| tables.extended.len());
        count + SPARE > Ty::MAX_EXTENDED
    }

    /// The type of a vector of `lanes` lanes of type `lane`.
    pub(crate) fn vector_of(&mut self, lane: Ty, lanes: u32) -> Ty {
        let tables = self.tables.vectors.get_or_insert_default();
        Ty::vector(lane, lanes).unwrap_or_else(|| {
            Ty::extended(tables.extended.insert_full(VectorType { lane, lanes }).0)
        })
    }

    /// The lanes of `ty`, unless it is a scalar or a register.
    #[inline]
    pub(crate) fn vector_type(&self, ty: Ty) -> Option<VectorType> {
        if !ty.has_lanes() {
            return None;
        }
        Some(match ty.extended_index() {
            Some(index) => self.tables.vectors.as_ref()?.extended[index],
            None => VectorType { lane: ty.lane(), lanes: ty.lanes() },
        })
    }

    /// The type of a lane of `ty`. A scalar is its own lane.
    #[inline]
    pub(crate) fn lane_ty(&self, ty: Ty) -> Ty {
        self.vector_type(ty).map_or(ty, |vector| vector.lane)
    }

    /// `lane`, or if `like` is a vector, a vector of as many of those.
    #[inline]
    pub(crate) fn with_lane(&mut self, like: Ty, lane: Ty) -> Ty {
        self.vector_type(like).map_or(lane, |vector| self.vector_of(lane, vector.lanes))
    }

    /// The width of any type.
    pub(crate) fn bits(&self, ty: Ty) -> u64 {
        self.vector_type(ty).map_or(ty.bits().into(), VectorType::bits)
    }

    /// The name of any type.
    pub(crate) fn type_name(&self, ty: Ty) -> String {
        match self.vector_type(ty) {
            Some(VectorType { lane, lanes }) => format!("v{lanes}{lane}"),
            None => ty.to_string(),
        }
    }

    /// `scalar` in each lane of a `ty`; itself, if that is no vector.
    #[inline]
    pub(crate) fn splat(&mut self, ty: Ty, scalar: Value) -> Value {
        if ty.has_lanes() { self.op(Op::splat, ty, &[scalar]) } else { scalar }
    }

    /// The integer that `value` is, or has in every lane.
    #[inline]
    pub(crate) fn as_number(&self, value: Value) -> Option<i64> {
        let node = &self[value];
        let is_splat = node.op == Op::splat && node.ty.has_lanes();
        self.as_constant(if is_splat { node.operand(0) } else { value })
    }

    /// The vector of `lanes`.
    pub(crate) fn build_vector(&mut self, lanes: &[Value]) -> Value {
        let ty = self.vector_of(self.ty(lanes[0]), lanes.len() as u32);
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.splat(ty, lanes[0]);
        }
        let (first, rest) = lanes.split_at(lanes.len().min(u16::MAX.into()));
        let mut vector = self.add(Node::new(Op::build_vector, ty), first).value();
        for (&lane, index) in rest.iter().zip(first.len()..) {
            let index = self.constant(Ty::i32, index as i64);
            vector = self.op(Op::insert_element, ty, &[vector, lane, index]);
        }
        vector
    }

    /// Lane number `index` of `vector`.
    pub(crate) fn extract_element(&mut self, vector: Value, index: u32) -> Value {
        let index = self.constant(Ty::i32, index.into());
        self.op(Op::extract_element, self.lane_ty(self.ty(vector)), &[vector, index])
    }

    /// The lanes that `mask` lists, which numbers those of `y` after those of `x`.
    pub(crate) fn vector_shuffle(&mut self, x: Value, y: Value, mask: Box<[u32]>) -> Value {
        let ty = self.vector_of(self.lane_ty(self.ty(x)), mask.len() as u32);
        let masks = &mut self.tables.vectors.get_or_insert_default().masks;
        let node = Node::new(Op::vector_shuffle, ty).with_payload(masks.len() as i64);
        masks.push(mask);
        self.add(node, &[x, y]).value()
    }

    /// `count` lanes of `vector`, from number `start` on. Those past its end are undefined.
    pub(crate) fn subvector(&mut self, vector: Value, start: u32, count: u32) -> Value {
        let lanes = self.vector_type(self.ty(vector)).map_or(0, |it| it.lanes);
        if start == 0 && count == lanes {
            return vector;
        }
        let source = |index: u32| start.checked_add(index).filter(|&lane| lane < lanes);
        let mask = (0..count).map(|index| source(index).unwrap_or(ANY_LANE)).collect();
        self.vector_shuffle(vector, vector, mask)
    }

    /// The mask of a `vector_shuffle` node.
    pub(crate) fn shuffle_mask(&self, node: &Node) -> &[u32] {
        let tables = self.tables.vectors.as_ref().expect("a shuffle has made the tables");
        &tables.masks[node.payload as usize]
    }

    /// The constant `value` as the number of a lane.
    pub(crate) fn as_lane_number(&self, value: Value) -> Option<u64> {
        Some(self.as_constant(value)? as u64 & self.ty(value).mask())
    }

    /// A vector register of type `ty` that has `bits` where `defined` has ones, in each half if it has
    /// two. Free bits repeat the others if
    /// they can, since patterns make such constants without reading memory.
    pub(crate) fn register_constant(
        &mut self,
        machine: &Machine,
        ty: Ty,
        bits: u128,
        defined: u128,
    ) -> Value {
        /// A constant that takes more instructions than this is read from memory.
        const MAX_COST: u32 = 2;
        let with_period = |width: u32| {
            let lanes =
                (0..REGISTER_BITS).step_by(width as usize).map(|shift| (bits >> shift) as u64);
            repeat(width, lanes.fold(0, |all, lane| all | lane))
        };
        let repeating =
            [8, 16, 32, 64].map(with_period).into_iter().find(|it| it & defined == bits);
        let max_cost = MAX_COST.min(machine.target().hooks.max_constant_cost);
        match repeating {
            Some(it) if machine.rules().constant_cost(ty, it as i64) <= max_cost => {
                self.constant(ty, it as i64)
            }
            _ => {
                let bits = repeating.unwrap_or(bits);
                let words = [bits as u64, (bits >> 64) as u64];
                self.wide_constant(ty, &words.repeat((ty.bits() / REGISTER_BITS) as usize))
            }
        }
    }
}

/// The bits of a register with the low `width` bits of `lane` in every lane.
pub(crate) fn repeat(width: u32, lane: u64) -> u128 {
    u128::from(lane & low_bits(width)) * (u128::MAX / u128::from(low_bits(width)))
}
