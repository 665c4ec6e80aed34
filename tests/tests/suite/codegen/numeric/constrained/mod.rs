//! Every constrained float intrinsic gives the right result and raises the right exceptions, on
//! every type and in every rounding mode.
//!
//! Software floats say what IEEE 754 demands. What it leaves to libm is held against llc's build.

mod reference;

use dagsmith_harness::{Backend, Failure, Machine, Result, scratch};
use dagsmith_tests::{Verdict, check_all, fixture, quick_or_full};
use fastrand::Rng;

use self::reference::{Format, MODES, Outcome};
use super::{pick, wrap};
use crate::dagsmith;

const MACHINES: [Machine; 3] = [Machine::X86_64, Machine::AARCH64, Machine::RV64GC];
const INTEGER_WIDTHS: [u32; 7] = [1, 8, 32, 40, 64, 128, 200];
const PREDICATES: &str = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une";
/// The operations that take no rounding mode.
const MODELESS: &str = "fcmp fcmps fpext fptosi fptoui ceil floor round roundeven trunc lround \
                        llround maxnum minnum maximum minimum";

#[derive(Clone, Copy, PartialEq, Debug)]
enum Type {
    Float(Format),
    /// One of more than 128 bits is extended from that width, or cut to it.
    Int(u32),
}

/// One intrinsic on some types.
#[derive(Clone, Debug)]
struct Operation {
    name: &'static str,
    predicate: Option<&'static str>,
    operands: Vec<Type>,
    result: Type,
}

impl Type {
    fn name(self) -> String {
        match self {
            Type::Float(format) => format.name().into(),
            Type::Int(bits) => format!("i{bits}"),
        }
    }

    fn random(self, rng: &mut Rng) -> u128 {
        let bits = match self {
            Type::Float(format) => return format.random(rng),
            Type::Int(bits) => bits.min(128),
        };
        // Half way between two floats, and next to that.
        let precision = pick(rng, &[8, 11, 24, 53, 64, 113]);
        let tie = (1i128 << precision | rng.i128(0..4))
            << rng.u32(..bits.saturating_sub(precision).max(1));
        let random = rng.i128(..) >> rng.u32(..128);
        let choices =
            [0, -1, 1 << (bits - 1), tie, tie ^ 1, !tie, random, rng.i128(..), rng.i128(-200..200)];
        wrap(pick(rng, &choices), bits) as u128
    }
}

impl Operation {
    fn new(name: &'static str, operands: &[Type], result: Type) -> Operation {
        Operation { name, predicate: None, operands: operands.into(), result }
    }

    /// A function that does it on 16-byte operands at `%in`, and stores the result at `%out`.
    fn definition(&self, number: usize, exceptions: &str) -> String {
        let mut text = format!("define void @operation{number}(ptr %in, ptr %out) strictfp {{\n");
        let mut args = Vec::new();
        for (index, &ty) in self.operands.iter().enumerate() {
            let name = ty.name();
            text += &format!("%p{index} = getelementptr i128, ptr %in, i32 {index}\n");
            text += &match ty {
                Type::Int(1) => {
                    format!("%low = load i8, ptr %in\n%x{index} = trunc i8 %low to i1\n")
                }
                Type::Int(129..) => {
                    let extend = if self.name == "sitofp" { "sext" } else { "zext" };
                    format!("%low = load i128, ptr %in\n%x{index} = {extend} i128 %low to {name}\n")
                }
                _ => format!("%x{index} = load {name}, ptr %p{index}\n"),
            };
            args.push(format!("{name} %x{index}"));
        }
        let takes_mode = !MODELESS.split_whitespace().any(|name| name == self.name);
        let metadata = [self.predicate, takes_mode.then_some("round.dynamic"), Some(exceptions)];
        args.extend(metadata.into_iter().flatten().map(|text| format!("metadata !\"{text}\"")));
        let result = self.result.name();
        text += &format!(
            "%r = call {result} @llvm.experimental.constrained.{}({}) strictfp\n",
            self.name,
            args.join(", ")
        );
        text + &match self.result {
            Type::Int(129..) => {
                format!("%cut = trunc {result} %r to i128\nstore i128 %cut, ptr %out")
            }
            _ => format!("store {result} %r, ptr %out"),
        } + "\nret void\n}\n"
    }
}

