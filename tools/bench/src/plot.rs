//! Compile time against the quality of the code, as an SVG picture.

use std::error::Error;
use std::path::Path;

use plotters::prelude::*;

use crate::report::Series;

/// Draws a point for each of `all`, relative to the first.
pub fn draw(path: &Path, machine: &str, all: &[Series]) -> Result<(), Box<dyn Error>> {
    let points: Vec<(f64, f64)> = all
        .iter()
        .map(|series| series.against(&all[0]))
        .map(|ratios| (ratios.cpu, ratios.executed))
        .collect();
    let slowest = points.iter().map(|point| point.0).fold(1.0, f64::max);
    let worst = points.iter().map(|point| point.1).fold(1.0, f64::max);

    let picture = SVGBackend::new(path, (720, 420)).into_drawing_area();
    picture.fill(&WHITE)?;
    let font = |size| ("sans-serif", size).into_font();
    let mut chart = ChartBuilder::on(&picture)
        .caption(format!("{machine}: lower and further left is better"), font(20.0))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d(0.0..slowest * 1.2, 0.0..worst * 1.15)?;
    chart
        .configure_mesh()
        .label_style(font(16.0))
        .light_line_style(TRANSPARENT)
        .x_desc(format!("CPU time to compile ({} = 1)", all[0].name))
        .y_desc(format!("Instructions executed ({} = 1)", all[0].name))
        .draw()?;
    chart.draw_series(all.iter().zip(points).map(|(series, point)| {
        let colour = if series.name.starts_with("llc") {
            RGBColor(110, 110, 110)
        } else {
            RGBColor(0, 100, 200)
        };
        let label = Text::new(series.name, (9, -16), font(17.0).color(&colour));
        EmptyElement::at(point) + Circle::new((0, 0), 6, colour.filled()) + label
    }))?;
    Ok(picture.present()?)
}
