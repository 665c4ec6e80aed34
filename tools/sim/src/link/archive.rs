//! Archives, whose members are linked only when they define a symbol that is needed.
//!
//! The members' own symbol tables are read, so an archive needs no index, and a stale one does no harm.

use object::read::archive::ArchiveFile;
use rustc_hash::FxHashMap;

use crate::{LinkError, Result, bail, elf};

/// Whether `bytes` start as an archive does.
pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::archive::MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC)
}

/// The first object in an archive, which shows what machine that is for.
pub fn first_member(archive: &[u8]) -> Result<Option<&[u8]>> {
    Ok(objects("", archive)?.first().map(|member| member.bytes))
}

#[derive(Clone)]
pub(super) struct Member<'a> {
    pub archive: &'a str,
    pub name: String,
    pub bytes: &'a [u8],
}

/// The members of all archives.
#[derive(Default)]
pub(super) struct Archives<'a> {
    /// Those that are linked are gone.
    members: Vec<Option<Member<'a>>>,
    /// The first member that defines each symbol.
    definitions: FxHashMap<String, usize>,
}

impl<'a> Archives<'a> {
    pub fn add(&mut self, name: &'a str, bytes: &'a [u8]) -> Result {
        for member in objects(name, bytes).map_err(|why| LinkError(format!("{name}: {why}")))? {
            let symbols = elf::defined_globals(member.bytes)
                .map_err(|why| LinkError(format!("{name}({}): {why}", member.name)))?;
            for symbol in symbols {
                self.definitions.entry(symbol).or_insert(self.members.len());
            }
            self.members.push(Some(member));
        }
        Ok(())
    }

    /// Takes the member that defines `symbol`.
    pub fn extract(&mut self, symbol: &str) -> Option<Member<'a>> {
        self.members[*self.definitions.get(symbol)?].take()
    }
}

fn objects<'a>(archive: &'a str, bytes: &'a [u8]) -> Result<Vec<Member<'a>>> {
    let damaged = |error| LinkError(format!("not a sound archive: {error}"));
    let file = ArchiveFile::parse(bytes).map_err(damaged)?;
    if file.is_thin() {
        bail!("a thin archive holds no objects; make it without `ar`'s modifier `T`");
    }
    let mut objects = Vec::new();
    for member in file.members() {
        let member = member.map_err(damaged)?;
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let Ok(bytes) = member.data(bytes) else { bail!("the archive ends inside {name}") };
        if bytes.starts_with(b"BC\xc0\xde") {
            bail!("{name} is bitcode, and not an object; compile it without -flto");
        }
        if elf::is_elf(bytes) {
            objects.push(Member { archive, name, bytes });
        }
    }
    Ok(objects)
}
