//! From IR types and attributes to what a convention's table places, and which table that is.

use dagsmith_desc::ReturnAddress;
use dagsmith_desc::cc::{Arg, ArgFlags, CCState, Convention, VaList};
use dagsmith_ir::{self as ir, Align, CallConv, ParamAttrs, ParamFlags, Type, Types};
use smallvec::SmallVec;

use super::{Builder, CallLowering, no_place};
use crate::options::Options;

pub(super) type Args = SmallVec<[Arg; 8]>;

const MAX_BYVAL_BYTES: u64 = 1 << 30;

/// Whether a function of the convention `conv` pops its own stack arguments. Only then can its tail
/// calls pass more of them than it got, since its caller no longer needs to know how many are left.
#[inline]
pub(crate) fn callee_pops(options: &Options, conv: CallConv, is_variadic: bool) -> bool {
    !is_variadic && (conv == CallConv::TAIL || conv == CallConv::FAST && options.tail_call_opt)
}

/// The scalars and vectors in a value of type `ty`, in order.
#[doc(alias = "ComputeValueVTs")]
pub(crate) fn members(types: &Types, ty: Type) -> SmallVec<[Type; 4]> {
    fn collect(types: &Types, ty: Type, members: &mut SmallVec<[Type; 4]>) {
        if ty.is_scalar() || ty.is_vector() {
            members.push(ty);
        } else if ty.is_aggregate() && types.size_of(ty) != 0 {
            for index in 0..types.element_count(ty) {
                collect(types, types.element(ty, index).expect("the index is in range"), members);
            }
        }
    }
    let mut members = SmallVec::new();
    collect(types, ty, &mut members);
    members
}

