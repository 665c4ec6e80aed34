//! The kinds of statement in a random program, a function each.

use std::fmt::Write;

use super::Statement;
use crate::rng::Rng;

/// What a machine can do without a library that the simulator does not have.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub float: bool,
    pub double: bool,
}

const WIDTHS: &[u32] = &[8, 16, 32, 64, 8, 16, 32, 64, 16, 32, 13, 24, 48];
const WHOLE_WIDTHS: &[u32] = &[8, 16, 32, 64];
const PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// Writes a statement whose result has so many bits.
type Generator = fn(&mut Writer, u32) -> String;

#[rustfmt::skip]
const GENERATORS: &[Generator] = &[
    plain, plain, plain, plain, shift, shift, divide, convert, convert, compare, select, intrinsic, intrinsic,
    overflow, branch, repeat, switch, memory, table, call, call, struct_call, variadic_call, float,
];

struct Writer<'a> {
    rng: &'a mut Rng,
    abilities: Abilities,
    done: Vec<Statement>,
    inputs: Vec<usize>,
    definitions: String,
}

pub(super) fn generate(rng: &mut Rng, abilities: Abilities, count: usize) -> Vec<Statement> {
    let mut writer =
        Writer { rng, abilities, done: Vec::new(), inputs: Vec::new(), definitions: String::new() };
    for _ in 0..count {
        let bits = writer.rng.pick(WIDTHS);
        let code =
            writer.rng.pick(GENERATORS)(&mut writer, bits).replace("iN", &format!("i{bits}"));
        let definitions =
            std::mem::take(&mut writer.definitions).replace("iN", &format!("i{bits}"));
        writer.done.push(Statement {
            bits,
            inputs: std::mem::take(&mut writer.inputs),
            code,
            definitions,
        });
    }
    writer.done
}

impl Writer<'_> {
    /// An earlier value of this width, often the latest, or a new input.
    fn value(&mut self, bits: u32) -> String {
        let fitting: Vec<usize> =
            (0..self.done.len()).filter(|&index| self.done[index].bits == bits).collect();
        self.inputs.push(match (fitting.last(), self.rng.below(5)) {
            (Some(&latest), 0 | 1) if !self.inputs.contains(&latest) => latest,
            (Some(_), 2 | 3) => self.rng.pick(&fitting),
            _ => {
                self.done.push(Statement::input(bits, self.rng.number(bits)));
                self.done.len() - 1
            }
        });
        format!("{{{}}}", self.inputs.len() - 1)
    }

    /// A value or a constant.
    fn operand(&mut self, bits: u32) -> String {
        if self.rng.one_in(3) { self.rng.number(bits).to_string() } else { self.value(bits) }
    }

    /// The line that defines the `i1` `%$.if`.
    fn condition(&mut self) -> String {
        let bits = self.rng.pick(WIDTHS);
        format!(
            "%$.if = icmp {} i{bits} {}, {}",
            self.rng.pick(PREDICATES),
            self.value(bits),
            self.operand(bits)
        )
    }

    /// An instruction that takes `value` from one width to another.
    fn resize(&mut self, value: &str, from: u32, to: u32) -> String {
        let op = match from.cmp(&to) {
            std::cmp::Ordering::Less => self.rng.pick(&["zext", "sext"]),
            std::cmp::Ordering::Equal => "bitcast",
            std::cmp::Ordering::Greater => "trunc",
        };
        format!("{op} i{from} {value} to i{to}")
    }

    /// Lines that define `%mixed` from all of `%p0`, `%p1`, …, so that none can stand for another.
    fn mix(&mut self, widths: &[u32], bits: u32) -> String {
        let mut lines = String::from("%m0 = add iN 0, 0");
        for (at, &from) in widths.iter().enumerate() {
            let part = self.resize(&format!("%p{at}"), from, bits);
            _ = write!(
                lines,
                "\n%r{at} = {part}\n%d{at} = mul iN %m{at}, 3\n%m{} = xor iN %d{at}, %r{at}",
                at + 1
            );
        }
        lines + &format!("\n%mixed = add iN %m{}, 1", widths.len())
    }
}

fn plain(w: &mut Writer, bits: u32) -> String {
    let op = w.rng.pick(&["add", "sub", "mul", "and", "or", "xor"]);
    let value = w.value(bits);
    let other = w.operand(bits);
    if w.rng.one_in(6) {
        format!("%$ = {op} iN {other}, {value}")
    } else {
        format!("%$ = {op} iN {value}, {other}")
    }
}

fn shift(w: &mut Writer, bits: u32) -> String {
    let op = w.rng.pick(&["shl", "lshr", "ashr"]);
    let value = w.value(bits);
    match w.rng.one_in(2) {
        true => format!("%$ = {op} iN {value}, {}", w.rng.below(bits as usize)),
        false => {
            format!("%$.by = and iN {}, {}\n%$ = {op} iN {value}, %$.by", w.value(bits), bits - 1)
        }
    }
}

