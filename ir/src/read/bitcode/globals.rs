//! The records of functions, variables, aliases and ifuncs.

use super::Index;
use super::codes::module as code;
use super::constants::Entry;
use super::decode::{self, choose};
use super::stream::{Fields, corrupt};
use crate::limits::CONSTANT_NODES;
use crate::support::{self, Kind};
use crate::types::checked;
use crate::{
    CallConv, ComdatId, Constant, Function, Global, GlobalKind, Module, ParamAttrs, Result,
    TlsModel, Type, UnnamedAddr, Variable, Visibility, bail,
};

/// How many fields the longest record has after its name.
const FIELDS: usize = 19;

/// What the records of globals refer to by number.
pub(super) struct Tables<'a> {
    pub module: &'a Module,
    pub index: &'a Index,
    pub sections: &'a [Box<[u8]>],
}

/// A global that still lacks its constants, which cannot be read before every global is known.
pub(super) struct Draft {
    pub global: Global,
    pub has_body: bool,
    /// The number plus one of a variable's initialiser, an alias's target or a function's
    /// personality; zero for none.
    main: u64,
    prefix: u64,
    prologue: u64,
}

impl Tables<'_> {
    /// Reads what follows the name in a record of a global.
    pub fn draft(&self, code: u32, name: &[u8], fields: Fields<'_>) -> Result<Draft> {
        // Later versions of LLVM add fields at the end.
        let numbers = std::array::from_fn(|at| fields.0.get(at).copied().unwrap_or(0));
        let global = Global::new(
            name,
            self.index.ty(numbers[0])?,
            GlobalKind::Variable(Variable::default()),
        );
        let mut draft = Draft { global, has_body: false, main: 0, prefix: 0, prologue: 0 };
        match code {
            code::VARIABLE => self.variable(&mut draft, numbers)?,
            code::FUNCTION => self.function(&mut draft, numbers)?,
            _ => alias(&mut draft, code, numbers)?,
        }
        Ok(draft)
    }

    fn variable(&self, draft: &mut Draft, numbers: [u64; FIELDS]) -> Result<()> {
        let [
            _,
            flags,
            initializer,
            linkage,
            align,
            section,
            visibility,
            tls,
            unnamed,
            external,
            _dll,
            comdat,
            attrs,
            dso_local,
            _partition,
            partition_length,
            sanitizers,
            code_model,
            ..,
        ] = numbers;
        const MEMORY_TAGGING: u64 = 1 << 2;
        const CODE_MODELS: &[&str] = &["tiny", "small", "kernel", "medium", "large"];
        check_property("partition", partition_length)?;
        check_property("sanitize_memtag", sanitizers & MEMORY_TAGGING)?;
        if let Some(number) = code_model.checked_sub(1) {
            support::check_code_model(choose(CODE_MODELS, number, "a code model is unknown")?)?;
        }
        let global = &mut draft.global;
        set_linkage(global, [linkage, visibility, unnamed, dso_local, flags >> 2])?;
        self.set_placement(global, [align, section, comdat])?;
        global.thread_local = tls_model(tls)?;
        let constant = flags & 1 != 0;
        let externally_initialized = external != 0;
        let attrs =
            Some(self.index.attr_list(attrs)?.function).filter(|&id| id != crate::AttrSetId::EMPTY);
        global.kind = GlobalKind::Variable(Variable {
            constant,
            externally_initialized,
            attrs,
            ..Variable::default()
        });
        draft.main = initializer;
        Ok(())
    }

    fn function(&self, draft: &mut Draft, numbers: [u64; FIELDS]) -> Result<()> {
        let [
            _,
            conv,
            is_declaration,
            linkage,
            attrs,
            align,
            section,
            visibility,
            gc,
            unnamed,
            prologue,
            _dll,
            comdat,
            prefix,
            personality,
            dso_local,
            space,
            _partition,
            partition_length,
        ] = numbers;
        let global = &mut draft.global;
        check_property("gc", gc)?;
        check_property("partition", partition_length)?;
        if !global.value_type.is_function() {
            return Err(corrupt("a function has a type that is not a function's"));
        }
        set_linkage(global, [linkage, visibility, unnamed, dso_local, space])?;
        self.set_placement(global, [align, section, comdat])?;
        let attrs = self.index.attr_list(attrs)?;
        let mut params = vec![
            ParamAttrs::default();
            self.module.types().function_type(global.value_type).params.len()
        ];
        attrs.apply(&mut params);
        let conv = CallConv(conv as u16);
        let result = attrs.result;
        let function =
            Function { conv, result, attrs: attrs.function, ..Function::new(params.into()) };
        global.kind = GlobalKind::Function(Box::new(function));
        draft.main = personality;
        draft.prefix = prefix;
        draft.prologue = prologue;
        draft.has_body = is_declaration == 0;
        Ok(())
    }

    fn set_placement(&self, global: &mut Global, [align, section, comdat]: [u64; 3]) -> Result<()> {
        if section > self.sections.len() as u64 || comdat > self.module.comdats().len() as u64 {
            return Err(corrupt("a section or a comdat is not defined"));
        }
        global.align = decode::align(align)?;
        global.section = section.checked_sub(1).map(|at| self.sections[at as usize].clone());
        global.comdat = comdat.checked_sub(1).map(|at| ComdatId::from_index(at as usize));
        Ok(())
    }
}

