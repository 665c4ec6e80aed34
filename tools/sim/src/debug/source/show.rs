//! Values as text, much as gdb shows them.

use gimli::constants::*;

use super::types::{Scalar, Type};
use super::value::{Contents, Value, extend};
use super::{Entry, MAX_DEPTH, View};
use crate::debug::Result;

const OPTIMIZED_OUT: &str = "<optimized out>";
/// How many elements of an array, or characters of a string, are shown.
const MAX_ELEMENTS: u64 = 200;
/// About how long the text of one value may grow.
const MAX_TEXT: usize = 10_000;

impl View<'_, '_, '_> {
    /// With `is_brief`, a struct or an array is shown as `...`.
    pub(super) fn show(&self, value: &Value, is_brief: bool) -> Result<String> {
        let mut out = String::new();
        self.write(&mut out, value, if is_brief { MAX_DEPTH } else { 0 })?;
        Ok(out)
    }

    /// As [`View::show`], but an integer comes with its bits.
    pub(super) fn show_fully(&self, value: &Value) -> Result<String> {
        let text = self.show(value, false)?;
        let Type::Scalar { kind: Scalar::Integer { .. }, bytes } = value.ty else {
            return Ok(text);
        };
        let Ok(number) = self.integer(value) else { return Ok(text) };
        // A computed number has no width of its own.
        let word = self.debugger.machine.word().bits().into();
        let fits_word = bytes == 16 && extend(number as u128, word, true) == number;
        let bits = extend(number as u128, if fits_word { word } else { 8 * bytes }, false);
        Ok(format!("{text} ({bits:#x})"))
    }

    fn write(&self, out: &mut String, value: &Value, depth: usize) -> Result {
        let is_gone = |bytes: &[Option<u8>]| !bytes.is_empty() && bytes.iter().all(Option::is_none);
        match &value.ty {
            _ if matches!(&value.contents, Contents::Bytes(it) if is_gone(it)) => {
                *out += OPTIMIZED_OUT
            }
            Type::Array { .. } | Type::Struct { .. } if depth >= MAX_DEPTH => *out += "...",
            Type::Array { count: None, .. } => {
                *out += &self.show(&self.address_of(&self.dereference(value)?)?, true)?
            }
            &Type::Array { ref element, count: Some(count) } => {
                if let Some(text) = self.string(value, element, count) {
                    *out += &text;
                    return Ok(());
                }
                let elements =
                    (0..count).map(|index| Ok((String::new(), self.element(value, index.into())?)));
                self.write_list(out, elements, depth)?;
            }
            Type::Struct { .. } => {
                let members = self.members(value)?.into_iter().map(|member| {
                    let label = match member.name {
                        Some(name) if member.is_base => format!("<{name}> = "),
                        Some(name) => format!("{name} = "),
                        None => String::new(),
                    };
                    Ok((label, member.value))
                });
                self.write_list(out, members, depth)?;
            }
            Type::Opaque { is_function } => match value.contents {
                Contents::Memory(address) if *is_function => {
                    *out += &self.debugger.image.names.describe(address)
                }
                _ => *out += "<incomplete type>",
            },
            _ => match self.bytes(value)? {
                Some(bytes) => self.write_scalar(out, value, &bytes, depth)?,
                None => *out += OPTIMIZED_OUT,
            },
        }
        Ok(())
    }

    fn write_list(
        &self,
        out: &mut String,
        items: impl Iterator<Item = Result<(String, Value)>>,
        depth: usize,
    ) -> Result {
        out.push('{');
        for (item, index) in items.zip(0..) {
            *out += if index == 0 { "" } else { ", " };
            if index == MAX_ELEMENTS || out.len() > MAX_TEXT {
                *out += "...";
                break;
            }
            let (label, value) = item?;
            *out += &label;
            if let Err(error) = self.write(out, &value, depth + 1) {
                *out += &format!("<{error}>");
            }
        }
        out.push('}');
        Ok(())
    }

    fn write_scalar(&self, out: &mut String, value: &Value, bytes: &[u8], depth: usize) -> Result {
        let text = match value.ty {
            Type::Scalar { kind: Scalar::Float, bytes: 4 } => {
                format!("{:?}", self.float(value)? as f32)
            }
            Type::Scalar { kind: Scalar::Float, .. } => format!("{:?}", self.float(value)?),
            Type::Scalar { kind: Scalar::Other, .. } => {
                let digits: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                format!("<bytes {}>", digits.join(" "))
            }
            Type::Scalar { kind, bytes } => match (kind, self.integer(value)?) {
                (Scalar::Bool, number @ 0..=1) => (number == 1).to_string(),
                (Scalar::Character { .. }, number) if bytes == 1 => {
                    format!("{number} '{}'", (number as u8).escape_ascii())
                }
                (Scalar::Character { .. }, number)
                    if let Some(it) = char::from_u32(number as u32) =>
                {
                    format!("{number} {it:?}")
                }
                (Scalar::Integer { is_signed: false }, number) => (number as u128).to_string(),
                (_, number) => number.to_string(),
            },
            Type::Enum { entry, .. } => self.enumerator(entry, value)?,
            Type::Pointer { is_reference: true, .. } if depth < MAX_DEPTH => {
                *out += &format!("@{:#x}: ", self.integer(value)?);
                return self.write(out, &self.dereference(value)?, depth + 1);
            }
            _ => self.pointer(value)?,
        };
        *out += &text;
        Ok(())
    }

    fn enumerator(&self, entry: Entry, value: &Value) -> Result<String> {
        let number = self.integer(value)?;
        let own = |bits| extend(bits, 8 * value.ty.bytes(), value.ty.is_signed());
        for (_, child) in self.info.children(entry)? {
            if self.constant(child, DW_AT_const_value)?.map(own) == Some(number) {
                return Ok(self.info.name(child)?.unwrap_or_default());
            }
        }
        Ok(number.to_string())
    }

    /// The number, and the string, the function or the variable that it points to.
    fn pointer(&self, value: &Value) -> Result<String> {
        let number = self.integer(value)?;
        let target = self.dereference(value)?;
        let names = &self.debugger.image.names;
        let name = match target.contents {
            _ if number == 0 => None,
            _ if let Some(text) = self.string(value, &target.ty, u64::MAX) => Some(text),
            Contents::Memory(at) => names
                .before(at)
                .filter(|name| name.address == at)
                .map(|name| format!("<{}>", name.text)),
            Contents::Bytes(_) => None,
        };
        Ok(format!("{number:#x}{}", name.map_or(String::new(), |name| format!(" {name}"))))
    }

    /// Up to `count` elements as a string, if they are characters and can be read. An array is a
    /// string only if nothing but zeros follows its first zero.
    fn string(&self, value: &Value, element: &Type, count: u64) -> Option<String> {
        matches!(element, Type::Scalar { kind: Scalar::Character { .. }, bytes: 1 })
            .then_some(())?;
        let is_pointer = matches!(value.ty, Type::Pointer { .. });
        let mut text = Vec::new();
        for index in 0..count.min(MAX_ELEMENTS) {
            let byte = self.integer(&self.element(value, index.into()).ok()?).ok()? as u8;
            if byte == 0 && is_pointer {
                break;
            }
            text.push(byte);
        }
        let is_cut = text.len() as u64 == MAX_ELEMENTS && count > MAX_ELEMENTS;
        while text.pop_if(|byte| *byte == 0).is_some() {}
        let shown = format!("\"{}\"{}", text.escape_ascii(), if is_cut { "..." } else { "" });
        (!text.contains(&0)).then_some(shown)
    }
}