fn divide(w: &mut Writer, bits: u32) -> String {
    let op = w.rng.pick(&["udiv", "sdiv", "urem", "srem"]);
    let value = w.value(bits);
    if w.rng.one_in(2) {
        let divisor = w.rng.number(bits);
        return format!(
            "%$ = {op} iN {value}, {}",
            if divisor == 0 || divisor == -1 { 7 } else { divisor }
        );
    }
    let divisor = w.value(bits);
    format!(
        "%$.up = add iN {divisor}, 1
         %$.bad = icmp ult iN %$.up, 2
         %$.by = select i1 %$.bad, iN 5, iN {divisor}
         %$ = {op} iN {value}, %$.by"
    )
}

fn convert(w: &mut Writer, bits: u32) -> String {
    let from = w.rng.pick(WIDTHS);
    let value = w.value(from);
    format!("%$ = {}", w.resize(&value, from, bits))
}

fn compare(w: &mut Writer, bits: u32) -> String {
    format!("{}\n%$ = {}", w.condition(), w.resize("%$.if", 1, bits))
}

fn select(w: &mut Writer, bits: u32) -> String {
    format!(
        "{}\n%$ = select i1 %$.if, iN {}, iN {}",
        w.condition(),
        w.operand(bits),
        w.operand(bits)
    )
}

fn intrinsic(w: &mut Writer, bits: u32) -> String {
    let first = w.value(bits);
    let (name, rest) = match w.rng.below(7) {
        0 => (w.rng.pick(&["abs", "ctlz", "cttz"]), ", i1 false".into()),
        1 if bits.is_multiple_of(16) => ("bswap", String::new()),
        1 | 2 => (w.rng.pick(&["ctpop", "bitreverse"]), String::new()),
        3 => (w.rng.pick(&["fshl", "fshr"]), format!(", iN {first}, iN {}", w.operand(bits))),
        4 => (
            w.rng.pick(&["fshl", "fshr"]),
            format!(", iN {}, iN {}", w.value(bits), w.operand(bits)),
        ),
        5 => (w.rng.pick(&["smin", "smax", "umin", "umax"]), format!(", iN {}", w.operand(bits))),
        _ => (
            w.rng.pick(&["sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]),
            format!(", iN {}", w.operand(bits)),
        ),
    };
    format!("%$ = call iN @llvm.{name}.iN(iN {first}{rest})")
}

fn overflow(w: &mut Writer, bits: u32) -> String {
    let name = w.rng.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]);
    format!(
        "%$.pair = call {{ iN, i1 }} @llvm.{name}.with.overflow.iN(iN {}, iN {})
         %$.value = extractvalue {{ iN, i1 }} %$.pair, 0
         %$.over = extractvalue {{ iN, i1 }} %$.pair, 1
         %$ = select i1 %$.over, iN 42, iN %$.value",
        w.value(bits),
        w.operand(bits)
    )
}

fn branch(w: &mut Writer, bits: u32) -> String {
    let condition = w.condition();
    let a = w.value(bits);
    let b = w.operand(bits);
    format!(
        "{condition}
         br i1 %$.if, label %$.then, label %$.else
         $.then:
         %$.sum = add iN {a}, {b}
         br label %$.end
         $.else:
         br label %$.end
         $.end:
         %$ = phi iN [ %$.sum, %$.then ], [ {b}, %$.else ]"
    )
}

/// A loop whose two phis swap, which a naive order of copies gets wrong.
fn repeat(w: &mut Writer, bits: u32) -> String {
    let counter = w.rng.pick(WHOLE_WIDTHS);
    let op = w.rng.pick(&["add", "sub", "xor"]);
    let limit = w.value(counter);
    let a = w.value(bits);
    let b = w.operand(bits);
    let step = w.operand(bits);
    format!(
        "%$.limit = and i{counter} {limit}, 7
         br label %$.in
         $.in:
         br label %$.loop
         $.loop:
         %$.i = phi i{counter} [ 0, %$.in ], [ %$.next, %$.loop ]
         %$.a = phi iN [ {a}, %$.in ], [ %$.c, %$.loop ]
         %$.b = phi iN [ {b}, %$.in ], [ %$.a, %$.loop ]
         %$.c = {op} iN %$.b, {step}
         %$.next = add i{counter} %$.i, 1
         %$.more = icmp ult i{counter} %$.i, %$.limit
         br i1 %$.more, label %$.loop, label %$.end
         $.end:
         %$ = sub iN %$.a, %$.b"
    )
}

