//! A block that gets the code of an earlier one gets exactly the code that it would have had.

use dagsmith_harness::{Front, Machine, Program, Result, Run};

use crate::{dagsmith, desk};

const OFF: &str = "-disable-pass=repeated-blocks";

/// Blocks whose code depends on more than their own instructions, or on the least of those.
const BLOCKS: &[&str] = &[
    "%v = and i64 %x, 255\n store i64 %v, ptr %p",
    "%n = trunc i64 %x to i32\n %v = sext i32 %n to i64\n store i64 %v, ptr %p",
    "%v = sub i64 %x, {%x|%y}\n store {|volatile} i64 %v, ptr {%p|%q|%slot|@g|@h}",
    "%v = {mul|udiv|srem} i64 %x, {10|1365}\n store i64 %v, ptr %p",
    "store i64 {7|4294967303|-4294967289|81985529216486895}, ptr %p, align {1|8}",
    "%s = getelementptr i8, ptr {%slot|@g|@h}, i64 {2|64}\n store i16 1, ptr {%slot|@g}\n store i16 2, ptr %s",
    "store i64 %x, ptr %slot\n store i64 %y, ptr {%slot|%other|%p}\n %v = load i64, ptr %slot\n store i64 %v, ptr %q",
    "%s = getelementptr i64, ptr %p, i64 {%x|%y}\n store i64 {%x|%y}, ptr %s",
    "%v = call i64 {@a|@b|%p}(i64 {%x|0}, ptr {@a|@b|%slot})\n store i64 %v, ptr %q",
    "%t = icmp slt i64 %x, %y\n %v = select i1 %t, i64 %x, i64 {3|%z}\n store i64 %v, ptr %p",
    "%f = load double, ptr %p\n %v = {fadd|frem} double %f, {1.0|0.1}\n store double %v, ptr %q",
    "call void asm sideeffect \"# {one|two} $0\", \"r,i\"(i64 %x, i32 {1|2})",
];

/// `{one|other}` in `template` stands for either.
fn choose(template: &str, random: &mut fastrand::Rng) -> String {
    let mut pick = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ => random.choice(part.split('|').collect::<Vec<_>>()).unwrap().to_owned(),
    };
    template.split(['{', '}']).enumerate().map(&mut pick).collect()
}

fn look_alikes(count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = "@g = global [99 x i8] zeroinitializer, align 8
        @h = global [99 x i8] zeroinitializer, align 1
        declare i64 @a(i64, ptr)
        declare i64 @b(i64, ptr)\n"
        .to_owned();
    for number in 0..count {
        let entry = "%slot = alloca [{16|80} x i8], align {2|16}
            %other = alloca i64
            %x = {and|or|ashr|lshr|add} i64 %z, {40|127}
            %w = {zext|sext} i32 %u to i64
            %y = {add|and} i64 %w, {0|1}
            br i1 %c, label %block, label %end";
        let block = BLOCKS[number % BLOCKS.len()];
        let [attributes, entry, block] =
            ["{|||optsize|minsize}", entry, block].map(|it| choose(it, &mut random));
        text += &format!(
            "define void @f{number}(i64 %z, i32 %u, ptr %p, ptr %q, i1 %c) {attributes} {{
            {entry}
            block: {block}
            br label %end
            end: call i64 @a(i64 %y, ptr %other)
            ret void }}\n"
        );
    }
    text
}

#[test]
fn blocks_that_differ_in_little_keep_their_own_code() {
    let desk = desk().with("a.ll", look_alikes(1500));
    for machine in [
        "-march=myriscvx64 -mattr=+m,+f,+d",
        "-march=myriscvx32",
        "-march=x86-64",
        "-march=aarch64",
    ] {
        for level in ["-O0", "-O2"] {
            // Machine IR also shows the classes of registers, and where each instruction came from.
            let flags = format!("{machine} {level} -threads=1 -stop-after=isel a.ll -o -");
            let [with, without] =
                ["", OFF].map(|more| desk.run(&format!("{flags} {more}")).quiet());
            let difference =
                with.lines().zip(without.lines()).find(|(with, without)| with != without);
            assert!(with == without && with.contains("f1499"), "{flags}: {difference:?}");
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn a_real_program_is_the_same_with_its_line_table() -> Result {
    for machine in [Machine::RV64GC, Machine::X86_64] {
        let module = Program::ZLIB.module(&Front::new(machine, &["-O2", "-g"]))?;
        let compile = |flags: &[&str]| -> Result<Vec<u8>> {
            let mut command = dagsmith(machine).command();
            Ok(command.args(flags).args(["-filetype=obj", "-o", "-"]).arg(&module).run()?.stdout)
        };
        let with = compile(&[])?;
        assert!(!with.is_empty() && with == compile(&[OFF])?);
    }
    Ok(())
}
