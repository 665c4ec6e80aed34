//! Real C libraries, taken from the crates that ship them, each with a driver in `c/` that works
//! it and prints results that are the same on every machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Front, Machine, Result, Run, Source, cached, scratch};

/// A library and its driver.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Program {
    /// Its name, which is also that of its driver.
    pub name: &'static str,
    package: &'static str,
    version: &'static str,
    /// Where the C files are in the crate.
    folder: &'static str,
    /// The C files, without their extension.
    sources: &'static str,
    defines: &'static [&'static str],
}

impl Program {
    /// The Lua interpreter, without the libraries that need an operating system.
    pub const LUA: Self = Program {
        name: "lua",
        package: "lua-src",
        version: "551.1.1",
        folder: "lua-5.4.9",
        sources: "lapi lauxlib lbaselib lcode lcorolib lctype ldebug ldo ldump lfunc lgc llex \
                  lmathlib lmem lobject lopcodes lparser lstate lstring lstrlib ltable ltablib \
                  ltm lundump lutf8lib lvm lzio",
        // Both would otherwise come from the clock, and make instruction counts vary.
        defines: &["luai_makeseed(L)=7", "l_randomizePivot()=7"],
    };

    /// SQLite, with its database in memory.
    pub const SQLITE: Self = Program {
        name: "sqlite",
        package: "libsqlite3-sys",
        version: "0.41.0",
        folder: "sqlite3",
        sources: "sqlite3",
        defines: &[
            "SQLITE_OS_OTHER=1",
            "SQLITE_THREADSAFE=0",
            "SQLITE_TEMP_STORE=3",
            "SQLITE_OMIT_LOAD_EXTENSION",
            "SQLITE_OMIT_LOCALTIME",
        ],
    };

    /// zlib's deflate and inflate.
    pub const ZLIB: Self = Program {
        name: "zlib",
        package: "libz-sys",
        version: "1.1.33",
        folder: "src/zlib",
        sources: "adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil",
        defines: &[],
    };

    /// libbzip2.
    pub const BZIP2: Self = Program {
        name: "bzip2",
        package: "bzip2-sys",
        version: "0.1.13",
        folder: "bzip2-1.0.8",
        sources: "blocksort bzlib compress crctable decompress huffman randtable",
        defines: &["BZ_NO_STDIO"],
    };

    /// Every program.
    pub const ALL: [Self; 4] = [Self::LUA, Self::SQLITE, Self::ZLIB, Self::BZIP2];

    /// The library's own folder, which cargo fetches.
    pub fn folder(&self) -> Result<PathBuf> {
        let Program { package, version, folder, .. } = *self;
        Source::Crate { package, version, folder }.folder()
    }

    /// The library's C files, and the driver last.
    pub fn sources(&self) -> Result<Vec<PathBuf>> {
        let folder = self.folder()?;
        let library = self.sources.split_whitespace().map(|name| folder.join(format!("{name}.c")));
        Ok(library.chain([self.driver()]).collect())
    }

    /// The preprocessor flags that the sources need.
    pub fn flags(&self) -> Result<Vec<String>> {
        let include = format!("-I{}", self.folder()?.display());
        Ok(self.defines.iter().map(|define| format!("-D{define}")).chain([include]).collect())
    }

    fn driver(&self) -> PathBuf {
        c_file(&format!("{}.c", self.name))
    }

    fn cache_key(&self) -> Result<impl std::hash::Hash> {
        Ok((*self, fs::read(self.driver())?, fs::read(c_file("workload.h"))?))
    }

    /// The whole program as one module of textual IR.
    pub fn module(&self, front: &Front) -> Result<PathBuf> {
        cached(&format!("{}.ll", self.name), (self.cache_key()?, front), |module| {
            let front = front.with(&self.flags()?);
            let folder = scratch()?;
            let mut link = Command::new("llvm-link-22");
            for (index, source) in self.sources()?.iter().enumerate() {
                let part = folder.path().join(format!("{index}.ll"));
                front.emit(source, &part)?;
                link.arg(part);
            }
            link.args(["-S", "-o"]).arg(module).run().map(drop)
        })
    }

    /// What the program prints when gcc builds it.
    pub fn expected_output(&self) -> Result<String> {
        let file = cached(&format!("{}.txt", self.name), self.cache_key()?, |file| {
            let mut inputs: Vec<PathBuf> = self.sources()?;
            inputs.extend(self.flags()?.into_iter().chain(["-O0".into()]).map(PathBuf::from));
            Ok(fs::write(file, Machine::RV64GC.link_and_run(&inputs, 300)?)?)
        })?;
        Ok(fs::read_to_string(file)?)
    }
}

pub(crate) fn c_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("c").join(name)
}
