//! What the DAG builder asks a target about the parts of IR that no pattern can describe.

use std::ops::RangeInclusive;

use crate::cc::{Convention, VectorParts};
use crate::{Inst, Machine, Op, Reg, RegClass, ReturnAddress};

/// Answers for the DAG builder. Write `Lowering { …, ..Lowering::DEFAULT }`.
#[derive(Clone, Copy, Debug)]
pub struct Lowering {
    /// The constraints of inline assembly besides `r`, `m`, `i`, `n`, `s`, `g` and `X`. A code
    /// that has several rows may be any of them.
    pub constraints: &'static [(&'static str, Constraint)],
    /// The class whose names inline assembly uses for a narrow value in a register of another.
    pub narrow_class: fn(&'static RegClass, crate::Ty) -> &'static RegClass,
    /// For the constraint `=@ccCONDITION`, given the condition and the operand's number: the lines that
    /// end the template, and set that operand's register to 1 if the condition holds, or else to 0.
    pub condition_output: fn(&str, usize) -> Option<String>,
    /// A memory operand that is a local or a variable of the module needs no register. It is written as
    /// an offset before `memory_operand`, or as a symbol under the modifier `a`.
    pub has_direct_memory_operands: bool,
    /// Operands in registers that are never allocated.
    pub staging: Option<crate::assembly::Staging>,
    /// Rewrites a template that is marked `inteldialect` into the target's syntax, or says why not.
    pub from_intel_dialect: Option<Translation>,
    /// The registers for results that are the entries of a stack, from its top.
    pub result_stack: &'static [StackedResult],
    /// A thread-local variable of a library is found by `(call (tls_index s))`, whose pattern both
    /// sets the argument and calls, as a linker that rewrites the two together needs.
    pub fused_tls_call: bool,
    /// The assembly that stands for the intrinsic of this name, where dagsmith has no way of its own.
    pub intrinsic: fn(&Machine, &str) -> Option<Snippet>,
    /// Defines the intrinsic of this name by other operations, where neither a rule nor assembly
    /// stands for it. `None` if it has no such definition.
    pub define_intrinsic: crate::portable::Definitions,
    /// The number of the system register of this name, if it can be read or, with `true`, written. Rules
    /// then select `(intrinsic "llvm.read_register" number)` and `(intrinsic "llvm.write_register" number x)`.
    pub system_register: fn(&str, bool) -> Option<i64>,
    /// The assembly that compares and swaps two aligned words, which makes atomics of that width
    /// lock-free. It takes the address, the expected words and the new words, and gives the old
    /// words; each pair in the order of memory. It must be sequentially consistent.
    pub double_word_cmpxchg: fn(&Machine) -> Option<Snippet>,
    /// The type of C's `double`, which `%f` and libm's functions without a suffix take.
    pub double: fn(&Machine) -> crate::Ty,
    /// The type of C's `long double`, which `%Lf` and libm's functions that end in `l` take. By
    /// default it is `f128` if the data layout names that type or aligns the stack for it, else `f64`.
    pub long_double: fn(&Machine) -> crate::Ty,
    /// The runtime's function for a multiplication, division or remainder of a type, where that is
    /// not libgcc's usual one under the ABI's library convention.
    pub integer_routine: fn(&Machine, Op, crate::Ty) -> Option<Routine>,
    /// The type that libgcc's comparisons of floats return, if it is not C's `int`.
    pub float_comparison: Option<crate::Ty>,
    /// A calling convention other than C's and `fastcc`, by LLVM's number. Without one, `coldcc` is
    /// C's, and `tailcc` has the tables of `fastcc`.
    pub convention: fn(&Machine, u16) -> Option<&'static Convention>,
    /// A `coldcc` function preserves every register that holds no result, as other compilers'
    /// callers expect.
    pub cold_preserves_all: bool,
    /// How a vector crosses a call, from the type of its lanes and their number.
    pub vector_parts: fn(&Machine, crate::Ty, u32) -> VectorParts,
    /// The extension under which other compilers pass a vector in wider registers than the machine
    /// has, if a CPU's name and a list of `+name` and `-name` turn it on. Such a vector is then
    /// refused in a call that may cross the module's border.
    pub wide_vector_extension: fn(&str, &[&str]) -> Option<&'static str>,
    /// What lets a function that other modules call take and return such a vector all the same.
    pub wide_registers: Option<&'static crate::cc::WideRegisters>,
    /// The address spaces besides 0 and those of [`Memories`](crate::memories::Memories). A module
    /// that uses any other is refused.
    pub address_spaces: &'static [AddressSpace],
    /// The instruction that ends a function whose `"interrupt"` attribute has this value. By
    /// default it is the one that is declared to [leave a handler](crate::control::ControlAction::Return).
    pub interrupt_return: fn(&Machine, &str) -> Option<&'static Inst>,
    /// Where `llvm.frameaddress` and `llvm.returnaddress` find the caller.
    pub frame_record: fn(&Machine) -> FrameRecord,
    /// The function that makes written code visible. It gets the start, the end and a zero.
    pub clear_cache: fn(&Machine) -> &'static str,
}

