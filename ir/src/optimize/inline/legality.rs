//! Which calls may be inlined without changing what the program does, or what protects it.

use super::{Site, cost};
use crate::optimize::Context;
use crate::optimize::analysis::alias::{Base, object_size};
use crate::passes::says_returned;
use crate::{AttrSet, Block, Body, FnFlags, GlobalId, Intrinsic, Op, TailKind, Value};

/// The most bytes of locals that a function in a cycle of calls takes on from one callee.
const MAX_RECURSIVE_FRAME: u64 = 1024;
/// The most that any other does. They would be held during all its other calls.
const MAX_FRAME: u64 = 1 << 16;

/// What the inliner knows of a function.
#[derive(Default)]
pub(in crate::optimize) struct Profile {
    /// Its instructions, and an estimate of those that the machine will have.
    pub instructions: u32,
    pub size: u32,
    /// How deeply the calls were nested that have been inlined into it.
    pub nesting: u32,
    frame_bytes: u64,
    /// Why it cannot be inlined anywhere.
    obstacle: Option<&'static str>,
    pub has_dynamic_allocas: bool,
    pub has_landing_pads: bool,
    pub resumes: bool,
    /// It passes or gets a vector in a call, which the features of the CPU may decide how to do.
    passes_vectors: bool,
}

impl Profile {
    pub fn of(cx: Context, body: &Body, nesting: u32) -> Self {
        let mut profile = Profile { nesting, ..Profile::default() };
        if !body.address_taken().is_empty() {
            profile.obstacle = Some("the address of one of its labels is taken");
        }
        for block in body.blocks() {
            for &inst in body.insts(block) {
                profile.instructions += 1;
                profile.size += cost::size_of(cx, body, inst);
                profile.visit(cx, body, block, inst);
            }
        }
        profile
    }

    fn visit(&mut self, cx: Context, body: &Body, block: Block, inst: Value) {
        match body.op(inst) {
            Some(Op::Alloca { .. }) => match object_size(cx, body, Base::Value(inst)) {
                Some(size) if block == Block::ENTRY => {
                    self.frame_bytes = self.frame_bytes.saturating_add(size)
                }
                _ => self.has_dynamic_allocas = true,
            },
            Some(Op::LandingPad { .. }) => self.has_landing_pads = true,
            Some(Op::Resume) => self.resumes = true,
            _ => {}
        }
        let Some(call) = body.call(inst) else { return };
        let intrinsic = call.intrinsic(cx.module);
        let is_vector =
            |&value: &Value| body.ty(value).is_vector() || body.ty(value).is_aggregate();
        self.passes_vectors |=
            intrinsic.is_none() && call.args.iter().chain([&inst]).any(is_vector);
        self.obstacle = self.obstacle.or(match intrinsic {
            _ if cx.returns_twice(&call) => Some("it calls a function that returns twice"),
            _ if call.direct == Some(body.function()) => Some("it calls itself"),
            _ if call.info.tail == TailKind::MustTail => Some("it makes a `musttail` call"),
            _ if call.flags(cx.module).contains(FnFlags::NODUPLICATE) => {
                Some("it makes a `noduplicate` call")
            }
            Some(Intrinsic::VaStart) => Some("it has variable arguments"),
            Some(Intrinsic::EhReturn | Intrinsic::EhUnwindInit) => {
                Some("it is part of an unwinder")
            }
            Some(Intrinsic::VarAnnotation) if says_returned(cx.module, body, &call) => {
                Some("it asserts that a local is returned")
            }
            _ => None,
        });
    }
}

pub(super) fn check(
    cx: Context,
    body: &Body,
    site: &Site,
    personality: Option<GlobalId>,
    is_forced: bool,
) -> Result<(), &'static str> {
    let module = cx.module;
    let global = module.global(site.callee.function());
    let callee = module.function(site.callee.function());
    let attrs = module.attrs(callee.attrs);
    let call = body.call(site.call).expect("it is a call");
    let own_flags = module.attrs(call.info.attrs).flags;
    let profile = site.profile;
    let refuse_if = |condition: bool, reason| if condition { Err(reason) } else { Ok(()) };

    profile.obstacle.map_or(Ok(()), Err)?;
    let is_forbidden = attrs.has(FnFlags::NOINLINE) && !own_flags.contains(FnFlags::ALWAYSINLINE);
    refuse_if(is_forbidden || own_flags.contains(FnFlags::NOINLINE), "it is `noinline`")?;
    refuse_if(attrs.has(FnFlags::NAKED | FnFlags::RETURNS_TWICE), "it needs a frame of its own")?;
    refuse_if(call.info.tail == TailKind::MustTail, "the call is `musttail`")?;
    refuse_if(call.info.conv != callee.conv, "the call has another convention")?;
    refuse_if(callee.prologue.is_some(), "it has a prologue of its own")?;
    let is_foreign =
        profile.has_landing_pads && personality.is_some_and(|it| Some(it) != callee.personality);
    refuse_if(is_foreign, "it has another personality")?;
    let differs = |flags| attrs.flags & flags != cx.attrs.flags & flags;
    refuse_if(differs(FnFlags::NULL_POINTER_IS_VALID), "null is valid in just one of the two")?;
    if is_forced {
        return Ok(());
    }
    refuse_if(differs(FnFlags::STRICTFP), "just one of the two is `strictfp`")?;
    refuse_if(cx.program.is_replaceable(global), "the linker may replace it")?;
    refuse_if(
        cx.attrs.has(FnFlags::OPTNONE) || attrs.has(FnFlags::OPTNONE),
        "one of the two is `optnone`",
    )?;
    refuse_if(profile.has_dynamic_allocas, "its frame has no fixed size")?;
    let max_frame =
        if cx.program.is_recursive(body.function()) { MAX_RECURSIVE_FRAME } else { MAX_FRAME };
    let asked = cx.attrs.string("inline-max-stacksize").and_then(|bytes| bytes.parse().ok());
    let max_frame = max_frame.min(asked.unwrap_or(u64::MAX));
    refuse_if(profile.frame_bytes > max_frame, "its frame is too large")?;
    refuse_if(protector_level(attrs) > protector_level(cx.attrs), "its stack has more protection")?;
    refuse_if(
        differs(FnFlags::NOIMPLICITFLOAT | FnFlags::NOREDZONE),
        "it is compiled with other options",
    )?;
    if std::ptr::eq(attrs, cx.attrs) {
        return Ok(());
    }
    let [own, theirs] =
        [attrs, cx.attrs].map(|it| it.string("target-features").unwrap_or_default());
    let has_all = own == theirs
        || !profile.passes_vectors
            && own
                .split(',')
                .all(|it| it.starts_with('-') || theirs.split(',').any(|other| other == it));
    refuse_if(!has_all, "it is compiled for other features")?;
    refuse_if(!options(attrs).eq(options(cx.attrs)), "it is compiled with other options")
}

fn options(attrs: &AttrSet) -> impl Iterator<Item = (&str, &str)> {
    attrs.strings().filter(|(key, _)| !UNRELATED_TO_CODE.contains(key))
}

/// The string attributes that may differ between a caller and what is inlined into it.
const UNRELATED_TO_CODE: [&str; 5] =
    ["target-features", "tune-cpu", "min-legal-vector-width", "frame-pointer", "alloc-family"];

fn protector_level(attrs: &AttrSet) -> Option<usize> {
    [FnFlags::SSP, FnFlags::SSP_STRONG, FnFlags::SSP_REQ].iter().rposition(|&flag| attrs.has(flag))
}