#[inline]
pub(super) fn bytes_of(align: Align) -> u32 {
    1 << align.log2().min(30)
}

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    /// The tables for the convention `conv`.
    #[doc(alias = "CCAssignFnForCall")]
    pub(crate) fn convention(&mut self, conv: CallConv, is_variadic: bool) -> &'static Convention {
        let abi = self.machine.abi();
        let declared = || (self.machine.target().hooks.lowering.convention)(self.machine, conv.0);
        let convention = match conv {
            CallConv::FAST if !is_variadic => Some(abi.fast),
            CallConv::C | CallConv::FAST => Some(abi.c),
            CallConv::COLD => declared().or(Some(abi.c)),
            CallConv::TAIL if is_variadic => None,
            CallConv::TAIL => declared().or(Some(abi.fast)),
            _ => declared(),
        };
        let for_variadic =
            |own: &'static Convention| own.variadic.filter(|_| is_variadic).unwrap_or(own);
        let can_serve = |own: &&Convention| !is_variadic || !matches!(own.va_list, VaList::None);
        convention.map(for_variadic).filter(can_serve).unwrap_or_else(|| {
            let target = self.machine.target().name;
            let kind = if is_variadic { " for variadic functions" } else { "" };
            self.builder.refuse(format!("{target} has no calling convention `{conv}`{kind}"));
            abi.c
        })
    }

    /// The state before the first value of a call under `convention`.
    pub(super) fn start(&self, convention: &'static Convention, callee_pops: bool) -> CCState<'a> {
        let mut state = CCState::new(self.machine, convention);
        if callee_pops {
            state.pass_in_place();
        }
        state
    }

    /// The bytes that a callee pops for `arguments`. With a pushed return address they are a multiple
    /// of the stack's alignment, so one such area can replace another and leave the stack aligned.
    pub(super) fn popped_bytes(&self, arguments: &CCState) -> u32 {
        let pushed = match self.machine.target().frame.return_address {
            ReturnAddress::Pushed => self.machine.address().bytes(),
            ReturnAddress::Register(_) => 0,
        };
        let align = arguments.convention().stack_align;
        (arguments.stack_bytes() + pushed).next_multiple_of(align) - pushed
    }

    /// Has `state` place `args`, and says whether it could.
    pub(super) fn place(&mut self, state: &mut CCState, args: &[Arg]) -> bool {
        let Err(arg) = state.analyze_arguments(args) else { return true };
        self.builder.refuse(no_place(state.convention().name, arg));
        false
    }

    /// Appends the parts of an argument or a result to `args`.
    pub(super) fn describe(
        &mut self,
        ty: Type,
        attrs: &ParamAttrs,
        mut flags: ArgFlags,
        args: &mut Args,
    ) {
        const FLAGS: [(ParamFlags, ArgFlags); 6] = [
            (ParamFlags::SIGNEXT, ArgFlags::SEXT),
            (ParamFlags::ZEROEXT, ArgFlags::ZEXT),
            (ParamFlags::SRET, ArgFlags::SRET),
            (ParamFlags::BYVAL, ArgFlags::BYVAL),
            (ParamFlags::NEST, ArgFlags::NEST),
            (ParamFlags::INREG, ArgFlags::INREG),
        ];
        for (attribute, flag) in FLAGS {
            flags.set(flag, attrs.has(attribute));
        }
        let types = self.module.types();
        let first = args.len();
        if ty.is_scalar() {
            let mut arg = Arg::new(self.builder.scalar_ty(ty), flags);
            arg.align = bytes_of(types.align_of(ty));
            if let Some(pointee) = attrs.ty.filter(|_| flags.contains(ArgFlags::BYVAL)) {
                arg.align = bytes_of(attrs.align.unwrap_or(types.align_of(pointee)));
                match types.size_of(pointee) {
                    size @ ..MAX_BYVAL_BYTES => arg.size = size as u32,
                    _ => self.builder.refuse("a `byval` argument has at most 1 GiB".into()),
                }
            }
            args.push(arg);
        } else if ty != Type::VOID {
            self.describe_members(ty, flags, args);
        }
        if let (Some(align), Some(arg)) = (attrs.stack_align, args.get_mut(first)) {
            arg.align = bytes_of(align);
        }
    }

    fn describe_members(&mut self, ty: Type, flags: ArgFlags, args: &mut Args) {
        let types = self.module.types();
        let first = args.len();
        let mut previous = None;
        let mut is_homogeneous = true;
        for member in members(types, ty) {
            let lane = self.builder.scalar_ty(types.scalar(member));
            let lanes = types.lanes(member);
            is_homogeneous &= previous.replace((lane, lanes)).is_none_or(|it| it == (lane, lanes));
            let (part, count) = match lanes {
                Some(lanes) => self.machine.vector_parts(lane, lanes).parts(lane, lanes),
                None => (lane, 1),
            };
            let mut arg = Arg::new(part, flags | ArgFlags::MEMBER);
            if count == 1 && part.is_int() {
                arg.align = bytes_of(types.align_of(member));
            }
            args.extend(std::iter::repeat_n(arg, count as usize));
        }
        for arg in args.iter_mut().skip(first + 1) {
            arg.continues = true;
        }
        if ty.is_array() && is_homogeneous {
            let count = args.len() - first;
            for (index, arg) in args[first..].iter_mut().enumerate() {
                arg.flags |= ArgFlags::ARRAY;
                arg.flags.set(ArgFlags::FIRST, index == 0);
                arg.group = (count - index) as u32;
                if index == 0 {
                    arg.align = bytes_of(types.align_of(ty));
                }
            }
        }
    }

    /// Refuses a vector in `ty` that other compilers would pass in a register that we do not have.
    /// `peer` is the function that is called or defined, if it is known; both sides of a call to a
    /// local one are ours.
    #[inline]
    pub(super) fn check_vector_width(&mut self, ty: Type, peer: Option<ir::GlobalId>) {
        if !ty.is_scalar()
            && ty != Type::VOID
            && !peer
                .map(|id| self.module.global(id))
                .is_some_and(|peer| peer.linkage.is_local() && peer.function().is_some())
            && let Err(why) = self.machine.check_vector_width(self.module, self.body.function(), ty)
        {
            self.builder.refuse(why);
        }
    }

    /// Checks the signature of a local function whose address is taken, and may so leave the module.
    pub(crate) fn check_escaping_function(&mut self, id: ir::GlobalId) {
        if let Err(why) = self.machine.check_foreign_callers(self.module, id) {
            self.builder.refuse(why);
        }
    }
}