fn alias(draft: &mut Draft, code: u32, numbers: [u64; FIELDS]) -> Result<()> {
    let [_, space, target, linkage, visibility, rest @ ..] = numbers;
    let global = &mut draft.global;
    let placeholder = Constant::zero(Type::PTR);
    draft.main = target.saturating_add(1);
    if code == code::IFUNC {
        global.kind = GlobalKind::IFunc(placeholder);
        let [dso_local, _partition, partition_length, ..] = rest;
        check_property("partition", partition_length)?;
        return set_linkage(global, [linkage, visibility, 0, dso_local, space]);
    }
    let [_dll, tls, unnamed, dso_local, _partition, partition_length, ..] = rest;
    check_property("partition", partition_length)?;
    global.kind = GlobalKind::Alias(placeholder);
    global.thread_local = tls_model(tls)?;
    set_linkage(global, [linkage, visibility, unnamed, dso_local, space])
}

/// Checks a property that the global has unless its `field` is zero.
fn check_property(keyword: &str, field: u64) -> Result<()> {
    if field == 0 { Ok(()) } else { support::check(Kind::GlobalProperty, keyword.as_bytes()) }
}

fn set_linkage(
    global: &mut Global,
    [linkage, visibility, unnamed, dso_local, space]: [u64; 5],
) -> Result<()> {
    const UNNAMED: &[UnnamedAddr] = &[UnnamedAddr::No, UnnamedAddr::Global, UnnamedAddr::Local];
    global.linkage = decode::linkage(linkage)?;
    global.visibility = choose(Visibility::ALL, visibility, "a visibility is unknown")?;
    global.unnamed_addr = choose(UNNAMED, unnamed, "a kind of address is unknown")?;
    global.address_space = checked::address_space(space)?;
    // As in the text form, the mark is kept only where nothing else implies it.
    global.dso_local = dso_local != 0 && !global.is_implicitly_dso_local();
    Ok(())
}

fn tls_model(number: u64) -> Result<Option<TlsModel>> {
    number
        .checked_sub(1)
        .map(|it| choose(TlsModel::ALL, it, "a thread-local model is unknown"))
        .transpose()
}

impl Draft {
    /// The global with its constants, which `values` holds.
    pub fn finish(self, module: &Module, values: &[Entry]) -> Result<Global> {
        let constant = |number: u64| match number.checked_sub(1).map(|at| values.get(at as usize)) {
            None => Ok(None),
            Some(Some(Entry::Constant(tree))) if tree.nodes > CONSTANT_NODES => {
                bail!("an initialiser may have at most {CONSTANT_NODES} parts")
            }
            Some(Some(Entry::Constant(tree))) => Ok(Some(tree.constant.clone())),
            Some(_) => Err(corrupt("a global refers to a constant that is not defined")),
        };
        let mut global = self.global;
        let main = constant(self.main)?;
        match (&mut global.kind, main) {
            (GlobalKind::Variable(variable), initializer) => variable.initializer = initializer,
            (GlobalKind::Function(function), personality) => {
                function.personality =
                    personality.map_or(Ok(None), |it| module.personality(&it))?;
                function.prefix = constant(self.prefix)?;
                function.prologue = constant(self.prologue)?;
            }
            (GlobalKind::Alias(target) | GlobalKind::IFunc(target), Some(main)) => *target = main,
            (_, None) => {}
        }
        Ok(global)
    }
}
