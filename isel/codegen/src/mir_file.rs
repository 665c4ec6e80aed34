//! The file that `-stop-after` writes and `-start-after` reads: a heading, the IR, and the machine
//! functions. The heading is comments, so that the IR keeps its line numbers in errors.

use std::fmt::Write;

use dagsmith_desc::{CodeModel, Machine, PicCalls, RelocationModel};
use dagsmith_ir::{Error, Result, bail};

use crate::TargetChoice;

const MAGIC: &str = "; dagsmith machine IR, version ";
const VERSION: u32 = 1;
const DIVIDER: &str = "; machine functions";

/// A machine IR file, taken apart.
pub(crate) struct MirFile {
    /// The choice of machine with which it was written.
    target: TargetChoice,
    /// The last pass that ran.
    pub after: String,
    /// The heading and the IR.
    pub ir: String,
    pub functions: String,
    /// The number of the first line of `functions`.
    pub functions_line: u32,
}

/// The whole file for machine IR that stands just after the pass `after`.
pub(crate) fn write(machine: &Machine, after: &str, ir: &str, functions: &str) -> String {
    let options = machine.options();
    let either = |condition, yes: &str, no: &str| String::from(if condition { yes } else { no });
    let fields = [
        ("after", after.into()),
        ("march", machine.target().name.into()),
        ("mtriple", options.triple.escape_debug().to_string()),
        ("mcpu", options.cpu.clone().unwrap_or_default()),
        ("mattr", options.features.join(",")),
        ("target-abi", machine.abi().names[0].into()),
        (
            "relocation-model",
            either(options.relocation_model == RelocationModel::Pic, "pic", "static"),
        ),
        ("code-model", either(options.code_model == CodeModel::Medium, "medium", "small")),
        ("pic-calls", either(options.pic_calls == PicCalls::Got, "got", "")),
        ("struct-value-reg", options.struct_value_reg.clone().unwrap_or_default()),
        ("disable-insts", options.disabled_insts.join(",")),
    ];
    let mut text = format!("{MAGIC}{VERSION}\n");
    for (key, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
        _ = writeln!(text, "; {key}: {value}");
    }
    text + "\n" + ir + "\n" + DIVIDER + "\n" + functions
}

impl MirFile {
    /// Takes `input` apart, if it is machine IR.
    pub fn read(input: &[u8]) -> Result<Option<MirFile>> {
        let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
        if !input.starts_with(MAGIC.as_bytes()) {
            return Ok(None);
        }
        let text = String::from_utf8_lossy(input);
        let mut lines = text.lines().map(str::trim_end).zip(1..);
        let version =
            lines.next().and_then(|(line, _)| line.strip_prefix(MAGIC)).unwrap_or_default();
        if version.parse() != Ok(VERSION) {
            let message = format!(
                "this is machine IR of version `{version}`, and only version {VERSION} can be read"
            );
            return Err(Error::new(message).at_line(1));
        }
        let mut file = MirFile {
            target: TargetChoice::default(),
            after: "isel".into(),
            ir: String::new(),
            functions: String::new(),
            functions_line: 1,
        };
        for (line, number) in lines.take_while(|(line, _)| line.starts_with(';')) {
            file.field(line).map_err(|error| error.at_line(number))?;
        }
        let mut lines = text.split_inclusive('\n').peekable();
        while let Some(line) = lines.next_if(|line| line.trim_end() != DIVIDER) {
            file.ir += line;
            file.functions_line += 1;
        }
        if lines.peek().is_none() {
            return Err(Error::new(format!("the line `{DIVIDER}` is missing"))
                .at_line(file.functions_line - 1));
        }
        file.functions = lines.collect();
        Ok(Some(file))
    }

    fn field(&mut self, line: &str) -> Result<()> {
        let (key, value) = line[1..].split_once(':').unwrap_or((line, ""));
        let target = &mut self.target;
        let value = value.trim();
        let list = || value.split(',').map(String::from).collect();
        match (key.trim(), value) {
            ("after", _) => self.after = value.into(),
            ("march", _) => target.march = Some(value.into()),
            ("mtriple", _) => target.triple = Some(value.into()),
            ("mcpu", _) => target.cpu = Some(value.into()),
            ("mattr", _) => target.features = list(),
            ("target-abi", _) => target.abi = Some(value.into()),
            ("relocation-model", "pic") => target.relocation_model = Some(RelocationModel::Pic),
            ("relocation-model", "static") => {
                target.relocation_model = Some(RelocationModel::Static)
            }
            ("code-model", "small") => target.code_model = Some(CodeModel::Small),
            ("code-model", "medium") => target.code_model = Some(CodeModel::Medium),
            ("pic-calls", "got") => target.pic_calls = PicCalls::Got,
            ("struct-value-reg", _) => target.struct_value_reg = Some(value.into()),
            ("disable-insts", _) => target.disabled_insts = list(),
            _ => bail!("the heading of machine IR cannot say `{}`", line[1..].trim()),
        }
        Ok(())
    }

    /// The file's choice of machine, with what `flags` change.
    pub fn target(&self, flags: &TargetChoice) -> TargetChoice {
        let own = self.target.clone();
        let flags = flags.clone();
        TargetChoice {
            march: flags.march.or(own.march),
            triple: flags.triple.or(own.triple),
            cpu: flags.cpu.or(own.cpu),
            features: [own.features, flags.features].concat(),
            default_features: flags.default_features,
            abi: flags.abi.or(own.abi),
            relocation_model: flags.relocation_model.or(own.relocation_model),
            code_model: flags.code_model.or(own.code_model),
            pic_calls: if flags.pic_calls == PicCalls::default() {
                own.pic_calls
            } else {
                flags.pic_calls
            },
            struct_value_reg: flags.struct_value_reg.or(own.struct_value_reg),
            disabled_insts: [own.disabled_insts, flags.disabled_insts].concat(),
            for_simulator: flags.for_simulator,
        }
    }
}