/// The operations that IEEE 754 defines exactly, on `format`.
fn exact_operations(format: Format, formats: &[Format]) -> Vec<Operation> {
    let ty = Type::Float(format);
    let mut all = Vec::new();
    for (names, arity, result) in [
        ("rint nearbyint ceil floor round roundeven trunc", 1, ty),
        ("fadd fsub fmul fdiv frem maxnum minnum maximum minimum", 2, ty),
        ("fma", 3, ty),
        ("lrint lround", 1, Type::Int(32)),
        ("llrint llround", 1, Type::Int(64)),
    ] {
        all.extend(names.split(' ').map(|name| Operation::new(name, &vec![ty; arity], result)));
    }
    for predicate in PREDICATES.split(' ').map(Some) {
        for name in ["fcmp", "fcmps"] {
            all.push(Operation { predicate, ..Operation::new(name, &[ty, ty], Type::Int(1)) });
        }
    }
    for int in INTEGER_WIDTHS.map(Type::Int) {
        all.extend(["fptosi", "fptoui"].map(|name| Operation::new(name, &[ty], int)));
        all.extend(["sitofp", "uitofp"].map(|name| Operation::new(name, &[int], ty)));
    }
    for &wider in formats.iter().filter(|other| other.bits() > format.bits()) {
        all.push(Operation::new("fpext", &[ty], Type::Float(wider)));
        all.push(Operation::new("fptrunc", &[Type::Float(wider)], ty));
    }
    all
}

/// The operations that software floats lack, or that may be fused or not.
fn library_operations(format: Format) -> Vec<Operation> {
    let ty = Type::Float(format);
    let families = [
        ("sqrt sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2 log10", vec![ty]),
        ("pow atan2", vec![ty, ty]),
        ("powi ldexp", vec![ty, Type::Int(32)]),
        ("fmuladd", vec![ty, ty, ty]),
    ];
    let mut all = Vec::new();
    for (names, operands) in families {
        all.extend(names.split(' ').map(|name| Operation::new(name, &operands, ty)));
    }
    all
}

/// Operations with their operands, as a module for `c/constrained.c`.
struct Trials {
    operations: Vec<Operation>,
    /// The number of an operation, and its operands.
    rows: Vec<(usize, [u128; 3])>,
}

impl Trials {
    fn new(operations: Vec<Operation>, seed: u64) -> Trials {
        let mut rng = Rng::with_seed(seed);
        let mut rows = Vec::new();
        for (number, operation) in operations.iter().enumerate() {
            let count = if operation.predicate.is_some() { 20 } else { quick_or_full(60, 1000) };
            for _ in 0..count {
                let mut operands = [0; 3];
                for (operand, ty) in operands.iter_mut().zip(&operation.operands) {
                    *operand = ty.random(&mut rng);
                }
                if operation.operands.first() == operation.operands.get(1) && rng.u32(..8) == 0 {
                    operands[1] = operands[0];
                }
                rows.push((number, operands));
            }
        }
        Trials { operations, rows }
    }

