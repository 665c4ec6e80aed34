//! What the module must know of its bodies before they are read. Each survey passes over every body,
//! so it runs only for the modules that need it.

use super::codes::{attachment, block, constant, inst};
use super::constants::block_address;
use super::metadata::Numbering;
use super::stream::{Entry, Record};
use super::{Index, Labels};
use crate::module::BodySource;
use crate::{Global, GlobalId, Module, Result};

/// In a module with debug information, moves each function's own metadata into the module's table,
/// where queries can find it later, and finds the function's debug entry.
pub(super) fn debug_info(module: &mut Module, index: &mut Index, bytes: &[u8]) -> Result<()> {
    if module.compile_units.is_empty() {
        return Ok(());
    }
    let mut table = std::mem::take(&mut index.metadata);
    let mut record = Record::default();
    let stream = index.stream(bytes);
    for function in module.globals.iter_mut().filter_map(Global::function_mut) {
        let BodySource::Bitcode(span) = &mut function.body else { continue };
        let numbering = Numbering { shared: index.shared_metadata, base: table.len() };
        span.metadata_base = Some(numbering.base);
        let mut body = stream.open(span.extent);
        loop {
            match body.next(&mut record)? {
                Entry::End => break,
                Entry::Block(extent) if extent.id == block::METADATA => {
                    table.read(stream, extent, &mut record, numbering)?;
                }
                // The function's own attachments are pairs; an instruction's start with its number.
                Entry::Block(extent) if extent.id == block::ATTACHMENTS => {
                    stream.records(extent, &mut record, |record| {
                        if let (pairs, []) = record.numbers.as_chunks::<2>() {
                            let entry =
                                pairs.iter().find(|[kind, _]| *kind == attachment::DEBUG.into());
                            function.subprogram = entry.map(|&[_, node]| numbering.id(node));
                        }
                        Ok(())
                    })?
                }
                _ => {}
            }
        }
    }
    index.metadata = table;
    Ok(())
}

/// Finds the blocks that the constants inside functions name.
pub(super) fn labels_in_bodies(module: &Module, index: &Index, bytes: &[u8]) -> Result<Labels> {
    let stream = index.stream(bytes);
    let mut record = Record::default();
    let mut labels = Labels::default();
    for function in module.globals.iter().filter_map(Global::function) {
        let BodySource::Bitcode(span) = &function.body else { continue };
        let mut body = stream.open(span.extent);
        // Constants come before the first instruction.
        loop {
            match body.next(&mut record)? {
                Entry::Record if record.code == inst::BLOCK_COUNT => {}
                Entry::Block(extent) if extent.id == block::CONSTANTS => {
                    stream.records(extent, &mut record, |record| {
                        if record.code == constant::BLOCK_ADDRESS {
                            let address = block_address(record.fields(), module.global_count())?;
                            labels.entry(address.function).or_default().push(address.label);
                        }
                        Ok(())
                    })?
                }
                _ => break,
            }
        }
    }
    Ok(labels)
}

/// Finds the functions that say that others take the address of their blocks, in order.
pub(super) fn with_address_users(
    module: &Module,
    index: &Index,
    bytes: &[u8],
) -> Result<Vec<GlobalId>> {
    let stream = index.stream(bytes);
    let mut record = Record::default();
    let mut found = Vec::new();
    for (number, global) in module.globals.iter().enumerate() {
        let Some(BodySource::Bitcode(span)) = global.function().map(|it| &it.body) else {
            continue;
        };
        let mut body = stream.open(span.extent);
        loop {
            match body.next(&mut record)? {
                Entry::End => break,
                Entry::Record if record.code == inst::ADDRESS_USERS => {
                    found.push(GlobalId::from_index(number));
                }
                _ => {}
            }
        }
    }
    Ok(found)
}
