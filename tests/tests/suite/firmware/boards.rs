//! Board files, their devices, and devices written in Rust.

use std::ops::Range;

use dagsmith::desc::Machine;
use dagsmith::sim::{Board, Device, Environment, Image, Request, Simulator};
use dagsmith_tests::workdir::{Outcome, Workdir};

const BOARD: &str = include_str!("../../../../docs/examples/board.toml");
const RAM: &str = "[memory.ram]\naddress = 0x1000\nsize = '4K'\n";

/// Copies its input, adding a variable that must come from ROM.
const ECHO: &str = "@step = global i32 1
    declare i32 @getchar()
    declare i32 @putchar(i32)
    define i32 @main() {
    start:
      br label %read
    read:
      %character = call i32 @getchar()
      %ended = icmp slt i32 %character, 0
      br i1 %ended, label %end, label %write
    write:
      %step = load volatile i32, ptr @step
      %next = add i32 %character, %step
      call i32 @putchar(i32 %next)
      br label %read
    end:
      ret i32 0
    }";

fn on_board(board: impl AsRef<[u8]>) -> Workdir {
    crate::workdir().with("board.toml", board).with("echo.ll", ECHO)
}

fn assembly(board: &str, body: &str) -> Workdir {
    on_board(board).with("a.s", format!(".globl _start\n_start:\n{body}\n"))
}

fn typed(workdir: &Workdir, words: &str, input: &str) -> Outcome {
    let words = format!("run -march=myriscvx32 -board=board.toml {words}");
    Outcome::of(&mut workdir.command(&words), input)
}

#[test]
fn every_kind_of_image_runs_from_rom_and_talks_through_the_uart() {
    let saved_on_windows = format!("\u{feff}{}", BOARD.replace('\n', "\r\n"));
    let wide_and_dirty = BOARD.replace("[uart]", "fill = 0xa5\n[uart]\nstride = 4");
    for board in [saved_on_windows, wide_and_dirty] {
        let workdir = on_board(board);
        assert_eq!(typed(&workdir, "echo.ll", "HAL").quiet(), "IBM");
        for image in ["a.elf", "a.bin", "a.hex", "a.mem"] {
            workdir
                .run(&format!("link -march=myriscvx32 -board=board.toml echo.ll -o {image}"))
                .quiet();
            assert_eq!(typed(&workdir, &format!("-input=- {image}"), "HAL").quiet(), "IBM");
        }
    }
}

#[test]
fn a_damaged_flat_image_gets_its_line() {
    for (name, text, message) in [
        ("a.hex", ":020000042000DA\n:0100000013ED\n", "line 2: the checksum is wrong"),
        ("a.hex", ":020000042000DA\n", "the end-of-file record is missing"),
        ("a.hex", "\n:02é\n", "line 2: not a record"),
        ("a.mem", "@0\n1ffffffff\n", "line 2: `1ffffffff` is not a word of 4 bytes"),
        ("a.mem", "@ffffffffffffffff 13", "line 1: the address is too high"),
        ("a.mem", "@0 13", "4 bytes at 0x0, where the board has no memory"),
    ] {
        typed(&on_board(BOARD).with(name, text), name, "").fails(&[message]);
    }
}

#[test]
fn input_wakes_a_cpu_that_waits_for_it() {
    let body = "la t0, handler; csrw mtvec, t0; li t0, 0x800; csrw mie, t0; csrsi mstatus, 8
        li s0, 0x10000000; li t0, 1; sb t0, 1(s0)
        1: wfi; j 1b
        handler: lbu a0, (s0); sb a0, (s0); mret";
    let outcome = typed(&assembly(BOARD, body), "a.s", "echo");
    assert_eq!(outcome.out, "echo");
    outcome.fails(&["an interrupt that cannot come"]);
}

