//! The figures as Markdown tables.

use dagsmith_harness::AvrSizes;

use crate::measure::Figures;

/// One back end's figures on one machine, for each program in turn.
pub struct Series {
    pub name: &'static str,
    pub figures: Vec<Figures>,
}

/// A back end's figures over all programs, as multiples of the reference's.
#[derive(Debug, PartialEq)]
pub struct Ratios {
    /// Of the total times.
    pub cpu: f64,
    pub elapsed: f64,
    /// Of the highest peaks.
    pub memory: f64,
    /// Geometric means.
    pub executed: f64,
    pub size: f64,
    pub native: Option<f64>,
}

impl Series {
    pub fn against(&self, reference: &Series) -> Ratios {
        type Field = fn(&Figures) -> f64;
        let folded = |field: Field, fold: fn(f64, f64) -> f64| {
            let all = |series: &Series| series.figures.iter().map(field).fold(0.0, fold);
            all(self) / all(reference)
        };
        let mean = |field: Field| {
            let pairs = self.figures.iter().zip(&reference.figures);
            let product: f64 = pairs.map(|(own, other)| field(own) / field(other)).product();
            product.powf(1.0 / self.figures.len() as f64)
        };
        let is_native = self.figures.iter().all(|figures| figures.native_seconds.is_some());
        Ratios {
            cpu: folded(|figures| figures.compilation.cpu, |sum, time| sum + time),
            elapsed: folded(|figures| figures.compilation.elapsed, |sum, time| sum + time),
            memory: folded(|figures| figures.compilation.peak_bytes, f64::max),
            executed: mean(|figures| figures.executed),
            size: mean(|figures| figures.text_bytes),
            native: is_native.then(|| mean(|figures| figures.native_seconds.unwrap_or_default())),
        }
    }
}

/// Every figure, and then each back end against the first.
pub fn tables(programs: &[&str], all: &[Series]) -> String {
    let is_native = all[0].figures[0].native_seconds.is_some();
    let native = |seconds: Option<f64>| seconds.map(|it| format!(" {it:.3} |")).unwrap_or_default();
    let head = |titles: &[&str], names: usize| {
        let titles = [titles, if is_native { &["Run time"] } else { &[] }].concat();
        let rules = (0..titles.len()).map(|column| if column < names { "---|" } else { "--:|" });
        format!("| {} |\n|{}\n", titles.join(" | "), rules.collect::<String>())
    };

    let titles =
        ["Program", "Compiler", "CPU (s)", "Elapsed (s)", "Peak (MiB)", "Executed", "`.text`"];
    let mut text = head(&titles, 2);
    for (index, program) in programs.iter().enumerate() {
        for Series { name, figures } in all {
            let Figures { compilation, executed, text_bytes, native_seconds } = figures[index];
            let cpu = compilation.cpu;
            let elapsed = compilation.elapsed;
            let peak = compilation.peak_bytes / f64::from(1 << 20);
            text += &format!("| {program} | {name} | {cpu:.3} | {elapsed:.3} | {peak:.0} |");
            text += &format!(" {executed} | {text_bytes} |{}\n", native(native_seconds));
        }
    }

    let against = format!("Against {}", all[0].name);
    text += "\n";
    text +=
        &head(&[&against, "CPU speed-up", "Elapsed speed-up", "Memory", "Executed", "`.text`"], 1);
    for series in &all[1..] {
        let Ratios { cpu, elapsed, memory, executed, size, native: run } = series.against(&all[0]);
        text += &format!("| {} | {:.1} | {:.1} |", series.name, cpu.recip(), elapsed.recip());
        text += &format!(" {memory:.2} | {executed:.3} | {size:.3} |{}\n", native(run));
    }
    text
}

/// The bytes of each program and of all, with dagsmith's as a multiple of the others'.
pub fn avr_table(all: &[AvrSizes]) -> String {
    let sum = |bytes: fn(&AvrSizes) -> u64| all.iter().map(bytes).sum();
    let total = AvrSizes {
        program: "All".into(),
        dagsmith: sum(|it| it.dagsmith),
        llc: sum(|it| it.llc),
        gcc: sum(|it| it.gcc),
    };
    let mut text = String::from(
        "| Program | dagsmith | llc | avr-gcc | Against llc | Against avr-gcc |\n|---|--:|--:|--:|--:|--:|\n",
    );
    for AvrSizes { program, dagsmith, llc, gcc } in all.iter().chain([&total]) {
        let [of_llc, of_gcc] = [llc, gcc].map(|&other| *dagsmith as f64 / other as f64);
        text +=
            &format!("| {program} | {dagsmith} | {llc} | {gcc} | {of_llc:.2} | {of_gcc:.2} |\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Usage;

    fn series(name: &'static str, costs: [f64; 2]) -> Series {
        let figures = costs.map(|cost| Figures {
            compilation: Usage { cpu: cost, elapsed: cost, peak_bytes: cost },
            executed: cost,
            text_bytes: cost,
            native_seconds: None,
        });
        Series { name, figures: figures.into() }
    }

    #[test]
    fn times_are_summed_memory_is_the_peak_and_code_is_a_geometric_mean() {
        let text = tables(&["a", "b"], &[series("old", [4.0, 16.0]), series("new", [4.0, 1.0])]);
        assert!(text.ends_with("| new | 4.0 | 4.0 | 0.25 | 0.250 | 0.250 |\n"), "{text}");
        let ratios = series("new", [2.0, 3.0]).against(&series("old", [8.0, 12.0]));
        assert_eq!((ratios.cpu, ratios.native), (0.25, None));
    }
}
