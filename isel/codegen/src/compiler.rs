//! One compilation, from the input's bytes to the output's.

use dagsmith_desc::{Features, Machine, OptLevel, Target};
use dagsmith_emit::{FileType, ModuleWriter};
use dagsmith_ir::passes::{Packing, merge_globals};
use dagsmith_ir::{Error, Module, Result};
use dagsmith_mir::text::split_functions;
use rustc_hash::FxHashMap;

use crate::callees::Callees;
use crate::machines::{self, Machines};
use crate::mir_file::{self, MirFile};
use crate::passes::{CALLEE_CLOBBERS, GLOBAL_MERGE};
use crate::plan::Plan;
use crate::support::Support;
use crate::tally::Tally;
use crate::worker::{Job, Shared, State, Task};
use crate::{Observer, Options, Output, OutputKind, threads};

/// Compiles modules, for one of a list of targets and with one set of options.
#[derive(Clone, Debug)]
pub struct Compiler {
    targets: Vec<&'static Target>,
    options: Options,
    plan: Plan,
}

impl Compiler {
    /// A compiler for `targets`, of which the first is the default.
    ///
    /// # Errors
    /// If the options name a pass that does not exist, or contradict each other.
    pub fn new(targets: &[&'static Target], options: Options) -> Result<Compiler> {
        Ok(Compiler { targets: targets.to_vec(), plan: Plan::new(&options)?, options })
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
        let mut tally = Tally::new(&self.options.reports);
        let mut resumed = MirFile::read(input.as_ref())?;
        let module = match &mut resumed {
            Some(file) => Module::read(std::mem::take(&mut file.ir))?,
            None => Module::read(input)?,
        };
        tally.lap("read module");
        self.run(module, resumed.as_ref(), tally, observer)
    }

    /// Compiles a module that was built or read.
    ///
    /// # Errors
    /// The first thing in the module that is not valid or not supported.
    pub fn compile_module(&self, module: Module, observer: &mut dyn Observer) -> Result<Output> {
        self.run(module, None, Tally::new(&self.options.reports), observer)
    }

    fn run(
        &self,
        mut module: Module,
        resumed: Option<&MirFile>,
        mut tally: Tally,
        observer: &mut dyn Observer,
    ) -> Result<Output> {
        let (options, plan) = (&self.options, &self.plan);
        let choice =
            resumed.map_or_else(|| options.target.clone(), |file| file.target(&options.target));
        crate::entry_marks::spare_direct_callees(&mut module);
        let machines = Machines::new(&self.targets, &choice, &mut module, observer)?;
        let support = Support::check_module(&module, machines.module())?;
        let rows = plan.rows(resumed.map(|file| file.after.as_str()))?;
        let schedule = |level| plan.schedule(&rows, machines.module().target(), level);
        let (schedule, unoptimised) = (schedule(options.level), schedule(OptLevel::O0));
        let runs = |name| schedule.passes.iter().any(|pass| pass.name == name);
        if runs(GLOBAL_MERGE) && !options.output.data_sections {
            merge_variables(&mut module, machines.module());
        }
        let is_whole = resumed.is_none() && plan.early_output(&rows, false).is_none();
        let callees = (is_whole && runs(CALLEE_CLOBBERS)).then(|| Callees::new(&module));
        let shared = Shared {
            module: &module,
            machines: &machines,
            support,
            options,
            plan,
            schedule,
            unoptimised,
            callees,
        };
        let tasks = tasks(&module, resumed)?;
        for name in &options.reports.filter_functions {
            if module.find(name).is_none_or(|id| tasks.iter().all(|task| task.id != id)) {
                observer.warning(&format!("the module defines no function `{name}` to show"));
            }
        }
        tally.lap("choose machines");

        let mut stack_usage = Vec::new();
        let (kind, bytes) = match plan.early_output(&rows, resumed.is_some()) {
            None => {
                let mut writer = ModuleWriter::new(&options.output, machines.module(), &module)?;
                tally.lap("write module");
                for_each_function(
                    &shared,
                    &tasks,
                    &mut tally,
                    observer,
                    |job| job.emit(),
                    |emitted| {
                        if options.reports.stack_usage {
                            stack_usage.push(emitted.stack_usage(&module));
                        }
                        writer.add(emitted);
                        Ok(())
                    },
                )?;
                let is_object = options.output.file_type == FileType::Object;
                (
                    if is_object { OutputKind::Object } else { OutputKind::Assembly },
                    writer.finish()?,
                )
            }
            Some(kind) => {
                let mut stopped = Vec::new();
                let keep = |function| {
                    stopped.push(function);
                    Ok(())
                };
                for_each_function(&shared, &tasks, &mut tally, observer, |job| job.stop(), keep)?;
                let listings: String =
                    stopped.iter().flat_map(|function| ["\n", &function.listing]).collect();
                stopped.into_iter().for_each(|function| module.set_body(function.body));
                let mut text = module.print()?;
                if kind == OutputKind::MachineIr {
                    let after = rows
                        .last()
                        .map(|pass| pass.name)
                        .or(resumed.map(|file| file.after.as_str()));
                    text = mir_file::write(
                        machines.module(),
                        after.unwrap_or_default(),
                        &text,
                        &listings,
                    );
                }
                (kind, text.into_bytes().into())
            }
        };
        tally.lap("write module");
        if options.reports.time_passes || options.reports.stats {
            observer.report(&tally.report());
        }
        let (kind, bytes) = if options.discard_output {
            (OutputKind::Nothing, Vec::new().into())
        } else {
            (kind, bytes)
        };
        Ok(Output { kind, bytes, machine: machines.into_module(), stack_usage })
    }
}

fn merge_variables(module: &mut Module, machine: &Machine) {
    let (hooks, small_data) = (&machine.target().hooks, machine.target().object.small_data);
    let align = |size, asked: u64| match u32::try_from(asked) {
        Ok(own) => asked.max((hooks.data_align)(machine, size, own).into()),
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
    shared: &Shared,
    tasks: &[Task],
    tally: &mut Tally,
    observer: &mut dyn Observer,
    finish: fn(&mut Job) -> Result<T>,
    mut take: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let options = shared.options;
    let mut take_all = |batch: Vec<T>| batch.into_iter().try_for_each(&mut take);
    let states = if observer.watches() || options.reports.follow_functions() {
        let mut state = State::new(options);
        for task in tasks.chunks(1) {
            take_all(state.compile(shared, task, observer, finish)?)?;
        }
        vec![state]
    } else {
        let (batches, sizes) = batches(shared.module, tasks);
        let work = |state: &mut State, index: usize| {
            state.compile(shared, batches[index], &mut (), finish)
        };
        threads::run_in_order(&sizes, options.threads, || State::new(options), work, take_all)?
    };
    states.into_iter().for_each(|state| tally.add(state.tools.tally));
    tally.skip();
    Ok(())
}

/// Cuts `tasks` into runs that go through each pass together, and gives the size of each.
fn batches<'a, 't>(
    module: &Module,
    mut tasks: &'a [Task<'t>],
) -> (Vec<&'a [Task<'t>]>, Vec<usize>) {
    /// More would push the functions themselves out of the cache.
    const MOST_INSTRUCTIONS: usize = 4000;
    const MOST_FUNCTIONS: usize = 32;
    let (mut batches, mut sizes) = (Vec::new(), Vec::new());
    while let [first, others @ ..] = tasks {
        let mut size = module.body_size(first.id);
        let fits = |task: &&Task| {
            let grown = size + module.body_size(task.id);
            (grown <= MOST_INSTRUCTIONS).then(|| size = grown).is_some()
        };
        let count = 1 + others.iter().take(MOST_FUNCTIONS - 1).take_while(fits).count();
        let batch;
        (batch, tasks) = tasks.split_at(count);
        batches.push(batch);
        sizes.push(size);
    }
    (batches, sizes)
}
