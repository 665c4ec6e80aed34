//! What surrounds the body of every test: its start, its self-check and its place in memory.
//!
//! The image is code and constants only, so it can lie in a ROM, and it reads no RAM that it has not
//! written. The body stores its results one after another, and the check looks for the first that
//! is not as expected. The last expected word is wrong on purpose and stands for status 0. So a core
//! on which the check sees no difference, or sees one everywhere, does not pass.

use std::fmt::Write;
use std::ops::Range;

use dagsmith_codegen::Compiler;
use dagsmith_desc::Machine;
use dagsmith_emit::{FileType, Includes};
use dagsmith_ir::{Error, Result};
use dagsmith_sim::{Image, Input, Layout};

use super::Settings;
use crate::subject::Variant;

/// The offset in RAM through which a value passes on its way to a register that is no word.
pub(super) const STAGING: u64 = 0;
/// The part of RAM that instructions under test access.
pub(super) const SANDBOX: Range<u64> = 16..80;
pub(super) const RESULTS: Range<u64> = 80..1920;
/// The stack of the check is at the end.
const RAM_BYTES: u64 = 2048;

/// The fewest bytes of text that are left to the start and the check.
const HARNESS_BYTES: u64 = 512;
/// The most padding between the parts of a test.
const PADDING_BYTES: u64 = 64;
const TEXT_SIZES: std::ops::RangeInclusive<u64> = 4 << 10..=128 << 10;

/// The instructions of a test, and what they leave in RAM.
#[derive(Default)]
pub(super) struct Body {
    pub code: Vec<u8>,
    /// The offset in the code at which each case starts.
    pub cases: Vec<usize>,
    /// The bytes of the results.
    pub expected: Vec<u8>,
    /// For each word of those, the status if it is the first that differs.
    pub statuses: Vec<u8>,
}

pub(super) struct Harness {
    object: Input,
    layout: Layout,
    /// The address of the RAM.
    pub ram: u64,
    /// The bytes that a body may take, with its tables.
    pub capacity: usize,
    /// An image whose body is room to be overwritten.
    pub skeleton: Image,
}

impl Harness {
    pub fn new(variant: &Variant, settings: &Settings) -> Result<Harness> {
        let machine = &variant.machine;
        let size = settings.text_size;
        if !TEXT_SIZES.contains(&size) {
            let (least, most) = TEXT_SIZES.into_inner();
            return Err(Error::new(format!("the text takes {least} to {most} bytes, not {size}")));
        }
        let usual = if machine.pointer().bits() <= 16 { 0x100 } else { 0x1_0000 };
        let memories = machine.memories();
        let text = settings.text.unwrap_or(memories.code.map_or(usual, |code| code.origin));
        let after_text = text.saturating_add(size + 15) & !15;
        let ram = settings
            .data
            .unwrap_or(memories.code.map_or(after_text, |_| machine.data_address(usual)));
        if !ram.is_multiple_of(16) {
            return Err(Error::new(format!("the RAM at {ram:#x} is not aligned to 16 bytes")));
        }
        let parts =
            [("text", text, size, memories.code_memory()), ("RAM", ram, RAM_BYTES, &memories.data)];
        for (part, start, bytes, memory) in parts {
            if start.wrapping_sub(memory.origin).saturating_add(bytes)
                > machine.pointer().mask() - 31
            {
                return Err(Error::new(format!("the {part} at {start:#x} does not fit in memory")));
            }
        }
        if ram < text + size && text < ram + RAM_BYTES {
            let overlap = format!("the RAM at {ram:#x} overlaps {size} bytes of text at {text:#x}");
            return Err(Error::new(overlap));
        }
        let mut layout = Layout::default();
        layout.text = Some(text);
        layout.data = Some(ram);
        layout.stack_top = memories.code.is_none().then_some(ram + RAM_BYTES);

        let mut options = variant.options();
        options.output.file_type = FileType::Object;
        let compiler = Compiler::new(&[machine.target()], options)?;
        let bytes =
            compiler.compile(source(machine, ram - memories.data.origin), &mut ())?.to_vec();
        let object = Input { name: "the self-check".into(), bytes };

        let empty = link(machine, &object, &layout, &Body::default()).map_err(Error::new)?;
        let own =
            empty.loaded().find(|&(start, _)| start == text).map_or(0, |(_, code)| code.len());
        let unit = memories.code_memory().unit_bytes();
        let room = size.saturating_sub(HARNESS_BYTES.max(own as u64 + PADDING_BYTES));
        let capacity = (room / unit * unit) as usize;
        let code = vec![0; capacity];
        let skeleton = link(machine, &object, &layout, &Body { code, ..Body::default() });
        Ok(Harness { skeleton: skeleton.map_err(Error::new)?, object, layout, ram, capacity })
    }