    /// The outcome of each row, in each of the [`MODES`].
    fn run(&self, backend: &Backend, exceptions: &str) -> Result<Vec<Outcome>> {
        let mut text = format!("target triple = \"{}\"\n", backend.machine.triple);
        text += "%row = type {i128, i128, i128, ptr}\n";
        for (number, operation) in self.operations.iter().enumerate() {
            text += &operation.definition(number, exceptions);
        }
        let row = |(number, [x, y, z]): &(usize, [u128; 3])| {
            format!("%row {{i128 {x}, i128 {y}, i128 {z}, ptr @operation{number}}}")
        };
        let rows: Vec<String> = self.rows.iter().map(row).collect();
        let count = rows.len();
        text += &format!("@count = constant i32 {count}\n");
        text += &format!("@rows = constant [{count} x %row] [{}], align 16\n", rows.join(",\n"));
        let folder = scratch()?;
        let file = folder.path().join("a.ll");
        std::fs::write(&file, text)?;
        let printed = backend.run(&file, &[&fixture("c/constrained.c")], 120)?;
        let outcomes: Vec<Outcome> = printed.lines().filter_map(Outcome::parse).collect();
        assert_eq!(outcomes.len(), count * MODES.len());
        Ok(outcomes)
    }

    /// Fails with the first wrong outcome of each operation. `check` gets an outcome's position.
    fn judge(
        &self,
        outcomes: &[Outcome],
        check: impl Fn(&Operation, [u128; 3], usize) -> std::result::Result<(), String>,
    ) -> Result<Verdict> {
        let mut faults = std::collections::BTreeMap::new();
        for (position, found) in outcomes.iter().enumerate() {
            let (number, operands) = self.rows[position / MODES.len()];
            let operation = &self.operations[number];
            if let Err(wanted) = check(operation, operands, position) {
                let mode = MODES[position % MODES.len()];
                faults.entry(number).or_insert_with(|| {
                    format!("\n{operation:?} of {operands:x?}, {mode:?}: {found:x?}, not {wanted}")
                });
            }
        }
        if faults.is_empty() {
            Ok(Verdict::Passed)
        } else {
            Err(Failure(faults.into_values().collect()))
        }
    }
}

fn formats(machine: Machine) -> Vec<Format> {
    let has = |&format: &Format| format != Format::X87DoubleExtended || machine == Machine::X86_64;
    Format::ALL.into_iter().filter(has).collect()
}

fn hold_against_ieee(exceptions: &str, level: &str) -> Result {
    let cases =
        MACHINES.into_iter().flat_map(|it| formats(it).into_iter().map(move |format| (format, it)));
    check_all(cases, |&(format, machine)| {
        let trials = Trials::new(exact_operations(format, &formats(machine)), format as u64);
        let outcomes = trials.run(&dagsmith(machine).with(&[level]), exceptions)?;
        trials.judge(&outcomes, |operation, operands, position| {
            let mut demand = reference::demand(operation, operands, MODES[position % MODES.len()]);
            if exceptions == "fpexcept.ignore" {
                demand.open_flags = u8::MAX;
            }
            demand.check(operation.result, outcomes[position])
        })
    })
}

#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn with_strict_exceptions() -> Result {
    quick_or_full(&["-O2"][..], &["-O2", "-O0"])
        .iter()
        .try_for_each(|level| hold_against_ieee("fpexcept.strict", level))
}

#[test]
#[ignore = "needs the cross gcc and qemu-user"]
fn with_only_the_rounding_mode() -> Result {
    hold_against_ieee("fpexcept.ignore", "-O2")
}

#[test]
#[ignore = "needs llc-22, the cross gcc and qemu-user"]
fn functions_of_the_library() -> Result {
    check_all(MACHINES, |&machine| {
        let long =
            if machine == Machine::X86_64 { Format::X87DoubleExtended } else { Format::Quad };
        let operations =
            [Format::Single, Format::Double, long].into_iter().flat_map(library_operations);
        let trials = Trials::new(operations.collect(), 0);
        let expected = trials.run(&Backend::llc(machine), "fpexcept.strict")?;
        let outcomes = trials.run(&dagsmith(machine), "fpexcept.strict")?;
        trials.judge(&outcomes, |operation, _, position| {
            reference::Demand::exactly(expected[position])
                .check(operation.result, outcomes[position])
        })
    })
}
