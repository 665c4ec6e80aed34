//! Properties of a target that have a default.

pub(crate) mod code;
pub(crate) mod frame;
pub(crate) mod protection;
pub(crate) mod register_stack;

use self::register_stack::RegisterStack;
use crate::lowering::Lowering;
use crate::memories::Memories;
use crate::{
    BranchTargets, Code, Inst, Machine, McInst, Operand, OptLevel, ReducedRegisters, Reg,
    ReturnSigning, StackProbes, Ty,
};

type StackMove = fn(&mut Code, Reg);

/// The order of a value's bytes in memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ByteOrder {
    /// Lowest byte first.
    Little,
    /// Highest byte first.
    Big,
}

/// Properties of a target that have a default, by subject. Write `Hooks { …, ..Hooks::DEFAULT }`.
#[derive(Clone, Copy, Debug)]
pub struct Hooks {
    // Options and macros
    /// Adds the CPU's predefined macros, each `NAME=VALUE`.
    pub cpu_macros: fn(&Machine, &mut Vec<String>),
    /// Adds the operating system's predefined macros.
    pub os_macros: fn(&Machine, &mut Vec<String>),
    /// The flags that clang gets before the user's, where its own defaults ask for what the target lacks.
    pub clang_defaults: &'static [&'static str],
    /// Whether a pass runs at a level, given its name and whether it does by default.
    pub runs_pass: fn(&str, OptLevel, bool) -> bool,
    /// Refuses a combination of options, with the reason.
    pub validate: fn(&Machine) -> Result<(), String>,

    // Storage
    /// The order of bytes in memory.
    pub byte_order: ByteOrder,
    /// The integer type of a general register.
    pub word: Ty,
    /// The integer type of a pointer; [`Ty::word`] for the word. If it is narrower than any
    /// register, the CPU must ignore the other bits of an address.
    pub pointer: Ty,
    /// Where code and data lie, and the address spaces that have instructions of their own.
    pub memories: &'static Memories,
    /// The alignment of a function, in bytes.
    pub function_align: fn(&Machine) -> u32,
    /// The alignment of a variable, from its size and the alignment that it asks for.
    pub data_align: fn(&Machine, u64, u32) -> u32,
    /// The alignment of a local in the frame, from its size and the alignment that it asks for.
    pub local_align: fn(&Machine, u64, u32) -> u32,
    /// Whether an access must be aligned to its size.
    pub strict_align: fn(&Machine) -> bool,

    // Registers
    /// For an [accumulator machine](crate::accumulator), what its rows cannot say.
    pub accumulator: Option<&'static crate::accumulator::Accumulator>,
    /// The registers that the operating system keeps for itself.
    pub platform_registers: fn(&Machine) -> &'static [Reg],
    /// The feature under which the CPU has fewer registers, if there is one.
    pub reduced_registers: Option<&'static ReducedRegisters>,
    /// The base register of addresses that count from the next instruction. It is declared as the
    /// constant zero, since with a symbol for its offset the address is the symbol's.
    pub program_counter: Option<Reg>,
    /// A register that can be written, and in which the ABI keeps zero. It is never allocated.
    pub zero_register: Option<Reg>,
    /// Assembly may use every instruction, whatever the features, as the architecture's other
    /// assemblers allow. Code that tests the CPU at run time relies on that.
    pub assembles_all_features: bool,
    /// Zeroes the upper half of every `v256` register. It precedes the calls and returns of a function
    /// that has used one, since code for `v128` runs slowly until then.
    pub clear_upper_halves: Option<&'static Inst>,
    /// The registers that are the entries of a stack.
    pub register_stack: Option<&'static RegisterStack>,
    /// An instruction that writes a class of half a word clears the other half of the register.
    pub narrow_writes_clear: bool,
    /// On a 64-bit machine, 32-bit arithmetic extends the sign of its result at no cost.
    pub sign_extends_32_bits: bool,
    /// The register of which a name in a list of clobbers is a part, or a wider view, if no class
    /// gives it that name. Any other name stands for state in which compiled code keeps nothing.
    pub register_alias: fn(&str) -> Option<Reg>,
    /// The registers as gdb expects them, if gdb knows the CPU.
    pub gdb: Option<&'static crate::gdb::Architecture>,

    // Frames
    /// Push a word and pop it. With them, a prologue saves registers as it moves the stack pointer.
    pub push_and_pop: Option<[StackMove; 2]>,
    /// Whether the stack pointer can be the base of an address. If not, a function that has
    /// anything in its frame keeps a copy of it in the base pointer.
    pub addresses_stack_pointer: bool,
    /// How far below the last byte in use the stack pointer points: 1 if a push stores first.
    pub stack_bias: u8,
    /// The order of the bytes of a return address that a call pushes, if it is not that of data.
    pub return_address_order: Option<ByteOrder>,
    /// What a handler of an interrupt saves besides the registers that it allocates.
    pub handler_frame: Option<&'static crate::HandlerFrame>,
    /// Set the flags aside and bring them back. With them, the hooks of the [`Frame`](crate::Frame)
    /// may change the flags.
    pub save_flags: Option<[fn(&mut Code); 2]>,
    /// Whether a store can lower its base first. The last register is then saved at the very bottom
    /// of its area, so that `fuse` can join that store with the step of the stack pointer.
    pub pre_indexed_stores: bool,
    /// Whether accesses reach as far below a register as above it. If not, a function that moves
    /// its stack pointer at run time reaches its locals from the base pointer.
    pub reaches_below: bool,
    /// In a larger frame, registers are saved before the stack pointer goes all the way down, to
    /// keep them in reach of short or paired accesses. It counts only below `Frame::reach`.
    pub saving_reach: i64,
    /// How many bytes below [`Code::red_zone`] the expansion of a pseudo-instruction overwrites.
    /// A `noredzone` function has them in its frame.
    pub red_zone_use: Option<fn(&'static Inst) -> u32>,

    // Protections
    /// The variable that holds the stack protector's canary.
    pub stack_guard: &'static str,
    /// The function that is called when the canary has changed.
    pub stack_guard_failure: &'static str,
    /// Where the canary lies above the thread pointer, if it is in no variable.
    pub stack_guard_offset: Option<i64>,
    /// Takes the place of `stack_guard_offset` where that depends on the operating system.
    pub system_guard_offset: fn(&Machine) -> Option<i64>,
    /// Inline assembly that loads `$0` from `$1` in the segment that `"stack-protector-guard-reg"`
    /// names, or in the usual one for an empty name. The flag says that `$1` is a symbol, not a number.
    pub guard_load: fn(&str, bool) -> Option<&'static str>,
    /// The pieces of the probes that `"probe-stack"` asks for.
    pub stack_probes: Option<&'static StackProbes>,
    /// For a target that probes in a way of its own, without `stack_probes`: writes code that touches
    /// each page of this many bytes below the stack pointer, from the top down to the last byte, and
    /// changes nothing but the flags.
    pub probe_stack: Option<fn(&mut Code, i64)>,
    /// The marks on which indirect calls and jumps must land.
    pub branch_targets: Option<&'static BranchTargets>,
    /// The instructions that sign and authenticate a return address.
    pub return_signing: Option<&'static ReturnSigning>,
    /// The text that replaces that of `lowering.intrinsic` for an intrinsic of this name, where
    /// marked branch targets or a shadow stack call for other code. The constraints stay.
    pub protected_intrinsic: fn(&str) -> Option<&'static str>,

    // Costs
    /// How many stores an inline `memcpy` may take.
    pub max_stores_per_memcpy: u32,
    /// How many stores an inline `memmove` may take.
    pub max_stores_per_memmove: u32,
    /// How many stores an inline `memset` may take.
    pub max_stores_per_memset: u32,
    /// How many instructions a constant may take before it is read from memory.
    pub max_constant_cost: u32,
    /// How many instructions may build the bits of a float before it is read from memory.
    pub max_float_constant_cost: u32,
    /// The largest offset at which accesses to variables share one address in a register; 0 for a
    /// machine whose accesses take a symbol at no cost.
    pub anchor_reach: u32,
    /// The cycles from a load to the first instruction that can use its value; 1 for a core that
    /// hides the wait itself.
    pub load_latency: fn(&Machine) -> u32,

    // Instructions
    /// Delay slots and late results, where programs can see them.
    pub pipeline: Option<&'static crate::pipeline::Pipeline>,
    /// The one instruction that does what two do in turn, such as a load of a pair. It is asked
    /// after allocation, about an access and another instruction that read a register in common.
    pub fuse: Option<fn(&McInst, &McInst) -> Option<McInst>>,
    /// A shorter instruction for the same work that may overwrite the flags, given all operands.
    pub shorten_with_flags: fn(&'static Inst, &[Operand]) -> Option<McInst>,
    /// The widest atomic access that needs no library call, in bits.
    pub max_atomic_bits: fn(&Machine) -> u32,
    /// Whether the instruction set leaves the result of an instruction open, given the value of each
    /// of its inputs. Tests of the hardware avoid such a case.
    pub is_unpredictable: fn(&'static Inst, &[u64]) -> bool,
    /// Assembly that takes the place of parts of the built-in runtime, or adds to it. Each paragraph
    /// is an object, which is linked for the names in its `.globl` lines.
    pub runtime: &'static str,
    /// Inline assembly, interrupts, and the rest that no pattern describes.
    pub lowering: Lowering,
}

impl Hooks {
    /// A little-endian 32-bit machine with strict alignment and no atomics.
    pub const DEFAULT: Hooks = Hooks {
        cpu_macros: |_, _| {},
        os_macros: |_, _| {},
        clang_defaults: &[],
        runs_pass: |_, _, default| default,
        validate: |_| Ok(()),

        byte_order: ByteOrder::Little,
        word: Ty::i32,
        pointer: Ty::word,
        memories: &Memories::SHARED,
        function_align: |_| 4,
        data_align: |_, _, align| align,
        local_align: |_, _, align| align,
        strict_align: |_| true,

        accumulator: None,
        platform_registers: |_| &[],
        reduced_registers: None,
        program_counter: None,
        zero_register: None,
        assembles_all_features: false,
        clear_upper_halves: None,
        register_stack: None,
        narrow_writes_clear: false,
        sign_extends_32_bits: false,
        register_alias: |_| None,
        gdb: None,

        push_and_pop: None,
        addresses_stack_pointer: true,
        stack_bias: 0,
        return_address_order: None,
        handler_frame: None,
        save_flags: None,
        pre_indexed_stores: false,
        reaches_below: true,
        saving_reach: i64::MAX,
        red_zone_use: None,

        stack_guard: "__stack_chk_guard",
        stack_guard_failure: "__stack_chk_fail",
        stack_guard_offset: None,
        system_guard_offset: |machine| machine.target().hooks.stack_guard_offset,
        guard_load: |_, _| None,
        stack_probes: None,
        probe_stack: None,
        branch_targets: None,
        return_signing: None,
        protected_intrinsic: |_| None,

        max_stores_per_memcpy: 8,
        max_stores_per_memmove: 8,
        max_stores_per_memset: 8,
        max_constant_cost: 4,
        max_float_constant_cost: 2,
        anchor_reach: 0,
        load_latency: |_| 2,

        pipeline: None,
        fuse: None,
        shorten_with_flags: |_, _| None,
        max_atomic_bits: |_| 0,
        is_unpredictable: |_, _| false,
        runtime: "",
        lowering: Lowering::DEFAULT,
    };
}