#[test]
fn code_in_ram_runs_as_it_was_last_written() {
    let body = "li s0, 3; la s1, changed; lw s2, other
        changed: addi a0, a0, 1; sw s2, (s1); sw s2, 12(s1); nop
        addi s0, s0, -1; bnez s0, changed; sb a0, -8(zero)
        other: addi a0, a0, 10";
    for flags in ["-count", "-count -trace"] {
        let outcome = typed(&assembly(RAM, body), &format!("{flags} a.s"), "");
        assert_eq!(outcome.status, Some(51), "{}", outcome.err);
        assert!(outcome.err.contains(" 6  sw\n"), "{}", outcome.err);
    }
}

#[test]
fn the_cpu_starts_at_the_reset_address_in_memory_that_is_not_cleared() {
    let board = format!("reset = 0x1100\n{RAM}fill = 7");
    let workdir = assembly(
        &board,
        "auipc a0, 0; lbu a1, -1(a0); srli a0, a0, 8; add a0, a0, a1; sb a0, -8(zero)",
    );
    assert_eq!(typed(&workdir, "a.s", "").status, Some(0x11 + 7));
    typed(&workdir, "-text=0x1200 a.s", "").fails(&["[07, 07, 07, 07] are no instruction"]);
}

#[test]
fn an_image_that_does_not_fit_is_not_written() {
    let workdir = on_board(BOARD.replace("\"32K\"", "64"));
    workdir.run("link -march=myriscvx32 -board=board.toml echo.ll").fails(&["bytes"]);
    workdir.run("link -march=myriscvx32 -board=board.toml -text=0 echo.ll").fails(&["no memory"]);
    workdir.run("link -board=board.toml echo.ll -o board.toml").fails(&["would overwrite"]);
    assert_eq!(workdir.names(), ["board.toml", "echo.ll"]);
}

#[test]
fn a_bad_board_file_gets_its_line_and_cause() {
    let rom = "[memory.rom]\naddress = 0x2000";
    for (more, line, message) in [
        ("[uart", 4, "unclosed table"),
        ("size = 1", 4, "duplicate key"),
        ("[gpio]", 4, "the board has no key `gpio`; it has reset, memory, uart, timer"),
        ("writeable = true", 4, "`ram` has no key `writeable`"),
        ("writable = 1", 4, "`writable` must be true or false"),
        ("fill = 256", 4, "`fill` must be a number from 0 to 255"),
        (rom, 4, "`rom` needs `size`"),
        (&format!("{rom}\nsize = '1 page'"), 6, "`size` must be a number of bytes"),
        (&format!("{rom}\nsize = '1G'"), 6, "1073741824 bytes of memory in all"),
        ("[uart]\naddress = -1", 5, "`address` must be a number from 0 up"),
        ("[uart]\naddress = 0xffc", 4, "`uart` overlaps `ram` at 0x1000"),
        ("[uart]\naddress = 0\nstride = 3", 6, "`stride` must be 1, 2, 4 or 8"),
        ("[[uart]]", 4, "`uart` must be a table"),
        ("[timer]\naddress = 0\ncompare = 4", 4, "`timer` overlaps `timer` at 0x4"),
        ("[timer]\naddress = 0\ndivider = 0", 6, "`divider` must be a number from 1 up"),
        ("[timer]\naddress = 0xffff_ffff_ffff_fff8", 5, "16 bytes do not fit"),
        ("[timer]\naddress = 0x1_0000_0000", 4, "`timer` is beyond addresses of 32 bits"),
        ("[timer]\naddress = 0\ninterrupt = 'tick'", 6, "no interrupt `tick`; it has external"),
    ] {
        let workdir = assembly(&format!("{RAM}{more}\n"), "nop");
        typed(&workdir, "a.s", "").fails(&[&format!("board.toml:{line}"), message]);
    }
    typed(&assembly("", "nop"), "a.s", "").fails(&["the board has no memory"]);
    typed(&assembly("[memory]\nsize = 1", "nop"), "a.s", "").fails(&["a memory needs a name"]);
}

