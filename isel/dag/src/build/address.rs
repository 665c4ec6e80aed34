//! Addresses: of elements, of globals under each relocation and TLS model, and of blocks.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Features, Op, Ty};
use dagsmith_ir::{
    self as ir, BinaryOp, BlockAddress, CastOp, Flags, GepTerm, GlobalId, Linkage, TlsModel,
};
use dagsmith_mir::Symbol;
use smallvec::SmallVec;

use super::DagBuilder;
use crate::calls::{LibraryArg, library_call};
use crate::function::info::ValueUses;
use crate::function::near_part;
use crate::graph::{Dag, Node, Value};

impl DagBuilder<'_> {
    /// A `getelementptr`, with the constant last, where an access can take it in.
    #[inline]
    pub(super) fn element_address(
        &mut self,
        gep: ir::Value,
        operand: impl Fn(&mut Self, ir::Value) -> Value,
    ) -> Value {
        let body = self.body;
        let types = self.module.types();
        let mut address = operand(self, body.operands(gep)[0]);
        let pointer = self.dag.ty(address);
        let is_absorbed = self.buffers.info.has(gep, ValueUses::ABSORBED);
        let mut terms = SmallVec::<[GepTerm; 4]>::new();
        let mut offset = body.gep_terms(types, gep, |term| terms.push(term));
        if is_absorbed && !terms.is_empty() {
            while let Some((base, more)) = self.as_offset(address) {
                address = base;
                offset = offset.wrapping_add(more);
            }
            // What the access cannot take is added first, where loops and neighbours can share it.
            let near = match self.machine.rules().fits_offset(self.word, offset) {
                true => offset,
                false => near_part(self.machine, offset).unwrap_or(0),
            };
            address = self.dag.offset(address, offset.wrapping_sub(near));
            offset = near;
        }
        for term in terms {
            let mut index = operand(self, term.index);
            if let Some((rest, count)) = self.peel_index(term.index, index).filter(|_| is_absorbed)
            {
                let total = offset.wrapping_add(count.wrapping_mul(term.stride as i64));
                if self.machine.rules().fits_offset(self.word, total) {
                    index = rest;
                    offset = total;
                }
            }
            let index = self.dag.resize(index, pointer, Extend::Sign);
            let stride = term.stride & pointer.mask();
            let scaled = match stride {
                1 => index,
                _ if stride.is_power_of_two() => {
                    self.dag.with_number(Op::shl, index, stride.ilog2().into())
                }
                _ => self.dag.with_number(Op::mul, index, stride as i64),
            };
            address = self.dag.binary(Op::add, address, scaled);
        }
        self.dag.offset(address, offset)
    }

    #[inline]
    fn as_offset(&self, sum: Value) -> Option<(Value, i64)> {
        let node = Some(&self.dag[sum]).filter(|node| node.op == Op::add)?;
        Some((node.operand(0), self.dag.as_constant(node.operand(1))?))
    }

    /// The variable and the constant whose sum is `index`, which has become `node`.
    fn peel_index(&mut self, index: ir::Value, node: Value) -> Option<(Value, i64)> {
        let body = self.body;
        let (sum, inner, extend) = match (body.op(index)?, self.dag[node].op) {
            (ir::Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), Op::sext | Op::zext) => {
                let signed = cast == CastOp::SExt || body.flags(index).contains(Flags::NNEG);
                let extend = if signed { Extend::Sign } else { Extend::Zero };
                (body.operands(index)[0], self.dag[node].operand(0), extend)
            }
            _ => (index, node, Extend::Any),
        };
        let op = body.op(sum)?;
        let flags = body.flags(sum);
        let inner = self.dag[inner];
        let is_exact = match (op, inner.op, extend) {
            (ir::Op::Binary(BinaryOp::Or), Op::or, _) => flags.contains(Flags::DISJOINT),
            (ir::Op::Binary(BinaryOp::Add), Op::add, Extend::Sign) => flags.contains(Flags::NSW),
            (ir::Op::Binary(BinaryOp::Add), Op::add, Extend::Zero) => flags.contains(Flags::NUW),
            (ir::Op::Binary(BinaryOp::Add), Op::add, Extend::Any) => true,
            _ => false,
        };
        if !is_exact || self.dag.ty(node) != self.pointer {
            return None;
        }
        let count = self.dag.as_constant(inner.operand(1));
        let count = count.filter(|&count| count >= 0 || extend != Extend::Zero)?;
        Some((self.dag.resize(inner.operand(0), self.pointer, extend), count))
    }

    pub(super) fn global_address(&mut self, id: GlobalId, offset: i64) -> Value {
        let global = self.module.global(id);
        match global.function() {
            Some(function) if function.intrinsic.is_some() => {
                self.fail(format!("the intrinsic `{}` has no address", global.display_name()));
            }
            Some(_) if global.linkage.is_local() => self.calls().check_escaping_function(id),
            _ => {}
        }
        let symbol = self.cx.function.intern(Symbol::Global(id));
        let symbol = self.dag.symbol(symbol, 0);
        let address = match global.thread_local {
            Some(model) => self.thread_local_address(symbol, model, global.is_dso_local()),
            None if global.linkage == Linkage::ExternWeak && self.needs_got_for_null(global) => {
                self.dag.op(Op::got_address, self.pointer, &[symbol])
            }
            None => {
                let align = global.align.map_or(0, |align| align.bytes());
                self.symbol_address(symbol, global.is_dso_local(), align)
            }
        };
        self.dag.offset(address, offset)
    }

    /// Whether only the global offset table can make the address of a weak declaration null.
    /// Relative code may not reach zero. And if static code names a symbol of a shared library, the
    /// linker gives it a stub or a copy, whose address stays when the library loses the symbol.
    fn needs_got_for_null(&self, global: &ir::Global) -> bool {
        self.machine.has(Features::RELATIVE)
            || !global.is_dso_local()
                && self.machine.rules().supports(Op::got_address, self.pointer, Ty::none)
    }

    fn symbol_address(&mut self, symbol: Value, is_local: bool, align: u64) -> Value {
        if self.machine.has(Features::PIC) && !is_local {
            return self.dag.op(Op::got_address, self.pointer, &[symbol]);
        }
        let node = Node::new(Op::global_address, self.pointer).with_symbol_align(align);
        self.dag.add(node, &[symbol]).value()
    }

    /// The address of a variable that the compiler itself brings in.
    pub(super) fn external_address(&mut self, name: &str) -> Value {
        if let Some(id) = self.module.find(name) {
            return self.global_address(id, 0);
        }
        let symbol = self.cx.function.intern(Symbol::External(name.to_owned().into()));
        let symbol = self.dag.symbol(symbol, 0);
        self.symbol_address(symbol, false, 0)
    }

    /// The address of a label or table of this image.
    pub(super) fn local_address(&mut self, symbol: Symbol) -> Value {
        let symbol = self.cx.function.intern(symbol);
        let symbol = self.dag.symbol(symbol, 0);
        self.symbol_address(symbol, true, 0)
    }

    pub(super) fn block_address(&mut self, address: BlockAddress) -> Value {
        self.local_address(Symbol::BlockAddress {
            function: address.function,
            block: address.label,
        })
    }

    /// ValueUses the cheaper of the model that was `asked` for and the one that the image allows.
    fn thread_local_address(&mut self, symbol: Value, asked: TlsModel, is_local: bool) -> Value {
        let is_library =
            self.machine.has(Features::PIC) && self.module.int_flag("PIE Level").unwrap_or(0) == 0;
        let allowed = match (is_library, is_local) {
            (true, _) => TlsModel::GeneralDynamic,
            (false, false) => TlsModel::InitialExec,
            (false, true) => TlsModel::LocalExec,
        };
        match asked.max(allowed) {
            TlsModel::LocalExec => self.dag.op(Op::tls_local_exec, self.pointer, &[symbol]),
            TlsModel::InitialExec => self.dag.op(Op::tls_initial_exec, self.pointer, &[symbol]),
            _ if self.machine.rules().supports(Op::tls_descriptor, self.pointer, Ty::none) => {
                self.dag.op(Op::tls_descriptor, self.pointer, &[symbol])
            }
            TlsModel::GeneralDynamic | TlsModel::LocalDynamic => {
                let index = self.dag.op(Op::tls_index, self.pointer, &[symbol]);
                let args = [LibraryArg { ty: self.pointer, signed: false, parts: &[index] }];
                let cx = &mut self.cx;
                let dag = &mut *self.dag;
                let pointer = self.pointer;
                let called = match self.machine.target().hooks.lowering.fused_tls_call {
                    true => crate::calls::library_call_to(cx, dag, Dag::ENTRY, index, &[], pointer),
                    false => library_call(cx, dag, Dag::ENTRY, "__tls_get_addr", &args, pointer),
                };
                match called {
                    Ok(result) => result.parts[0],
                    Err(message) => {
                        self.fail(message);
                        index
                    }
                }
            }
        }
    }
}