    pub fn link(&self, machine: &Machine, body: &Body) -> std::result::Result<Image, String> {
        link(machine, &self.object, &self.layout, body)
    }
}

fn link(
    machine: &Machine,
    harness: &Input,
    layout: &Layout,
    body: &Body,
) -> std::result::Result<Image, String> {
    let no_files = Includes::new(|_| Err(std::io::ErrorKind::NotFound.into()));
    let object = dagsmith_emit::assemble(machine, assembly(machine, body).as_bytes(), &no_files);
    let bytes = object.map_err(|error| error.to_string())?.to_vec();
    let inputs = [harness.clone(), Input { name: "the test".into(), bytes }];
    dagsmith_sim::link(machine, &inputs, layout).map_err(|error| error.to_string())
}

fn assembly(machine: &Machine, body: &Body) -> String {
    let mut text = ".globl tests\n.globl expected\n.globl statuses\n".to_owned();
    // Where loads cannot read the code's memory, the tables follow the RAM that the test works in.
    let is_apart = machine.memories().code.is_some();
    text += &if is_apart { format!(".data\n.zero {RAM_BYTES}\n.text\n") } else { ".text\n".into() };

    let mut define = |head: &str, bytes: &[u8]| {
        let _ = writeln!(text, "{head}:");
        for line in bytes.chunks(32) {
            let numbers: Vec<String> = line.iter().map(u8::to_string).collect();
            let _ = writeln!(text, ".byte {}", numbers.join(","));
        }
    };
    let bounds = [&[0], &body.cases[..], &[body.code.len()]].concat();
    for (number, range) in bounds.windows(2).enumerate() {
        let name = if number == 0 { "tests".into() } else { format!("case_{number}") };
        define(&name, &body.code[range[0]..range[1]]);
    }
    define(".section .rodata\n.balign 8\nexpected", &body.expected);
    define("statuses", &body.statuses);
    // Some loaders cannot add zeros to a read-only segment, so the file holds its padding.
    text + &format!(".balign 8\n.bss\n.zero {}\n", RESULTS.end)
}

fn source(machine: &Machine, ram: u64) -> String {
    let word = format!("i{}", machine.word().bits());
    let size = format!("i{}", machine.pointer().bits());
    let at = |address: u64| {
        format!("inttoptr ({size} {} to ptr)", machine.pointer().wrap(address as i64))
    };
    let stack_top = at(ram + RAM_BYTES);
    let results = at(ram + RESULTS.start);
    let port = format!("i{}", 8 * machine.least_alignment());
    let widen = if port == "i8" { "bitcast" } else { "zext" };
    let exit_port = at(dagsmith_sim::EXIT_PORT as u64);
    format!(
        "@expected = external dso_local constant {word}
        @statuses = external dso_local constant i8
        declare dso_local void @tests()
        define void @_start() naked nounwind {{
          call void @llvm.stackrestore.p0(ptr {stack_top})
          call void @tests()
          call void @check()
          unreachable
        }}
        define internal void @check() noinline nounwind {{
        entry:
          br label %compare
        compare:
          %result = phi ptr [ {results}, %entry ], [ %next_result, %compare ]
          %expected = phi ptr [ @expected, %entry ], [ %next_expected, %compare ]
          %status = phi ptr [ @statuses, %entry ], [ %next_status, %compare ]
          %found = load volatile {word}, ptr %result
          %right = load {word}, ptr %expected
          %next_result = getelementptr {word}, ptr %result, {size} 1
          %next_expected = getelementptr {word}, ptr %expected, {size} 1
          %next_status = getelementptr i8, ptr %status, {size} 1
          %same = icmp eq {word} %found, %right
          br i1 %same, label %compare, label %differs
        differs:
          %last_status = getelementptr i8, ptr %next_status, {size} -1
          %byte = load i8, ptr %last_status
          %whole = {widen} i8 %byte to {port}
  br label %stop
stop:
  store volatile {port} %whole, ptr {exit_port}
          br label %stop
        }}"
    )
}
