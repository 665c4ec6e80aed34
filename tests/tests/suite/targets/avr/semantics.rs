//! The simulator against simavr, on one program that tries each instruction on many operands.

use std::fmt::Write;

use fastrand::Rng;

use super::{outside, simavr};
use crate::workdir;

/// Each works on r16 and r17, or on the pair r25:r24, and may leave a result in r0 and r1. A `;`
/// parts the instructions of one trial.
const TRIALS: &str = "add r16,r17|adc r16,r17|sub r16,r17|sbc r16,r17|and r16,r17|or r16,r17|\
    eor r16,r17|cp r16,r17|cpc r16,r17|subi r16,K|sbci r16,K|andi r16,K|ori r16,K|cpi r16,K|com r16|\
    neg r16|inc r16|dec r16|asr r16|lsr r16|ror r16|swap r16|adiw r24,Q|sbiw r24,Q|mul r16,r17|\
    muls r16,r17|mulsu r16,r17|fmul r16,r17|fmuls r16,r17|fmulsu r16,r17|bst r16,B|bld r16,B|\
    movw r24,r16|sec|clc|sez|clz|seh|clh|set|clt|\
    cpse r16,r17;ldi r24,1|sbrc r16,B;lds r24,16|sbrs r16,B;ldi r24,1|brbs B,1f;ldi r24,1;1:|\
    brbc B,1f;ldi r24,1;1:|push r16;push r17;pop r24;pop r25|\
    rcall 1f;1:pop r24;pop r25|sts 24,r17|in r24,0x3d;in r25,0x3e|\
    ldi r26,0;ldi r27,2;st X+,r16;st X,r17;movw r28,r26;ld r24,-Y;ldd r25,Y+1;mov r0,r26|\
    ldi r30,Q;ldi r31,0;lpm r24,Z+;lpm;mov r25,r30|\
    ldi r30,255;ldi r31,255;out 0x3b,r2;elpm r24,Z+;in r24,0x3b;elpm r25,Z;mov r25,r31";

const EDGES: [u8; 8] = [0, 1, 0x0f, 0x10, 0x7f, 0x80, 0x81, 0xff];

/// Prints a checksum of each trial's results and flags. `put` sends r20, and `stop` ends the program.
fn program() -> String {
    let mut rng = Rng::with_seed(1);
    let mut text = String::from(
        ".globl _start\n_start: clr r2\nldi r16,0xff\nout 0x3d,r16\nldi r16,8\nout 0x3e,r16\ncall start\n",
    );
    for trial in TRIALS.split('|') {
        text += "clr r4\nclr r5\n";
        for _ in 0..32 {
            let mut byte = || EDGES.get(rng.usize(..14)).copied().unwrap_or(rng.u8(..));
            let [x, y, low, high, k] = std::array::from_fn(|_| byte());
            // The sign flag agrees with the negative and overflow flags, and interrupts stay off.
            let flags = rng.u8(..) & 0x6f;
            let flags = flags | (flags << 1 ^ flags << 2) & 0x10;
            let line = trial.replace(';', "\n").replace('K', &k.to_string());
            let line = line.replace('Q', &(k % 64).to_string()).replace('B', &(k % 8).to_string());
            _ = writeln!(text, "ldi r16,{flags}\nout 0x3f,r16\nldi r16,{x}\nldi r17,{y}");
            _ = writeln!(text, "ldi r24,{low}\nldi r25,{high}\n{line}\ncall record");
        }
        text += "call report\n";
    }
    text + "jmp stop
record: in r3,0x3f
.irp n,0,1,3,16,24,25
    lsl r4\nrol r5\nadc r4,r2\nadd r4,r\\n\nadc r5,r2
.endr
    ret
report:
.irp n,4,5
.rept 2
    swap r\\n\nmov r20,r\\n\nandi r20,15\nsubi r20,-97\ncall put
.endr
.endr
    ldi r20,10\njmp put
"
}

const UART: &str = "
start: ldi r20,8\nsts 0xc1,r20\nret
put: lds r21,0xc0\nsbrs r21,5\nrjmp put\nsts 0xc6,r20\nret
stop: cli\nsleep
.org 0xfffe\n.long 0
";
const PORTS: &str = "
start: ldi r20,8\nret
put: sts 0xfff0,r20\nret
stop: sts 0xfff8,r2
.org 0xfffe\n.long 0
";

#[test]
#[ignore = "needs binutils-avr and simavr"]
fn instructions_do_what_simavr_does() {
    let workdir = workdir().with("uart.s", program() + UART).with("ports.s", program() + PORTS);
    workdir.run("as -march=avr uart.s -o uart.o").quiet();
    outside(&workdir, "avr-ld -mavr51 uart.o -o uart.elf");
    let expected = simavr(&workdir, "atmega1284p", "uart.elf");
    let found = workdir.run("run -march=avr ports.s").quiet();
    assert_eq!([&found, &expected].map(|it| it.lines().count()), [TRIALS.split('|').count(); 2]);
    let results = TRIALS.split('|').zip(found.lines().zip(expected.lines()));
    let wrong: Vec<_> = results.filter(|(_, (own, other))| own != other).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
