//! Calls: of the module's functions, of intrinsics, and of the few functions that the interpreter
//! itself provides.

use super::arithmetic::{self, cut};
use super::{Datum, Interpreter, undefined};
use crate::{BinaryOp, Body, Error, Intrinsic, ParamFlags, Result, Type, Value, bail};

impl Interpreter<'_> {
    /// `args` ends with the callee.
    pub(super) fn call(&mut self, body: &Body, inst: Value, mut args: Vec<Datum>) -> Result<()> {
        let module = self.module;
        let call = body.call(inst).expect("the instruction is a call");
        let callee = args.pop().unwrap_or(Datum::Poison);
        let id = match call.direct.filter(|_| call.intrinsic(module).is_some()) {
            Some(intrinsic) => intrinsic,
            None => {
                let found = self.functions.get(&(callee.decisive("the callee")? as u64));
                *found.ok_or_else(|| undefined("the callee is no function"))?
            }
        };
        let global = module.global(id);
        let function = module.function(id);
        if function.intrinsic.is_none()
            && (global.value_type != call.info.ty || function.conv != call.info.conv)
        {
            return Err(undefined(format!(
                "`{}` has another type or convention than its call",
                global.display_name()
            )));
        }
        if function.has_body() {
            let mark = self.memory.mark();
            for (index, arg) in args.iter_mut().enumerate() {
                let attrs = call.arg_attrs(module, index);
                if let Some(ty) = attrs.ty.filter(|_| attrs.flags.contains(ParamFlags::BYVAL)) {
                    let size = module.types().size_of(ty);
                    let copy = self
                        .memory
                        .allocate(size, attrs.align.unwrap_or(module.types().align_of(ty)))?;
                    self.memory.copy(copy, arg.decisive("an address")? as u64, size)?;
                    *arg = Datum::Bits(copy.into());
                }
            }
            return self.enter(id, args, mark);
        }
        let result = match function.intrinsic {
            Some(intrinsic) if intrinsic.is_pure() => self.pure(
                intrinsic,
                &args,
                call.args.first().map(|&arg| body.ty(arg)),
                body.ty(inst),
            )?,
            Some(intrinsic) => self.with_effects(intrinsic, &args)?,
            None => self.provided(global.name(), &args)?,
        };
        if let Some(frame) = self.frames.last_mut() {
            frame.values[inst.index()] = result;
        }
        Ok(())
    }

    /// Returns from the innermost call.
    pub(super) fn leave(&mut self, result: Option<Datum>) -> Result<()> {
        let done = self.frames.pop().expect("an instruction runs in a frame");
        self.memory.release(done.mark);
        self.variadic.truncate(done.variadic);
        match (self.frames.last_mut(), result) {
            (Some(caller), Some(result)) => {
                caller.values[caller.body.insts(caller.block)[caller.next - 1].index()] = result
            }
            (None, Some(status)) => self.outcome.status = status.decisive("the exit status")? as u8,
            (_, None) => {}
        }
        Ok(())
    }

    fn pure(
        &self,
        intrinsic: Intrinsic,
        args: &[Datum],
        first: Option<Type>,
        ty: Type,
    ) -> Result<Datum> {
        use Intrinsic::*;
        let Some(first) = first else {
            bail!("the interpreter does not take `llvm.{}`", intrinsic.name())
        };
        let width = self.width(first)?;
        let known = |lane: &[Option<u128>]| lane.iter().copied().collect::<Option<Vec<u128>>>();
        let checked = match intrinsic {
            SAddWithOverflow | UAddWithOverflow => BinaryOp::Add,
            SSubWithOverflow | USubWithOverflow => BinaryOp::Sub,
            SMulWithOverflow | UMulWithOverflow => BinaryOp::Mul,
            _ => {
                let to = self.width(ty)?;
                return self.lanewise(ty, args, |lane| {
                    known(lane)
                        .map_or(Ok(None), |args| arithmetic::intrinsic(intrinsic, &args, width, to))
                });
            }
        };
        let is_signed = matches!(intrinsic, SAddWithOverflow | SSubWithOverflow | SMulWithOverflow);
        let wrapped = |lane: &[Option<u128>]| {
            known(lane).map(|args| arithmetic::wrapping(checked, args[0], args[1], width))
        };
        let result =
            self.lanewise(first, args, |lane| Ok(wrapped(lane).map(|result| result.bits)))?;
        let overflow = |result: arithmetic::Wrapped| {
            u128::from(if is_signed { result.as_signed } else { result.as_unsigned })
        };
        Ok(Datum::Parts(
            [result, self.lanewise(first, args, |lane| Ok(wrapped(lane).map(overflow)))?].into(),
        ))
    }

    fn with_effects(&mut self, intrinsic: Intrinsic, args: &[Datum]) -> Result<Datum> {
        use Intrinsic::*;
        let number = |index: usize| Ok::<_, Error>(args[index].decisive("an argument")? as u64);
        let pointer = self.module.types().pointer_int();
        match intrinsic {
            MemCpy | MemCpyInline if (1..number(2)?).contains(&number(0)?.abs_diff(number(1)?)) => {
                return Err(undefined("the two sides of a `memcpy` overlap"));
            }
            MemCpy | MemCpyInline | MemMove => {
                self.memory.copy(number(0)?, number(1)?, number(2)?)?
            }
            MemSet | MemSetInline => {
                self.memory.fill(number(0)?, number(2)?, args[1].bits().map(|byte| byte as u8))?
            }
            Assume if number(0)? == 0 => return Err(undefined("an assumption is false")),
            Assume | LifetimeStart | LifetimeEnd | DoNothing | SideEffect | Prefetch | VaEnd
            | VarAnnotation => {}
            StackSave => return Ok(Datum::Bits(self.memory.mark().into())),
            StackRestore => {
                let mark = number(0)?.max(self.frame().mark);
                self.memory.release(mark);
            }
            VaStart => {
                let first = Datum::Bits(self.frame().variadic as u128);
                self.store(number(0)?, pointer, &first)?;
            }
            VaCopy => {
                self.memory.copy(number(0)?, number(1)?, self.module.types().size_of(pointer))?
            }
            Trap | DebugTrap | UbsanTrap => bail!("the program traps"),
            other => bail!("the interpreter does not take `llvm.{}`", other.name()),
        }
        Ok(Datum::Poison)
    }

    /// `va_arg`.
    pub(super) fn next_variadic(&mut self, list: u64) -> Result<Datum> {
        let pointer = self.module.types().pointer_int();
        let index = self.load(list, pointer)?.decisive("a `va_list`")?;
        self.store(list, pointer, &Datum::Bits(cut(index + 1, self.width(pointer)?)))?;
        self.variadic
            .get(index as usize)
            .cloned()
            .ok_or_else(|| undefined("there is no further argument"))
    }

    fn provided(&mut self, name: &[u8], args: &[Datum]) -> Result<Datum> {
        match (name, args) {
            (b"putchar", [byte]) => self.outcome.output.push(byte.decisive("a character")? as u8),
            (b"exit", [status]) => {
                self.outcome.status = status.decisive("the exit status")? as u8;
                self.frames.clear();
            }
            (b"abort", []) => bail!("the program aborts"),
            (b"memcpy", [_, _, _]) => _ = self.with_effects(Intrinsic::MemCpy, args)?,
            (b"memmove", [_, _, _]) => _ = self.with_effects(Intrinsic::MemMove, args)?,
            (b"memset", [_, _, _]) => _ = self.with_effects(Intrinsic::MemSet, args)?,
            _ => bail!("`{}` is called, and not defined", String::from_utf8_lossy(name)),
        }
        Ok(args[0].clone())
    }
}
