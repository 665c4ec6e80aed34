//! One compilation, from the input's bytes to the output's.

use dagsmith_desc::{Features, Machine, Op, OptLevel, Target, Ty};
use dagsmith_emit::{EmittedFunction, FileType, ModuleWriter, StackUsage};
use dagsmith_ir::passes::{Packing, merge_globals};
use dagsmith_ir::{Error, Module, Result, threads};
use dagsmith_mir::text::split_functions;
use rustc_hash::FxHashMap;

use crate::callees::Callees;
use crate::machines::{self, Machines};
use crate::mir_file::{self, MirFile};
use crate::optimizer::{Histories, Optimizer};
use crate::passes::{CALLEE_CLOBBERS, GLOBAL_MERGE};
use crate::pipeline::Pipeline;
use crate::statistics::Statistics;
use crate::support::Support;
use crate::worker::{Compilation, PassContext, Stopped, Task, Worker};
use crate::{Observer, Options, Output, OutputKind, Warning, warnings};

/// Compiles modules, for one of a list of targets and with one set of options.
#[derive(Clone, Debug)]
#[doc(alias("addPassesToEmitFile", "llc"))]
pub struct Compiler {
    targets: Vec<&'static Target>,
    options: Options,
    pipeline: Pipeline,
}

impl Compiler {
    /// A compiler for `targets`, of which the first is the default.
    ///
    /// # Errors
    /// If the options name a pass that does not exist, or contradict each other.
    pub fn new(targets: &[&'static Target], options: Options) -> Result<Compiler> {
        Ok(Compiler { targets: targets.to_vec(), pipeline: Pipeline::new(&options)?, options })
    }

    /// The target for a module that names none.
    ///
    /// # Errors
    /// If the options name one that is not in the list.
    pub fn target(&self) -> Result<&'static Target> {
        machines::choose_target(&self.targets, &self.options.target, "")
    }

    /// The machine for a module that says nothing about it.
    ///
    /// # Errors
    /// If the options do not describe one.
    pub fn machine(&self) -> Result<Machine> {
        machines::from_flags(&self.targets, &self.options.target)
    }

    /// Compiles LLVM IR, as text or bitcode, or takes up machine IR where it was left.
    ///
    /// # Errors
    /// The first thing in the input that is not valid or not supported, with its place.
    pub fn compile(
        &self,
        input: impl AsRef<[u8]> + Send + Sync + 'static,
        observer: &mut dyn Observer,
    ) -> Result<Output> {
        let mut statistics = Statistics::new(&self.options.reports);
        let mut resumed = MirFile::read(input.as_ref())?;
        let module = match &mut resumed {
            Some(file) => Module::read(std::mem::take(&mut file.ir))?,
            None => Module::read(input)?,
        };
        statistics.lap("read module");
        self.run(module, resumed.as_ref(), statistics, observer)
    }

    /// Compiles a module that was built or read.
    ///
    /// # Errors
    /// The first thing in the module that is not valid or not supported.
    pub fn compile_module(&self, module: Module, observer: &mut dyn Observer) -> Result<Output> {
        self.run(module, None, Statistics::new(&self.options.reports), observer)
    }

