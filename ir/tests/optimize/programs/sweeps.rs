//! Loops that count through arrays, in the forms that the passes on loops must tell apart.

use std::fmt::Write;

use super::Generator;

/// How a loop counts. The counter stays between 1 and 14.
#[derive(Clone, Copy)]
struct Count {
    bits: u32,
    is_signed: bool,
    /// The flag of arithmetic on it.
    flag: &'static str,
}

impl Generator {
    pub(super) fn sweep(&mut self) {
        let is_signed = self.rng.bool();
        let flag = if is_signed { "nsw" } else { "" };
        let count = Count { bits: self.pick(&[8, 32, 32, 64]), is_signed, flag };
        let Count { bits, .. } = count;
        let (order, step) =
            self.pick(&[("lt", 1), ("lt", 1), ("le", 1), ("gt", -1), ("ge", -1), ("lt", 2)]);
        let mut ends = [3, 5].map(|least| self.bound(least, bits));
        if step < 0 {
            ends.reverse();
        }
        let [start, limit] = ends;
        let arrays = [(); 2].map(|()| self.array());
        let fixed = self.shared_object();
        let byte = self.expression(0);
        let is_tested_first = self.rng.u32(0..4) > 0;
        let [head, body, end] = ["h", "b", "x"].map(|prefix| self.name(prefix));

        line!(self, "  store i{bits} {start}, ptr %counter{bits}");
        line!(self, "  store ptr {}, ptr %cursor", arrays[0]);
        line!(self, "  br label %{}\n{head}:", if is_tested_first { &head } else { &body });
        let counter = value!(self, "load i{bits}, ptr %counter{bits}");
        let sign = if is_signed { 's' } else { 'u' };
        let goes_on = value!(self, "icmp {sign}{order} i{bits} {counter}, {limit}");
        line!(self, "  br i1 {goes_on}, label %{body}, label %{end}\n{body}:");
        self.turn(count, &arrays, &fixed, &byte);
        let counter = value!(self, "load i{bits}, ptr %counter{bits}");
        let next = value!(self, "add {flag} i{bits} {counter}, {step}");
        line!(self, "  store i{bits} {next}, ptr %counter{bits}\n  br label %{head}\n{end}:");

        let last = value!(self, "load i{bits}, ptr %counter{bits}");
        let last = self.resize(last, bits, 32);
        line!(self, "  store i32 {last}, ptr %x2");
        let cursor = value!(self, "load ptr, ptr %cursor");
        line!(self, "  store i8 {}, ptr {cursor}", self.rng.i8(..));
    }

    /// A constant or a variable from `least` to `least + 7`.
    fn bound(&mut self, least: u32, bits: u32) -> String {
        if self.rng.u32(0..3) == 0 {
            return (least + self.rng.u32(0..8)).to_string();
        }
        let value = value!(self, "load i32, ptr %x{}", self.rng.u32(0..2));
        let value = value!(self, "and i32 {value}, 7");
        let value = value!(self, "add i32 {value}, {least}");
        self.resize(value, 32, bits)
    }

    /// One of the arrays, which the optimiser may be unable to tell.
    fn array(&mut self) -> String {
        let [first, second] = [(); 2].map(|()| self.pick(&["@a0", "@a1"]));
        let condition = self.condition(0);
        value!(self, "select i1 {condition}, ptr {first}, ptr {second}")
    }

    /// The address of an element near the counter's.
    fn counted_element(&mut self, count: Count, array: &str, element_bits: u32) -> String {
        let Count { bits, flag, .. } = count;
        let mut index = value!(self, "load i{bits}, ptr %counter{bits}");
        if let Some(op) = self.pick(&[None, None, None, Some("add"), Some("mul"), Some("shl")]) {
            let operand = if op == "shl" { 1 } else { 2 };
            index = value!(self, "{op} {flag} i{bits} {index}, {operand}");
        }
        if bits < 64 {
            let cast = if count.is_signed { "sext" } else { "zext" };
            index = value!(self, "{cast} i{bits} {index} to i64");
        }
        value!(self, "getelementptr inbounds i{element_bits}, ptr {array}, i64 {index}")
    }

    fn turn(&mut self, count: Count, [to, from]: &[String; 2], fixed: &str, byte: &str) {
        let bits = self.pick(&[8, 32]);
        let address = if self.rng.u32(0..4) == 0 {
            let cursor = value!(self, "load ptr, ptr %cursor");
            let next = value!(self, "getelementptr inbounds i{bits}, ptr {cursor}, i64 1");
            line!(self, "  store ptr {next}, ptr %cursor");
            cursor
        } else {
            self.counted_element(count, to, bits)
        };
        let value = match self.rng.u32(0..7) {
            0 => return,
            1 => self.pick(&["0", "-1", "5"]).into(),
            2 => self.resize(byte.into(), 32, bits),
            3 | 4 => {
                let source = self.counted_element(count, from, bits);
                value!(self, "load i{bits}, ptr {source}")
            }
            5 => {
                let total = self.pick(&[fixed, from, "@g1"]);
                let terms = [total, &address].map(|it| value!(self, "load i{bits}, ptr {it}"));
                let sum = value!(self, "add i{bits} {}", terms.join(", "));
                return line!(self, "  store i{bits} {sum}, ptr {total}");
            }
            _ => {
                self.leave();
                let value = self.expression(1);
                self.resize(value, 32, bits)
            }
        };
        line!(self, "  store i{bits} {value}, ptr {address}");
    }
}