#[test]
fn a_damaged_board_file_is_never_a_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..dagsmith_tests::quick_or_full(2000, 200_000) {
        let mut bytes = BOARD.as_bytes().to_vec();
        let at = rng.usize(..bytes.len() - 3);
        let pieces = ["", "ffffffffffff", "9999999999", "[", "\"", "\n", "-", ".a", "é"];
        bytes.splice(at..at + rng.usize(..3), pieces[rng.usize(..pieces.len())].bytes());
        match Board::parse(&String::from_utf8_lossy(&bytes)) {
            Ok(_) => accepted += 1,
            Err(error) => assert!(error.line().is_some(), "{error}"),
        }
    }
    assert!(accepted > 0);
}

/// Doubles what is written to it, which takes a hundred cycles.
#[derive(Default)]
struct Doubler {
    result: u64,
    ready: Option<u64>,
}

impl Device for Doubler {
    fn addresses(&self) -> Vec<Range<u64>> {
        std::iter::once(0x100..0x104).collect()
    }

    fn read(&mut self, _: u64, _: u8, environment: &mut Environment) -> Option<u64> {
        self.ready.take_if(|ready| *ready <= environment.cycle).map(|_| self.result)
    }

    fn write(&mut self, _: u64, _: u8, value: u64, environment: &mut Environment) -> Option<()> {
        self.result = 2 * value;
        self.ready = Some(environment.cycle + 100);
        Some(())
    }

    fn request(&self, _: &Environment) -> Request {
        self.ready.map_or(Request::Never, Request::At)
    }
}

#[test]
fn a_device_in_rust_answers_and_interrupts() {
    let body = "li a0, 21; sw a0, 0x100(zero); li t0, 0x10000; csrw mie, t0; wfi
        lw a0, 0x100(zero); sb a0, -8(zero)";
    let workdir = assembly(RAM, body);
    workdir.run("link -march=myriscvx32 -board=board.toml a.s -o a").quiet();
    let machine = Machine::new(&dagsmith::myriscvx::MYRISCVX32, Default::default()).unwrap();
    let image = Image::read(&machine, &std::fs::read(workdir.path("a")).unwrap()).unwrap();
    let mut board = Board::parse(RAM).unwrap();
    board.attach("doubler", Doubler::default(), Some("local0")).unwrap();
    let twice = board.attach("other", Doubler::default(), None).unwrap_err();
    assert_eq!(twice.message(), "`other` overlaps `doubler` at 0x100");
    let mut simulator = Simulator::on_board(&machine, &image, board).unwrap();
    assert_eq!(simulator.run(100, &mut Vec::new()), Ok(42));
    assert_eq!((simulator.steps(), simulator.cycles()), (7, 103));
}

#[test]
fn the_stack_is_aligned_and_below_the_ports_wherever_the_ram_ends() {
    for ram in ["address = 0x1000\nsize = 4001", "address = 0xffff_f000\nsize = '4K'"] {
        let board = on_board(format!("[memory.ram]\n{ram}\n"));
        let map = board.run("link -march=myriscvx32 -board=board.toml echo.ll -Map=-").quiet();
        let line = map.lines().find(|line| line.contains("__stack_top")).expect(&map);
        assert!(line.contains("1fa0") || line.contains("fffffff0"), "{line}");
    }
}

#[test]
fn the_extension_of_an_image_may_be_in_capitals() {
    let board = on_board(BOARD);
    for image in ["ROM.HEX", "ROM.Mem", "ROM.BIN"] {
        board.run(&format!("link -march=myriscvx32 -board=board.toml echo.ll -o {image}")).quiet();
        assert!(!std::fs::read(board.path(image)).unwrap().starts_with(b"\x7fELF"));
        assert_eq!(typed(&board, image, "HAL").quiet(), "IBM");
    }
}
