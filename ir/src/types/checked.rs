//! Making the types that an input asks for, if they are well formed and within the limits.

use crate::limits::{INT_BITS, NESTING_DEPTH, TYPE_BYTES, VALUE_SCALARS, VECTOR_LANES};
use crate::{Error, FunctionType, Result, StructType, Type, Types, bail};

/// The highest address space, which is LLVM's own limit.
const ADDRESS_SPACES: u64 = 1 << 24;

#[inline]
pub(crate) fn int(bits: u64) -> Result<Type> {
    if !(1..=INT_BITS.into()).contains(&bits) {
        bail!("an integer type has from 1 to {INT_BITS} bits, not {bits}");
    }
    Ok(Type::int(bits as u32))
}

pub(crate) fn address_space(number: u64) -> Result<u32> {
    if number >= ADDRESS_SPACES {
        bail!("address space {number} is out of range");
    }
    Ok(number as u32)
}

pub(crate) fn vector(types: &Types, element: Type, lanes: u64) -> Result<Type> {
    if !element.is_scalar() {
        bail!("the lanes of a vector must be integers, floats or pointers");
    }
    if !(1..=VECTOR_LANES.into()).contains(&lanes) {
        bail!("a vector has from 1 to {VECTOR_LANES} lanes, not {lanes}");
    }
    if types.scalars(element) * lanes > VALUE_SCALARS {
        return Err(too_many_scalars());
    }
    Ok(types.vector(element, lanes as u32))
}

pub(crate) fn array(types: &Types, element: Type, length: u64) -> Result<Type> {
    check_member(element)?;
    within_limits(types, types.array(element, length))
}

pub(crate) fn structure(types: &Types, description: StructType) -> Result<Type> {
    description.fields.iter().copied().try_for_each(check_member)?;
    within_limits(types, types.structure(description))
}

pub(crate) fn function(types: &Types, description: FunctionType) -> Result<Type> {
    let FunctionType { result, params, .. } = &description;
    if result.is_function() || [Type::LABEL, Type::METADATA].contains(result) {
        bail!("a function cannot return a value of type `{result:?}`");
    }
    if let Some(bad) = params.iter().find(|&&ty| ty.is_function() || ty == Type::VOID) {
        bail!("a function cannot take a value of type `{bad:?}`");
    }
    within_limits(types, types.signature(description))
}

pub(crate) fn scalable_vector() -> Error {
    Error::new("scalable vectors are not supported")
}

pub(crate) fn too_deep() -> Error {
    Error::new(format!("types and constants may nest at most {NESTING_DEPTH} deep"))
}

#[cold]
pub(crate) fn too_many_scalars() -> Error {
    Error::new(format!("a value may hold at most {VALUE_SCALARS} scalars or 64-bit words"))
        .with_note("keep it in memory, and copy it with `llvm.memcpy`")
}

fn check_member(ty: Type) -> Result<()> {
    if !(ty.is_scalar() || ty.is_vector() || ty.is_aggregate()) {
        bail!("an array or a struct cannot hold a value of type `{ty:?}`");
    }
    Ok(())
}

fn within_limits(types: &Types, ty: Type) -> Result<Type> {
    if types.depth(ty) > NESTING_DEPTH {
        return Err(too_deep());
    }
    if types.size_of(ty) > TYPE_BYTES {
        bail!("the type is larger than the limit of {TYPE_BYTES} bytes");
    }
    Ok(ty)
}