impl Lowering {
    /// A target with only the common constraints and no intrinsics.
    pub const DEFAULT: Lowering = Lowering {
        constraints: &[],
        narrow_class: |class, _| class,
        condition_output: |_, _| None,
        has_direct_memory_operands: false,
        staging: None,
        from_intel_dialect: None,
        result_stack: &[],
        fused_tls_call: false,
        intrinsic: |_, _| None,
        define_intrinsic: |_, _, _| None,
        system_register: |_, _| None,
        double_word_cmpxchg: |_| None,
        double: |_| crate::Ty::f64,
        long_double: long_double_of_layout,
        integer_routine: |_, _, _| None,
        float_comparison: None,
        convention: |_, _| None,
        cold_preserves_all: false,
        vector_parts: VectorParts::by_default,
        wide_vector_extension: |_, _| None,
        wide_registers: None,
        address_spaces: &[],
        interrupt_return: |machine, _| machine.trap_return(),
        frame_record: |machine| {
            let size = i64::from(machine.address().bytes());
            let is_pushed = machine.target().frame.return_address == ReturnAddress::Pushed;
            let return_address = if is_pushed { 0 } else { -size };
            FrameRecord { return_address, frame_pointer: return_address - size }
        },
        clear_cache: |_| "__clear_cache",
    };

    /// How the address space `number` is accessed, if the target has it.
    pub fn address_space(&self, number: u32) -> Option<&'static SpaceAccess> {
        if number == 0 {
            return Some(&SpaceAccess::Flat);
        }
        let space = self.address_spaces.iter().find(|space| space.numbers.contains(&number))?;
        Some(&space.access)
    }
}

/// Address spaces that are accessed alike. Their pointers are as wide as ordinary ones.
#[derive(Clone, Debug)]
pub struct AddressSpace {
    /// Their numbers in IR.
    pub numbers: RangeInclusive<u32>,
    /// How they are accessed.
    pub access: SpaceAccess,
}

/// How memory is reached through the pointers of an address space.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum SpaceAccess {
    /// It is another name for ordinary memory.
    Flat,
    /// By the assembly that this function gives for an operator (`load`, `store` or an atomic one)
    /// and a number of bytes, which is a power of two up to a word. `None` refuses the access.
    Assembly(fn(Op, u32) -> Option<AccessTemplate>),
}

/// The assembly for one access. An atomic access is sequentially consistent.
#[derive(Clone, Debug)]
pub struct AccessTemplate {
    /// A template whose operands are word registers: `$0` gets what was in memory, in its low
    /// bits, and is apart from the others. `$1` has the address, `$2` the value to write, and `$3`
    /// the value that `atomic_cmpxchg` expects.
    pub text: String,
    /// The other registers that it overwrites.
    pub clobbers: &'static [Reg],
}

/// A function of the runtime that has a convention of its own.
#[derive(Clone, Copy, Debug)]
pub struct Routine {
    /// Its symbol.
    pub name: &'static str,
    /// Where it takes its operands and leaves the wanted result, and what it preserves.
    pub convention: &'static Convention,
}

/// From one template of inline assembly to another.
pub type Translation = fn(&Machine, &str) -> Result<String, String>;

/// A reserved register that holds a result only from a return to the end of the call sequence.
#[derive(Clone, Copy, Debug)]
pub struct StackedResult {
    /// The register in the convention.
    pub reg: Reg,
    /// Puts its one input there, after the results above it are in place.
    pub push: &'static Inst,
    /// Takes it away into its one output, after those above it. It runs even for an unused result.
    pub pop: &'static Inst,
}

/// One way to pass an operand to inline assembly.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Constraint {
    /// In any register of a class.
    Class(&'static RegClass),
    /// In this register.
    Register(Reg),
    /// In the first of these registers, with its upper word, if it has one, in the second.
    Pair([Reg; 2]),
    /// In memory, whose address is in a register.
    Memory,
    /// As a number that passes a test.
    Number(fn(i64) -> bool),
    /// As a symbol with an offset.
    Symbol,
}

/// Inline assembly that a call becomes. A result of several words has an output for each, lowest first.
#[derive(Clone, Copy, Debug)]
pub struct Snippet {
    /// The template, with `$0` for the first operand.
    pub text: &'static str,
    /// The constraints, as IR writes them. An `=*m` for which the call has no argument gets 32
    /// bytes of the frame.
    pub constraints: &'static str,
}

/// Where a function saves what leads to its caller, in bytes from its frame pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FrameRecord {
    /// The return address.
    pub return_address: i64,
    /// The caller's frame pointer.
    pub frame_pointer: i64,
}

/// The constant that stands for an intrinsic as the first operand of the `intrinsic` operator. In a
/// row or a pattern, a name in quotes gives it. A DAG has as many of its bits as fit a word.
pub const fn intrinsic_id(name: &str) -> i64 {
    let mut hash = 0u64;
    let mut rest = name.as_bytes();
    while let [byte, later @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        hash ^= hash >> 29;
        rest = later;
    }
    hash as i64
}

fn long_double_of_layout(machine: &Machine) -> crate::Ty {
    let mut fields = machine.target().data_layout.split('-');
    let has_quad = fields.any(|field| field == "S128" || field.starts_with("f128:"));
    if has_quad { crate::Ty::f128 } else { crate::Ty::f64 }
}