    fn run(
        &self,
        mut module: Module,
        resumed: Option<&MirFile>,
        mut statistics: Statistics,
        observer: &mut dyn Observer,
    ) -> Result<Output> {
        let options = &self.options;
        let pipeline = &self.pipeline;
        let choice =
            resumed.map_or_else(|| options.target.clone(), |file| file.target(&options.target));
        crate::entry_marks::spare_direct_callees(&mut module);
        let machines = Machines::new(&self.targets, &choice, &mut module, observer)?;
        let support = Support::check_module(&module, machines.module())?;
        if options.require_tls_descriptors {
            check_tls_descriptors(&module, machines.module())?;
        }
        let rows = pipeline.rows(resumed.map(|file| file.after.as_str()))?;
        let target = machines.module().target();
        let schedule = pipeline.schedule(&rows, target, options.level);
        let unoptimised = pipeline.schedule(&rows, target, OptLevel::O0);
        let mut histories = Histories::default();
        if schedule.optimizer != Default::default() {
            statistics.lap("choose machines");
            let optimizer =
                Optimizer { machines: &machines, options, pipeline, schedule: &schedule };
            histories = optimizer.run(&mut module, &mut statistics, observer)?;
        }
        let runs = |name| schedule.passes.iter().any(|pass| pass.name == name);
        if runs(GLOBAL_MERGE) && !options.output.data_sections {
            merge_variables(&mut module, machines.module());
        }
        let is_whole = resumed.is_none() && pipeline.early_output(&rows, false).is_none();
        let callees = (is_whole && runs(CALLEE_CLOBBERS)).then(|| Callees::new(&module));
        let compilation = Compilation {
            module: &module,
            machines: &machines,
            support,
            options,
            pipeline,
            schedule,
            unoptimised,
            callees,
            histories,
        };
        let tasks = tasks(&module, resumed)?;
        for name in &options.reports.filter_functions {
            let is_absent =
                |id| !module.global(id).is_removed && tasks.iter().all(|task| task.id != id);
            if module.find(name).is_none_or(is_absent) {
                observer.warning(&format!("the module defines no function `{name}` to show"));
            }
        }
        statistics.lap("choose machines");

        let mut stack_usage = Vec::new();
        let (mut kind, mut bytes) = match pipeline.early_output(&rows, resumed.is_some()) {
            None => {
                let is_object = options.output.file_type == FileType::Object;
                let kind = if is_object { OutputKind::Object } else { OutputKind::Assembly };
                (
                    kind,
                    emit_module(&compilation, &tasks, &mut statistics, observer, &mut stack_usage)?,
                )
            }
            Some(kind) => {
                let mut stopped = Vec::new();
                let keep = |function| {
                    stopped.push(function);
                    Ok(())
                };
                for_each_function(
                    &compilation,
                    &tasks,
                    &mut statistics,
                    observer,
                    |cx| cx.stop(),
                    keep,
                )?;
                let last_pass =
                    rows.last().map(|pass| pass.name).or(resumed.map(|file| file.after.as_str()));
                let text = print_stopped(&mut module, machines.module(), kind, last_pass, stopped)?;
                (kind, text.into_bytes().into())
            }
        };
        statistics.lap("write module");
        if options.reports.time_passes || options.reports.stats {
            observer.report(&statistics.report());
        }
        if options.discard_output {
            kind = OutputKind::Nothing;
            bytes = Default::default();
        }
        Ok(Output { kind, bytes, machine: machines.into_module(), stack_usage })
    }
}

/// Fails if `module` has a thread-local variable, and `machine` no pattern for its descriptor.
fn check_tls_descriptors(module: &Module, machine: &Machine) -> Result<()> {
    if machine.rules().supports(Op::tls_descriptor, machine.pointer(), Ty::none) {
        return Ok(());
    }
    let Some((_, global)) = module.globals().find(|(_, global)| global.thread_local.is_some())
    else {
        return Ok(());
    };
    let error = Error::new(format!(
        "dagsmith does not support TLS descriptors on {}, and `{}` is thread-local",
        machine.target().name,
        global.display_name()
    ));
    Err(error.with_note("-mtls-dialect=desc or gnu2, or -enable-tlsdesc, asks for them"))
}

/// Compiles every function and writes the file. Fills `stack_usage` if the options ask for that.
fn emit_module(
    compilation: &Compilation,
    tasks: &[Task],
    statistics: &mut Statistics,
    observer: &mut dyn Observer,
    stack_usage: &mut Vec<StackUsage>,
) -> Result<dagsmith_emit::Output> {
    let Compilation { module, machines, options, .. } = *compilation;
    let mut writer = ModuleWriter::new(&options.output, machines.module(), module)?;
    statistics.lap("write module");
    let may_warn = warnings::are_asked_for(module);
    type Emitted = (EmittedFunction, Vec<Warning>);
    let emit: fn(&mut PassContext) -> Result<Emitted> = if may_warn {
        |cx| {
            let emitted = cx.emit()?;
            let found = warnings::find(cx.compilation.module, cx.unit, &emitted);
            Ok((emitted, found))
        }
    } else {
        |cx| Ok((cx.emit()?, Vec::new()))
    };
    let mut earned = Vec::new();
    let add = |(emitted, mut found): (EmittedFunction, Vec<Warning>)| {
        if may_warn {
            earned.append(&mut found);
        }
        if options.reports.stack_usage {
            stack_usage.push(emitted.stack_usage(module));
        }
        writer.add(emitted);
        Ok(())
    };
    for_each_function(compilation, tasks, statistics, observer, emit, add)?;
    earned.iter().for_each(|warning| observer.named_warning(warning));
    writer.finish()
}

