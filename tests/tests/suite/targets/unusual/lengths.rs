//! Instructions of more than eight bytes, and of bits that are no whole bytes.

use dagsmith::desc::codec::{Bytes, Fields};
use dagsmith::desc::{Extension, Hooks, ImmKind, Machine, Target, extend, instructions};
use dagsmith::sim::{ImageFormat, Layout, MemoryKind};

use super::cpus::{bits12, bits18, long_big, long_little};
use super::{assemble, link, machine, object};

/// The file for `$readmemh` of `code`, at the start of its memory.
fn lines(target: &'static Target, code: &str, word_bytes: u8) -> String {
    let mut layout = Layout::default();
    layout.text = Some(0);
    let object = assemble(target, &format!(".globl _start\n_start: {code}")).unwrap();
    let image = link(target, object, &layout).unwrap();
    let file = image.write(&machine(target), ImageFormat::Verilog { word_bytes }).unwrap();
    String::from_utf8(file).unwrap().replace("@00000000\n", "").replace('\n', " ")
}

#[test]
fn long_instructions_have_their_fields_in_either_order() {
    // op = 23, rd = 1, spare = 5
    let code = "li a0, 0x12345678";
    assert_eq!(lines(&long_little::TARGET, code, 1), "57 14 00 00 00 00 00 3c 2b 00 34 12 ");
    assert_eq!(lines(&long_big::TARGET, code, 16), "5c448d159e0000000000000000000005 ");
}

#[test]
fn a_line_of_an_image_is_a_unit() {
    // `li` is 0x048d0057 with op = 23 and rd = 1, lowest unit first, and `ret` is 20.
    let code = "li a0, 0x1234\nret";
    assert_eq!(lines(&bits18::TARGET, code, 3), "10057 00123 00014 ");
    assert_eq!(lines(&bits12::TARGET, code, 2), "057 8d0 004 014 ");
}

#[test]
fn each_memory_has_a_file_of_its_own() {
    let target = &bits12::TARGET;
    let machine = machine(target);
    let ir =
        "@v = global i16 4660\ndefine i16 @main() {\n%x = load volatile i16, ptr @v\nret i16 %x\n}";
    let image = link(target, object(target, ir), &Layout::default()).unwrap();
    let format = ImageFormat::Verilog { word_bytes: 2 };
    assert!(image.write(&machine, format).unwrap_err().to_string().contains("-memory=data"));
    assert_eq!(
        image.write_memory(&machine, MemoryKind::Data, format).unwrap(),
        b"@00000020\n1234\n"
    );
    let code =
        String::from_utf8(image.write_memory(&machine, MemoryKind::Code, format).unwrap()).unwrap();
    assert!(code.lines().skip(1).all(|line| line.len() == 3), "{code}");
}

#[test]
fn bits_between_units_are_no_instruction() {
    let machine = machine(&bits12::TARGET);
    assert_eq!(
        machine.decode(&[0x14, 0x00]).map(|(it, len)| (it.inst.name, len)),
        Some(("RET", 2))
    );
    assert_eq!(machine.decode(&[0x14, 0x10]), None);
}

#[test]
fn rows_that_do_not_count_units_are_refused() {
    use bits18::I;
    static IN_BYTES: ImmKind = ImmKind::signed(16).pc_relative();
    instructions! {
        set JUMPS;
        form Leap: I (imm: IN_BYTES) "{imm}" [rd = 0, rs = 0, spare = 0] {
            LEAP "leap" [op = 40] { (br imm) }
        }
    }
    static ADDED: Extension = Extension { instructions: &[JUMPS], ..Extension::EMPTY };
    static UNSCALED: Target = extend!(bits18::TARGET, ADDED);
    static ALIGNED: Target =
        Target { hooks: Hooks { function_align: |_| 4, ..bits18::TARGET.hooks }, ..bits18::TARGET };
    for (target, complaint) in
        [(&UNSCALED, "add `.times(3)`"), (&ALIGNED, "`function_align` must be 1")]
    {
        let error = Machine::new(target, Default::default()).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_codec_writes_numbers_in_either_order() {
    let mut fields = Fields::default();
    fields.numbers[0].value = 0x1234;
    let mut bytes = [Bytes::default(); 2];
    bytes[0].push_number(&fields, 0, 2, false);
    bytes[1].push_number_big_endian(&fields, 0, 2, false);
    assert_eq!(bytes.each_ref().map(Bytes::as_slice), [[0x34, 0x12], [0x12, 0x34]]);
}
