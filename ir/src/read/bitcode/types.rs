//! The table of types. With typed pointers a record may hold a struct by value before that struct
//! is defined, so the records are gathered first and then resolved in the order that they need.

use super::codes::ty as code;
use super::stream::{Extent, Fields, Record, Stream, corrupt};
use crate::types::checked;
use crate::{FloatKind, FunctionType, Result, StructType, Type, Types, bail};

struct Definition {
    code: u32,
    numbers: Vec<u64>,
    name: Option<Box<[u8]>>,
}

impl Definition {
    /// The numbers of the types that it holds by value.
    fn parts(&self) -> &[u64] {
        let rest = self.numbers.get(1..).unwrap_or_default();
        match self.code {
            code::ARRAY | code::VECTOR => &rest[..rest.len().min(1)],
            code::LITERAL_STRUCT | code::NAMED_STRUCT | code::FUNCTION => rest,
            _ => &[],
        }
    }

    fn build(&self, types: &Types, number: usize, parts: Vec<Type>) -> Result<Type> {
        let mut fields = Fields(&self.numbers);
        let first = || parts.first().copied().ok_or_else(|| corrupt("a type is incomplete"));
        Ok(match self.code {
            code::VOID => Type::VOID,
            code::LABEL => Type::LABEL,
            code::METADATA => Type::METADATA,
            code::TOKEN => Type::TOKEN,
            code::HALF => Type::HALF,
            code::BFLOAT => Type::BFLOAT,
            code::FLOAT => Type::FLOAT,
            code::DOUBLE => Type::DOUBLE,
            code::FP80 => Type::FP80,
            code::FP128 => Type::FP128,
            code::DOUBLE_DOUBLE => Type::float(FloatKind::DoubleDouble),
            code::MMX => types.vector(Type::I64, 1),
            code::INTEGER => checked::int(fields.next()?)?,
            code::POINTER => pointer(types, fields.next()?)?,
            code::TYPED_POINTER => pointer(types, fields.array::<2>()?[1])?,
            code::ARRAY => checked::array(types, first()?, fields.next()?)?,
            code::VECTOR if self.numbers.get(2) > Some(&0) => {
                return Err(checked::scalable_vector());
            }
            code::VECTOR => checked::vector(types, first()?, fields.next()?)?,
            code::FUNCTION => {
                let result = first()?;
                let variadic = fields.next()? != 0;
                checked::function(
                    types,
                    FunctionType { result, params: parts[1..].into(), variadic },
                )?
            }
            code::LITERAL_STRUCT | code::NAMED_STRUCT | code::OPAQUE => {
                let numbered = || {
                    (self.code != code::LITERAL_STRUCT)
                        .then(|| number.to_string().into_bytes().into())
                };
                let packed = fields.next()? != 0;
                let opaque = self.code == code::OPAQUE;
                let name = self.name.clone().or_else(numbered);
                checked::structure(
                    types,
                    StructType { name, fields: parts.into(), packed, opaque },
                )?
            }
            code::AMX | code::TARGET => bail!("target extension types are not supported"),
            _ => return Err(corrupt("a kind of type is unknown")),
        })
    }
}

fn pointer(types: &Types, space: u64) -> Result<Type> {
    let space = checked::address_space(space)?;
    types.note_address_space(space);
    Ok(Type::pointer(space))
}

pub(super) fn read(stream: Stream<'_>, extent: Extent, types: &Types) -> Result<Vec<Type>> {
    let mut definitions = Vec::new();
    let mut name = None;
    stream.records(extent, &mut Record::default(), |record| {
        match record.code {
            code::COUNT => {}
            code::NAME => name = Some(record.fields().name()?.into()),
            code => definitions.push(Definition {
                code,
                numbers: record.numbers.clone(),
                name: name.take(),
            }),
        }
        Ok(())
    })?;
    resolve(&definitions, types).map_err(|error| error.at(extent.place()))
}

fn resolve(definitions: &[Definition], types: &Types) -> Result<Vec<Type>> {
    let mut table: Vec<Option<Type>> = vec![None; definitions.len()];
    let mut waiting = vec![false; definitions.len()];
    let mut stack: Vec<usize> = (0..definitions.len()).rev().collect();
    while let Some(current) = stack.pop() {
        let definition =
            definitions.get(current).ok_or_else(|| corrupt("a type is not defined"))?;
        if table[current].is_some() {
            continue;
        }
        let parts = definition.parts().iter().map(|&part| part as usize);
        let known = |part: usize| table.get(part).copied().flatten();
        if let Some(resolved) = parts.clone().map(known).collect() {
            table[current] = Some(definition.build(types, current, resolved)?);
        } else if std::mem::replace(&mut waiting[current], true) {
            bail!("a type contains itself");
        } else {
            stack.push(current);
            stack.extend(parts.filter(|&part| known(part).is_none()));
        }
    }
    Ok(table.into_iter().flatten().collect())
}