/// The IR, or the file of machine IR, of a pipeline that has stopped after `last_pass`.
fn print_stopped(
    module: &mut Module,
    machine: &Machine,
    kind: OutputKind,
    last_pass: Option<&str>,
    functions: Vec<Stopped>,
) -> Result<String> {
    let mut listings = String::new();
    for function in functions {
        listings.extend(["\n", &function.listing]);
        module.set_body(function.body);
    }
    let ir = module.print()?;
    if kind != OutputKind::MachineIr {
        return Ok(ir);
    }
    Ok(mir_file::write(machine, last_pass.unwrap_or_default(), &ir, &listings))
}

/// The part of `global-merge` that changes the module: it packs variables together.
fn merge_variables(module: &mut Module, machine: &Machine) {
    let hooks = &machine.target().hooks;
    let small_data = machine.target().object.small_data;
    let align = |size, asked: u64| match u32::try_from(asked) {
        Ok(own) => {
            asked.max((hooks.data_align)(machine, size, own).max(machine.least_alignment()).into())
        }
        Err(_) => asked,
    };
    let packing = Packing {
        reach: hooks.anchor_reach.into(),
        small_data: module.int_flag("SmallDataLimit").filter(|_| small_data).unwrap_or(0).max(0)
            as u64,
        interposable: machine.has(Features::PIC) && module.int_flag("PIE Level").is_none(),
        align: &align,
    };
    if packing.reach > 0 {
        merge_globals(module, packing);
    }
}

/// The module's definitions, each with its listing if the input is machine IR.
fn tasks<'a>(module: &Module, resumed: Option<&'a MirFile>) -> Result<Vec<Task<'a>>> {
    let Some(file) = resumed else {
        return Ok(module.definitions().map(|id| Task { id, listing: None }).collect());
    };
    let mut listings = FxHashMap::default();
    for listing in split_functions(module, &file.functions, file.functions_line)? {
        if listings.insert(listing.function, listing).is_some() {
            return Err(Error::new("this function has machine IR already").at_line(listing.line));
        }
    }
    let task = |id| {
        let global = module.global(id);
        let missing = || {
            Error::new("its machine IR is missing").at_line(global.line).in_function(global.name())
        };
        Ok(Task { id, listing: Some(listings.remove(&id).ok_or_else(missing)?) })
    };
    module.definitions().map(task).collect()
}

/// Takes each function through the passes and `finish`, and gives the results to `take` in order.
fn for_each_function<T: Send>(
    compilation: &Compilation,
    tasks: &[Task],
    statistics: &mut Statistics,
    observer: &mut dyn Observer,
    finish: fn(&mut PassContext) -> Result<T>,
    mut take: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let options = compilation.options;
    let mut take_all = |batch: Vec<T>| batch.into_iter().try_for_each(&mut take);
    let workers = if observer.watches() || options.reports.follow_functions() {
        let mut worker = Worker::new(options);
        for task in tasks.chunks(1) {
            take_all(worker.compile(compilation, task, observer, finish)?)?;
        }
        vec![worker]
    } else {
        let (batches, sizes) = batches(compilation.module, tasks);
        let work = |worker: &mut Worker, index: usize| {
            worker.compile(compilation, batches[index], &mut (), finish)
        };
        threads::run_in_order(&sizes, options.threads, || Worker::new(options), work, take_all)?
    };
    for worker in workers {
        statistics.add(worker.buffers.statistics);
    }
    statistics.skip();
    Ok(())
}

/// Cuts `tasks` into runs that go through each pass together, and gives the size of each.
fn batches<'a, 't>(
    module: &Module,
    mut tasks: &'a [Task<'t>],
) -> (Vec<&'a [Task<'t>]>, Vec<usize>) {
    /// Batches save about 6% of the time on SQLite. Larger ones would push the functions themselves
    /// out of the cache.
    const MAX_INSTRUCTIONS: usize = 4000;
    const MAX_FUNCTIONS: usize = 32;
    let mut batches = Vec::new();
    let mut sizes = Vec::new();
    while let [first, others @ ..] = tasks {
        let mut size = module.body_size(first.id);
        let fits = |task: &&Task| {
            let grown = size + module.body_size(task.id);
            (grown <= MAX_INSTRUCTIONS).then(|| size = grown).is_some()
        };
        let count = 1 + others.iter().take(MAX_FUNCTIONS - 1).take_while(fits).count();
        let batch;
        (batch, tasks) = tasks.split_at(count);
        batches.push(batch);
        sizes.push(size);
    }
    (batches, sizes)
}
