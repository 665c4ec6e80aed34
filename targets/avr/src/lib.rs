//! The 8-bit AVR of the ATmega328P and the ATmega1284P, with avr-gcc's ABI.
//!
//! It has 32 registers of 8 bits, of which the last three pairs are pointers. Code lies in a flash
//! memory of its own, which is counted in words of 16 bits and read by `lpm`.

mod abi;
mod frame;
mod gdb;
pub mod instructions;
mod interrupts;
mod lowering;
mod memories;
mod object;
mod patterns;
pub mod registers;
mod support;

use dagsmith_desc::{
    Abi, ByteOrder, Cpu, Extension, Features, FrontEnd, Hooks, Machine, Requires, Target, Ty,
    features,
};

features! {
    set FEATURES;
    ELPM "elpm" "more than 64 KiB of flash, and the instruction that reads it";
}

/// The first is the default.
const CPUS: &[Cpu] = &[
    Cpu { name: "atmega1284p", features: ELPM },
    Cpu { name: "atmega1284", features: ELPM },
    Cpu { name: "atmega328p", features: Features::empty() },
    Cpu { name: "atmega328", features: Features::empty() },
];

/// The target.
pub static AVR: Target = Target {
    name: "avr",
    aliases: &[],
    about: "The 8-bit AVR: ATmega328P and ATmega1284P",
    data_layout: "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
    registers: registers::REGISTERS,
    classes: registers::CLASSES,
    extensions: &[
        &Extension {
            features: FEATURES,
            instructions: instructions::ALL,
            aliases: instructions::ALIASES,
            patterns: patterns::ALL,
            support: support::ROWS,
            ..Extension::EMPTY
        },
        &interrupts::EXTENSION,
    ],
    cpus: CPUS,
    abis: &[Abi {
        names: &["avr"],
        requires: Requires::NOTHING,
        c: &abi::C,
        fast: &abi::C,
        library: &abi::C,
    }],
    frame: &frame::FRAME,
    object: &object::OBJECT,
    front_end: FrontEnd { clang_triple: "avr", flags: front_end_flags },
    hooks: Hooks {
        word: Ty::i8,
        pointer: Ty::i16,
        memories: &memories::MEMORIES,
        function_align: |_| 2,
        strict_align: |_| false,
        zero_register: Some(registers::R1),
        addresses_stack_pointer: false,
        stack_bias: 1,
        return_address_order: Some(ByteOrder::Big),
        gdb: Some(&gdb::ARCHITECTURE),
        handler_frame: Some(&interrupts::HANDLER_FRAME),
        runtime: include_str!("runtime.s"),
        push_and_pop: Some(frame::PUSH_AND_POP),
        save_flags: Some(frame::SAVE_FLAGS),
        max_stores_per_memcpy: 4,
        max_stores_per_memmove: 4,
        max_stores_per_memset: 4,
        fuse: Some(patterns::fuse),
        // The driver reads the names of values to find the structs that clang takes apart.
        clang_defaults: &["-fno-discard-value-names"],
        load_latency: |_| 1,
        lowering: lowering::LOWERING,
        ..Hooks::DEFAULT
    },
};

/// Names the chip, and makes up for the attributes and the built-in function that avr-libc's headers
/// expect and clang lacks.
fn front_end_flags(machine: &Machine, flags: &mut Vec<String>) {
    flags.push(format!("-mmcu={}", machine.options().cpu.as_deref().unwrap_or(CPUS[0].name)));
    flags.push("-D__progmem__=__section__(\".progmem.data\")".into());
    flags.push("-Dexternally_visible=__used__".into());
    flags.push("-D__HAS_DELAY_CYCLES=0".into());
    // clang passes a variadic struct by value, and its own `va_arg` reads one by address.
    flags.push(
        "-D__builtin_va_arg(list,...)=(*(__typeof__(__VA_ARGS__) *)__extension__({ \
         void **__list = &(list); char *__next = (char *)*__list; \
         *__list = __next + sizeof(__VA_ARGS__); (void *)__next; }))"
            .into(),
    );
}
