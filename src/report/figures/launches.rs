//! When each launch of a scene ran, with why it waited.

use super::sample;
use crate::outcome::{CaseOutcome, Outcome};
use crate::report::plot::{Axis, Figure, Key, Layer, Panel, Plot, colour};
use crate::report::sweep;
use crate::report::unit::Unit;

const MOST_SCENES: usize = 8;
const MOST_LAUNCHES: usize = 16;

pub fn figure(outcome: &Outcome) -> Option<Figure> {
    let (scenes, sampled) = sample(sweep::scenes(outcome).collect(), MOST_SCENES, "case");
    let mut legend = vec![(Key::Fill(colour::SKY), "Predicted".to_owned())];
    if scenes.iter().flat_map(|case| &case.launches).any(|l| l.measured_end_us.is_some()) {
        legend.push((Key::Fill(colour::INK), "Measured".into()));
    }
    let cut = scenes.iter().any(|case| case.launches.len() > MOST_LAUNCHES);
    let cut = if cut {
        format!(" Only the first {MOST_LAUNCHES} launches are drawn.")
    } else {
        String::new()
    };
    let axes = sweep::axes(outcome, &[]);
    (!scenes.is_empty()).then(|| Figure {
        name: "launches".into(),
        caption: format!(
            "Each launch from the start of its first block to the end of its last, under the \
             model's reason for any wait.{sampled}{cut}"
        ),
        legend,
        columns: if scenes.len() > 3 { 2 } else { 1 },
        panels: scenes.iter().map(|case| panel(case, sweep::describe(case, &axes))).collect(),
    })
}

fn panel(case: &CaseOutcome, title: String) -> Panel {
    let unit = Unit::suiting(case.predicted_us);
    let launches = &case.launches[..case.launches.len().min(MOST_LAUNCHES)];
    let mut layers = Vec::new();
    for (row, launch) in (0..).map(f64::from).zip(launches) {
        let bar = |start, end, (top, bottom): (f64, f64), colour| {
            Layer::Bar((unit.of(start), row + top), (unit.of(end), row + bottom), colour)
        };
        layers.push(bar(launch.start_us, launch.end_us, (-0.11, 0.17), colour::SKY));
        if let (Some(start), Some(end)) = (launch.measured_start_us, launch.measured_end_us) {
            layers.push(bar(start, end, (0.22, 0.3), colour::INK));
        }
        layers.extend(launch.waited.clone().map(|why| Layer::Note(row - 0.32, why)));
    }
    let ends = launches
        .iter()
        .flat_map(|launch| launch.measured_end_us.into_iter().chain([launch.end_us]));
    let x = Axis::from_zero(&unit.title("Time"), ends.map(|end| unit.of(end)));
    let y = Axis::rows(launches.iter().map(|launch| launch.name.clone()).collect());
    Panel::single(title, x, Plot { y, height: 250 * launches.len() as i32, layers })
}
