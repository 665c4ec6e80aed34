//! NEON's loads and stores of several vectors.
//!
//! Their instructions take consecutive registers, which the allocator does not provide. Most are as quick
//! as plain accesses and moves of lanes, and become those. Taking three or four interleaved vectors apart
//! is not, so that instruction is used on the last registers, from which values are copied if need be.

use dagsmith_desc::Op;
use dagsmith_desc::lowering::Snippet;
use dagsmith_desc::portable::{Builder, Defined, Node};

use crate::tables::family;

/// The instruction that is called `name`, for the IR type `ty`, if it is used.
pub(super) fn snippet(name: &str, ty: &str) -> Option<Snippet> {
    family! {
        table TYPES {
            t      types;
            "8b"   ["v8i8"];
            "16b"  ["v16i8"];
            "4h"   ["v4i16" | "v4f16" | "v4bf16"];
            "8h"   ["v8i16" | "v8f16" | "v8bf16"];
            "2s"   ["v2i32" | "v2f32"];
            "4s"   ["v4i32" | "v4f32"];
            "2d"   ["v2i64" | "v2f64"];
        }
        table ACCESSES {
            op     first  address  constraints;
            "ld3"  "v29"  "${3}"   "={v29},={v30},={v31},r";
            "ld4"  "v28"  "${4}"   "={v28},={v29},={v30},={v31},r";
            "st3"  "v29"  "${3}"   "{v29},{v30},{v31},r,~{memory}";
            "st4"  "v28"  "${4}"   "{v28},{v29},{v30},{v31},r,~{memory}";
        }
        let (text, constraints) = match (name, ty) {
            for ACCESSES { for TYPES { ($op, $types) => ("$op { $first.$t - v31.$t }, [$address]", $constraints), } }
            _ => return None,
        };
        Some(Snippet { text, constraints })
    }
}

/// The results of `llvm.aarch64.neon.` and `name`, which is such as `ld1x3`, `st2lane` or `ld4r`.
pub(super) fn define(name: &str, it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let (direction, rest) = name.split_at_checked(2)?;
    let is_plain = rest.starts_with("1x");
    let (length, variant) = rest.trim_start_matches("1x").split_at_checked(1)?;
    let length = length.parse::<u32>().ok().filter(|length| (2..=4).contains(length))?;
    let (&address, args) = args.split_last()?;
    let (lane, vectors) = match variant {
        "lane" => {
            let (&lane, vectors) = args.split_last()?;
            (u32::try_from(it.as_number(lane)?).ok()?, vectors)
        }
        _ => (0, args),
    };
    let shape @ (element, count) = vectors.first().map_or(it.result_shape(), |&x| it.shape(x));
    let takes_vectors = direction == "st" || variant == "lane";
    let is_uniform = vectors.iter().all(|&vector| it.shape(vector) == shape);
    if vectors.len() != if takes_vectors { length as usize } else { 0 }
        || !is_uniform
        || lane >= count
    {
        return Some(Err("is declared with the wrong types".into()));
    }
    // With one lane to a vector, every variant is the plain one.
    let is_plain = is_plain || count == 1;
    let stride = i64::from(element.bytes() * if is_plain { count } else { 1 });
    let places = 0..i64::from(length);
    let places: Vec<Node> =
        places.map(|at| it.with_number(Op::add, address, at * stride)).collect();
    let mut results = Vec::new();
    match (direction, variant) {
        ("ld", _) if is_plain => results.extend(places.iter().map(|&at| it.load(at, shape))),
        ("st", _) if is_plain => {
            for (&vector, &at) in vectors.iter().zip(&places) {
                it.store(vector, at);
            }
        }
        ("ld", "r") => {
            for &at in &places {
                let scalar = it.load(at, (element, 1));
                results.push(it.splat(scalar, count));
            }
        }
        ("ld", "lane") => {
            let order: Vec<u32> =
                (0..count).map(|at| if at == lane { count } else { at }).collect();
            for (&vector, &at) in vectors.iter().zip(&places) {
                let scalar = it.load(at, (element, 1));
                let new = it.splat(scalar, count);
                results.push(it.shuffle(vector, new, &order));
            }
        }
        ("st", "lane") => {
            for (&vector, &at) in vectors.iter().zip(&places) {
                let scalar = it.lane(vector, lane);
                it.store(scalar, at);
            }
        }
        ("ld", "") if length == 2 => {
            let both = it.load(address, (element, 2 * count));
            results.extend([0, 1].map(|start| it.slice(both, start, 2, count)));
        }
        ("st", "") if length == 2 => {
            let order: Vec<u32> = (0..2 * count).map(|at| at / 2 + at % 2 * count).collect();
            let both = it.shuffle(vectors[0], vectors[1], &order);
            it.store(both, address);
        }
        _ => return None,
    }
    Some(Ok(results))
}
