//! Memories of words.

use dagsmith::desc::memories::{Memories, Memory};
use dagsmith::desc::{Hooks, Machine, Target};
use dagsmith::sim::{Board, Image, ImageFormat, Layout, MemoryKind, Simulator};
use dagsmith::tiny16::TINY16;
use dagsmith_tests::instructions_in;

use super::cpus::{ahead, bits12, words};
use super::{assemble, assembly, lc3, link, machine, object, status, status_of};

#[test]
fn whole_words_take_few_shifts() {
    let code = |ir: &str| instructions_in(&assembly(&bits12::TARGET, ir));
    let fields = code(
        "define i32 @f(ptr %p) {\n%q = getelementptr i8, ptr %p, i16 6\n%x = load i32, ptr %q, align 2\nret i32 %x\n}",
    );
    assert!(
        fields.matches("shr").count() == 1 && fields.contains(", 3; ") && fields.contains(", 4; "),
        "{fields}"
    );
    let others = code(
        "@a = global [9 x i16] zeroinitializer
        define i16 @f(i16 %i) {
          %slot = alloca i16
          %p = getelementptr i16, ptr @a, i16 %i
          %x = load volatile i16, ptr %p
          store volatile i16 %x, ptr %slot
          store volatile i16 %x, ptr getelementptr (i16, ptr @a, i16 4)
          ret i16 %x
        }",
    );
    assert!(!others.contains("shr") && !others.contains("shl"), "{others}");
}

#[test]
fn a_byte_at_a_known_place_takes_no_computed_shift() {
    let ir = "define i8 @f(ptr %p) {\n%x = load i8, ptr %p, align 4\nret i8 %x\n}";
    let code = instructions_in(&assembly(&ahead::TARGET, ir));
    assert_eq!(code, "ld a0, a0, 0; addi a1, zero, 24; shr a0, a0, a1; ret; ");
}

#[test]
fn the_rows_see_word_addresses_and_c_sees_pointers() {
    let ir = r#"@a = global [4 x i32] [i32 10, i32 20, i32 30, i32 40]
        @p = global ptr getelementptr (i8, ptr @a, i32 8)
        define i32 @main() {
          %p = load volatile ptr, ptr @p
          %third = call i32 asm "ld $0, $1", "=r,*m"(ptr elementtype(i32) %p)
          %second = call i32 asm "li $0, a\0Ald $0, $0, 1", "=r"()
          %fourth = load volatile i32, ptr getelementptr (i8, ptr @a, i32 12)
          %sum = add i32 %second, %third
          %all = add i32 %sum, %fourth
          ret i32 %all
        }"#;
    static OBJECT: dagsmith::desc::object::ObjectFormat = dagsmith::desc::object::ObjectFormat {
        memory_operand: ["", ", 0"],
        ..*words::TARGET.object
    };
    static TARGET: Target = Target { object: &OBJECT, ..words::TARGET };
    assert_eq!(status(&TARGET, object(&TARGET, ir)), 90);
}

#[test]
fn code_may_lie_past_the_pointers() {
    let ir = r#"@handler = global ptr @seven
        define i16 @seven() { ret i16 7 }
        define i16 @main() {
          call void asm sideeffect ".rept 9000\0Aadd r2, r2, #0\0A.endr", "~{cc}"()
          %f = load volatile ptr, ptr @handler
          %x = call i16 %f()
          ret i16 %x
        }"#;
    let image = link(&lc3::TARGET, object(&lc3::TARGET, ir), &Layout::default()).unwrap();
    assert!(image.symbol("seven").unwrap() > 0xffff && image.symbol("handler").unwrap() < 0x1000);
    assert_eq!(status_of(&lc3::TARGET, &image), 7);
}

#[test]
fn what_no_address_names_is_refused() {
    let program = || {
        object(
            &lc3::TARGET,
            "@v = global i16 1\ndefine i16 @main() {\n%x = load volatile i16, ptr @v\nret i16 %x\n}",
        )
    };
    for (data, complaint) in
        [(0x1_0000, "pointers to bytes reach only 0x10000"), (0, "data starts at 0x40")]
    {
        let mut layout = Layout::default();
        layout.data = Some(data);
        let error = link(&lc3::TARGET, program(), &layout).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
    let odd =
        assemble(&lc3::TARGET, ".globl main\nmain: li r0, odd\nret\n.data\n.byte 1\nodd: .byte 2")
            .unwrap();
    let error = link(&lc3::TARGET, odd, &Layout::default()).unwrap_err();
    assert!(error.contains("lies within a word of 2 bytes"), "{error}");
}

#[test]
fn an_image_for_readmemh_runs_on_a_board_with_a_uart() {
    let file = "[memory.ram]\naddress = 0\nsize = 0x8000\n[uart]\naddress = 0xf000\nstride = 2\n";
    let board = || Board::parse(file).unwrap();
    let machine = machine(&lc3::TARGET);
    let ir = "@text = constant [3 x i8] c\"hi\\00\"\ndeclare i16 @puts(ptr)\n\
              define i16 @main() {\ncall i16 @puts(ptr @text)\nret i16 5\n}";
    let mut layout = Layout::default();
    board().complete(&mut layout);
    let image = link(&lc3::TARGET, object(&lc3::TARGET, ir), &layout).unwrap();
    let format = ImageFormat::Verilog { word_bytes: MemoryKind::Code.word_bytes(&machine) };
    let image =
        Image::read_as(&machine, format, 0, &image.write(&machine, format).unwrap()).unwrap();
    let mut console = Vec::new();
    let status = Simulator::on_board(&machine, &image, board()).unwrap().run(100_000, &mut console);
    assert_eq!((status, &console[..]), (Ok(5), &b"hi\n"[..]));

    let narrow = Board::parse(&file.replace("stride = 2", "")).unwrap();
    assert!(narrow.check(&machine, &image).unwrap_err().to_string().contains("`stride = 2`"));
}

#[test]
fn a_description_that_contradicts_its_memory_is_refused() {
    const fn with(target: Target, memories: &'static Memories) -> Target {
        Target { hooks: Hooks { memories, ..target.hooks }, ..target }
    }
    const fn of_units(bits: u8) -> Memories {
        Memories { data: Memory::new("memory").of_units(bits), ..Memories::SHARED }
    }
    static WRONG: [(Target, &str); 5] = [
        (with(lc3::TARGET, &of_units(12)), "words of 16, 32 or 64 bits"),
        (with(lc3::TARGET, &of_units(32)), "must fit a register"),
        (with(TINY16, &of_units(16)), "accesses less than the 16 bits"),
        (with(bits12::TARGET, &Memories::SHARED), "not made of the code's 8-bit units"),
        (
            with(
                lc3::TARGET,
                &Memories {
                    code: Some(Memory::new("ROM").at(1 << 20).of_units(16)),
                    ..of_units(16)
                },
            ),
            "as from a literal pool",
        ),
    ];
    for (target, complaint) in &WRONG {
        let error = Machine::new(target, Default::default()).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}