fn switch(w: &mut Writer, bits: u32) -> String {
    let key = w.rng.pick(WHOLE_WIDTHS);
    let stride = w.rng.pick(&[1, 1, 2, 9]);
    let arms = 2 + w.rng.below(5);
    let cases = (0..2 + w.rng.below(10))
        .map(|case| format!("i{key} {}, label %$.{}", case * stride, w.rng.below(arms)));
    let cases = cases.collect::<Vec<_>>().join(" ");
    let mut code = format!(
        "%$.key = and i{key} {}, 15\nswitch i{key} %$.key, label %$.0 [ {cases} ]\n",
        w.value(key)
    );
    for arm in 0..arms {
        _ = write!(code, "$.{arm}:\nbr label %$.end\n");
    }
    let inputs: Vec<_> =
        (0..arms).map(|arm| format!("[ {}, %$.{arm} ]", w.operand(bits))).collect();
    code + "$.end:\n%$ = phi iN " + &inputs.join(", ")
}

/// Stores and a load that overlap, at any alignment, in a frame of its own.
fn memory(w: &mut Writer, bits: u32) -> String {
    let first = w.rng.pick(WHOLE_WIDTHS);
    let second = w.rng.pick(WHOLE_WIDTHS);
    let loaded = w.rng.pick(WHOLE_WIDTHS);
    let mut place = |bits: u32| {
        let offset = w.rng.below(9) & if w.rng.one_in(4) { !0 } else { !(bits as usize / 8 - 1) };
        (offset, 1 << (offset | 8).trailing_zeros())
    };
    let [(at0, align0), (at1, align1), (at2, align2)] = [first, second, loaded].map(&mut place);
    let volatile = w.rng.pick(&["", "volatile "]);
    let length = w.rng.below(17);
    let result = w.resize("%got", loaded, bits);
    w.definitions = format!(
        "define internal iN @$(i{first} %a, i{second} %b) {{
         %area = alloca [24 x i8], align 8
         call void @llvm.memset.p0.i16(ptr align 8 %area, i8 90, i16 24, i1 false)
         %at0 = getelementptr i8, ptr %area, i16 {at0}
         %at1 = getelementptr i8, ptr %area, i16 {at1}
         %at2 = getelementptr i8, ptr %area, i16 {at2}
         store {volatile}i{first} %a, ptr %at0, align {align0}
         call void @llvm.memmove.p0.p0.i16(ptr align {align1} %at1, ptr align 8 %area, i16 {length}, i1 false)
         store {volatile}i{second} %b, ptr %at1, align {align1}
         %got = load {volatile}i{loaded}, ptr %at2, align {align2}
         %result = {result}
         ret iN %result
         }}"
    );
    format!("%$ = call iN @$(i{first} {}, i{second} {})", w.value(first), w.operand(second))
}

fn table(w: &mut Writer, bits: u32) -> String {
    let key = w.rng.pick(WHOLE_WIDTHS);
    let element = w.rng.pick(WHOLE_WIDTHS);
    let entries: Vec<_> = (0..8).map(|_| format!("i{element} {}", w.rng.number(element))).collect();
    w.definitions = format!(
        "@$ = {} [8 x i{element}] [{}]",
        w.rng.pick(&["global", "private constant"]),
        entries.join(", ")
    );
    format!(
        "%$.key = and i{key} {}, 7
         %$.at = getelementptr i{element}, ptr @$, i{key} %$.key
         %$.entry = load i{element}, ptr %$.at
         %$ = {}",
        w.value(key),
        w.resize("%$.entry", element, bits)
    )
}

/// A call with enough arguments to run out of registers, direct or through a pointer.
fn call(w: &mut Writer, bits: u32) -> String {
    let widths: Vec<u32> = (0..w.rng.below(12)).map(|_| w.rng.pick(WIDTHS)).collect();
    let types: Vec<_> = widths
        .iter()
        .map(|bits| format!("i{bits}{}", w.rng.pick(&["", " signext", " zeroext"])))
        .collect();
    let params = types
        .iter()
        .enumerate()
        .map(|(at, ty)| format!("{ty} %p{at}"))
        .collect::<Vec<_>>()
        .join(", ");
    let args = types
        .iter()
        .zip(&widths)
        .map(|(ty, &bits)| format!("{ty} {}", w.operand(bits)))
        .collect::<Vec<_>>()
        .join(", ");
    let head = format!(
        "{}{}iN",
        w.rng.pick(&["", "", "fastcc "]),
        w.rng.pick(&["", "signext ", "zeroext "])
    );
    w.definitions = format!(
        "define internal {head} @$({params}) {{\n{}\nret iN %mixed\n}}",
        w.mix(&widths, bits)
    );
    match w.rng.below(3) {
        0 => format!("%$ = call {head} @$({args})"),
        1 => {
            w.definitions += "\n@$.address = global ptr @$";
            format!(
                "%$.callee = load volatile ptr, ptr @$.address\n%$ = call {head} %$.callee({args})"
            )
        }
        _ => {
            _ = write!(
                w.definitions,
                "\ndefine internal {head} @$.tail({params}) {{\n%result = tail call {head} @$({params})\nret iN %result\n}}"
            );
            format!("%$ = call {head} @$.tail({args})")
        }
    }
}

