//! A CPU with its code in a memory of its own, and with address spaces, made by changing tiny16.

use dagsmith::check::{self, Settings};
use dagsmith::desc::memories::{Memories, Memory, Space};
use dagsmith::desc::{Extension, Hooks, Machine, Target, extend, instructions};
use dagsmith::sim::{Input, Layout, Simulator, link};
use dagsmith::tiny16::TINY16;
use dagsmith::tiny16::instructions::SHORT;
use dagsmith::tiny16::registers::GPR;
use dagsmith::{Compiler, FileType, Options};

instructions! {
    set SPACES;
    form Read: SHORT (rs: GPR) -> (rd: GPR) "{rd}, [{rs}]" [group = 6] {
        LDC "ldc" [op = 0] { rd = (load_in.i8 rs 1) }
        IN  "in"  [op = 1] { rd = (load_in.i8 rs 2) }
        INW "inw" [op = 2] { rd = (load_in.i16 rs 2) }
    }
    form Write: SHORT (rd: GPR, rs: GPR) "{rd}, [{rs}]" [group = 6] {
        OUT "out" [op = 3] { (store_in.i8 rd rs 2) }
    }
}

const CODE: Memory = Memory::new("ROM").at(0x10_0000).of_units(16);

/// It cannot read its code, so its variables are loaded in place.
static SEALED: Target = Target {
    hooks: Hooks { memories: &Memories { code: Some(CODE), ..Memories::SHARED }, ..TINY16.hooks },
    ..TINY16
};

static ADDED: Extension = Extension { instructions: &[SPACES], ..Extension::EMPTY };

/// It can, and it has a third memory, with pointers of 8 bits.
static OPEN: Target = Target {
    data_layout: "e-m:e-p:16:16-p2:8:8-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    hooks: Hooks {
        memories: &Memories {
            code: Some(CODE),
            spaces: &[
                Space::new(1, ".rom", 0x10_0000),
                Space::new(2, ".scratchpad", 0x20_0000).writable(),
            ],
            ..Memories::SHARED
        },
        ..TINY16.hooks
    },
    ..extend!(TINY16, ADDED)
};

fn status(target: &'static Target, ir: &str) -> u8 {
    let mut options = Options::default();
    options.output.file_type = FileType::Object;
    let object =
        Compiler::new(&[target], options).unwrap().compile(ir.as_bytes().to_vec(), &mut ());
    let machine = Machine::new(target, Default::default()).unwrap();
    let inputs = [Input { name: "a.o".into(), bytes: object.unwrap().to_vec() }];
    let image = link(&machine, &inputs, &Layout::default()).unwrap();
    Simulator::new(&machine, &image).run(100_000, &mut Vec::new()).unwrap()
}

#[test]
fn both_pass_the_check() {
    for target in [&SEALED, &OPEN] {
        let mut settings = Settings::default();
        settings.programs = dagsmith_tests::quick_or_full(8, 300);
        let report = check::check(target, &settings, &mut ()).unwrap();
        assert!(report.sections.iter().all(|section| section.faults.is_empty()), "{report}");
    }
}

#[test]
fn pointers_to_code_count_its_units() {
    // `ret` is one unit, so the function after it is at the next pointer.
    let ir = "define void @empty() { ret void }
        define i16 @seven() { ret i16 7 }
        @next = global ptr getelementptr (i8, ptr @empty, i16 1)
        @distance = global i16 sub (i16 ptrtoint (ptr @seven to i16), i16 ptrtoint (ptr @empty to i16))
        define i16 @main() {
            %stored = load volatile ptr, ptr @next
            %x = call i16 %stored()
            store volatile ptr getelementptr (i8, ptr @empty, i16 1), ptr @next
            %made = load volatile ptr, ptr @next
            %y = call i16 %made()
            %z = load volatile i16, ptr @distance
            %xy = mul i16 %x, %y
            %sum = add i16 %xy, %z
            ret i16 %sum
        }";
    assert_eq!([status(&SEALED, ir), status(&OPEN, ir)], [50, 50]);
}

#[test]
fn a_pointer_to_an_aligned_function_is_aligned() {
    let ir = "define void @empty() align 4 { ret void }
        define void @next() align 2 { ret void }
        define i16 @main() {
            %pointer = ptrtoint ptr @next to i16
            %low = and i16 %pointer, 1
            ret i16 %low
        }";
    assert_eq!(status(&SEALED, ir), 0);
}

#[test]
fn each_space_has_its_own_bytes_and_pointers() {
    let ir = r#"@text = addrspace(1) constant [12 x i8] c"\01\02\03\04\05\06\07\08\09\0a\0b\0c"
        @pad = addrspace(2) global [12 x i8] zeroinitializer, align 2
        @pointers = global [2 x ptr addrspace(2)]
            [ptr addrspace(2) null, ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @pad, i8 4)]
        define i32 @read(ptr addrspace(2) %p, i16 %index) noinline {
            %at = getelementptr i32, ptr addrspace(2) %p, i16 %index
            %x = load i32, ptr addrspace(2) %at, align 2
            ret i32 %x
        }
        define i16 @main() {
            call void @llvm.memcpy.p2.p1.i16(ptr addrspace(2) @pad, ptr addrspace(1) @text, i16 12, i1 false)
            %p = load volatile ptr addrspace(2), ptr getelementptr (i8, ptr @pointers, i16 1)
            store i16 -1, ptr addrspace(2) %p, align 2
            %x = call i32 @read(ptr addrspace(2) %p, i16 64)
            %right = icmp eq i32 %x, 134742015
            %status = select i1 %right, i16 42, i16 1
            ret i16 %status
        }"#;
    assert_eq!(status(&OPEN, ir), 42);
}

#[test]
fn memories_that_overlap_are_an_error() {
    static WRONG: Target = Target {
        hooks: Hooks {
            memories: &Memories { code: Some(Memory::new("ROM").at(0x8000)), ..Memories::SHARED },
            ..TINY16.hooks
        },
        ..TINY16
    };
    let error = Machine::new(&WRONG, Default::default()).unwrap_err();
    assert!(error.contains("ROM starts at 0x8000, within memory"), "{error}");
}

#[test]
fn the_check_catches_a_space_that_cannot_be_written() {
    static WRONG: Target = Target {
        hooks: Hooks {
            memories: &Memories {
                spaces: &[Space::new(1, ".far", 0x10_0000).writable()],
                ..Memories::SHARED
            },
            ..TINY16.hooks
        },
        ..extend!(TINY16, ADDED)
    };
    let mut settings = Settings::default();
    settings.programs = 0;
    let report = check::check(&WRONG, &settings, &mut ()).unwrap().to_string();
    assert!(
        report.contains("address space 1 goes wrong") && report.contains("`store` of i8"),
        "{report}"
    );
}
