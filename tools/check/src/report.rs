//! What the check found, and how that reads.

use std::fmt;

/// A section lists this many faults; one mistake often shows in many places.
const MAX_SHOWN: usize = 8;

/// The result of a check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The name of the target.
    pub target: &'static str,
    /// What each part found.
    pub sections: Vec<Section>,
}

/// The result of one part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Section {
    /// What it checks.
    pub title: &'static str,
    /// How many of those it checked.
    pub checked: usize,
    /// What is wrong.
    pub faults: Vec<Fault>,
    /// What it could not check: for each reason, the names of the rows.
    pub unchecked: Vec<(&'static str, Vec<String>)>,
    /// The earlier part whose faults kept this one from running.
    pub waits_for: Option<&'static str>,
    pub(crate) blocks_programs: bool,
}

/// One thing that is wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// What it is, in a line.
    pub summary: String,
    /// The evidence, in any number of lines.
    pub evidence: String,
    /// What to do about it.
    pub advice: String,
}

impl Report {
    pub(crate) fn new(target: &'static str) -> Report {
        Report { target, sections: Vec::new() }
    }

    /// Whether nothing is wrong.
    pub fn passed(&self) -> bool {
        self.sections.iter().all(|section| section.faults.is_empty())
    }

    /// The last line of the report.
    pub fn verdict(&self) -> String {
        match self.sections.iter().find(|section| !section.faults.is_empty()) {
            None => format!("{} passes", self.target),
            Some(first) => format!("{} fails; start with its {}", self.target, first.title),
        }
    }
}

impl Section {
    pub(crate) fn new(title: &'static str) -> Section {
        Section {
            title,
            checked: 0,
            faults: Vec::new(),
            unchecked: Vec::new(),
            waits_for: None,
            blocks_programs: false,
        }
    }

    /// Records a fault, unless one with the same summary is known.
    pub(crate) fn fail(
        &mut self,
        summary: String,
        evidence: impl Into<String>,
        advice: impl Into<String>,
    ) {
        if self.faults.iter().all(|known| known.summary != summary) {
            self.faults.push(Fault { summary, evidence: evidence.into(), advice: advice.into() });
        }
    }

    pub(crate) fn leave_unchecked(&mut self, reason: &'static str, name: impl Into<String>) {
        match self.unchecked.iter_mut().find(|known| known.0 == reason) {
            Some((_, names)) => names.push(name.into()),
            None => self.unchecked.push((reason, vec![name.into()])),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.sections.iter().try_for_each(|section| section.fmt(f))?;
        writeln!(f, "{}", self.verdict())
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.waits_for, self.faults.len()) {
            (Some(earlier), _) => {
                writeln!(f, "wait  {}: not run until the {earlier} pass", self.title)?
            }
            (None, 0) => writeln!(f, "ok    {}: {} checked", self.title, self.checked)?,
            (None, faults) => {
                writeln!(f, "FAIL  {}: {} checked, {faults} wrong", self.title, self.checked)?
            }
        }
        for (reason, names) in &self.unchecked {
            writeln!(f, "      {} unchecked, {reason}:", names.len())?;
            names.chunks(6).try_for_each(|line| writeln!(f, "          {}", line.join(" ")))?;
        }
        for Fault { summary, evidence, advice } in self.faults.iter().take(MAX_SHOWN) {
            writeln!(f, "\n  {summary}")?;
            evidence
                .lines()
                .try_for_each(|line| writeln!(f, "{}", format!("      {line}").trim_end()))?;
            writeln!(f, "    next: {advice}")?;
        }
        match self.faults.len() {
            0 => Ok(()),
            1..=MAX_SHOWN => writeln!(f),
            faults => writeln!(f, "\n  and {} more\n", faults - MAX_SHOWN),
        }
    }
}