/// A struct that is returned as a value, and then passed in memory.
fn struct_call(w: &mut Writer, bits: u32) -> String {
    let widths: Vec<u32> = (0..1 + w.rng.below(5)).map(|_| w.rng.pick(WHOLE_WIDTHS)).collect();
    let list = |each: &dyn Fn(usize, u32) -> String, between: &str| {
        widths
            .iter()
            .enumerate()
            .map(|(at, &bits)| each(at, bits))
            .collect::<Vec<_>>()
            .join(between)
    };
    let ty = format!("{{ {} }}", list(&|_, bits| format!("i{bits}"), ", "));
    let params = list(&|at, bits| format!("i{bits} %p{at}"), ", ");
    let so_far =
        |count: usize| if count == 0 { "zeroinitializer".into() } else { format!("%s{count}") };
    let pack = list(
        &|at, bits| format!("%s{} = insertvalue {ty} {}, i{bits} %p{at}, {at}", at + 1, so_far(at)),
        "\n",
    );
    let unpack = list(&|at, _| format!("%p{at} = extractvalue {ty} %whole, {at}"), "\n");
    w.definitions = format!(
        "define internal {ty} @$.pack({params}) {{\n{pack}\nret {ty} {}\n}}
         define internal iN @$.mix(ptr byval({ty}) %copy) {{\n%whole = load {ty}, ptr %copy\n{unpack}\n{}\nret iN %mixed\n}}
         @$ = global {ty} zeroinitializer",
        so_far(widths.len()),
        w.mix(&widths, bits)
    );
    let args = widths
        .iter()
        .map(|&bits| format!("i{bits} {}", w.operand(bits)))
        .collect::<Vec<_>>()
        .join(", ");
    format!(
        "%$.whole = call {ty} @$.pack({args})\nstore {ty} %$.whole, ptr @$\n%$ = call iN @$.mix(ptr byval({ty}) @$)"
    )
}

fn variadic_call(w: &mut Writer, bits: u32) -> String {
    let widths: Vec<u32> = (0..1 + w.rng.below(10)).map(|_| w.rng.pick(&[32, 64])).collect();
    let reads: String = widths
        .iter()
        .enumerate()
        .map(|(at, bits)| format!("%p{at} = va_arg ptr %list, i{bits}\n"))
        .collect();
    w.definitions = format!(
        "define internal iN @$(i32 %first, ...) {{
         %list = alloca [4 x i64], align 8
         call void @llvm.va_start(ptr %list)
         {reads}{}
         ret iN %mixed
         }}",
        w.mix(&widths, bits)
    );
    let args: String =
        widths.iter().map(|&bits| format!(", i{bits} {}", w.operand(bits))).collect();
    format!("%$ = call iN (i32, ...) @$(i32 0{args})")
}

/// Arithmetic that can make no NaN, whose bits would not be the same on every machine.
fn float(w: &mut Writer, bits: u32) -> String {
    let (ty, raw) = match w.abilities {
        Abilities { double: true, .. } if w.rng.one_in(2) => ("double", 64),
        Abilities { float: true, .. } => ("float", 32),
        _ => return plain(w, bits),
    };
    let [from_a, from_b] = [(); 2].map(|()| w.rng.pick(&["sitofp", "uitofp"]));
    let a = w.value(32);
    let b = w.value(32);
    let op = w.rng.pick(&["fadd", "fsub", "fmul", "fdiv"]);
    let test = w.rng.pick(&["oeq", "one", "olt", "ole", "ogt", "oge", "ult", "uge", "une"]);
    format!(
        "%$.odd = or i32 {b}, 1
         %$.a = {from_a} i32 {a} to {ty}
         %$.b = {from_b} i32 %$.odd to {ty}
         %$.c = {op} {ty} %$.a, %$.b
         %$.if = fcmp {test} {ty} %$.a, %$.b
         %$.minus = fneg {ty} %$.c
         %$.real = select i1 %$.if, {ty} %$.c, {ty} %$.minus
         %$.bits = bitcast {ty} %$.real to i{raw}
         %$.high = lshr i{raw} %$.bits, {}
         %$ = {}",
        raw.max(bits) - bits,
        w.resize("%$.high", raw, bits)
    )
}
