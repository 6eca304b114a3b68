//! Runtime against the number of pieces.

use super::common::{MOST_PANELS, sample};
use crate::base::Time;
use crate::experiment::PieceCount;
use crate::report::plot::{Axis, Figure, Key, Layer, Marker, Panel, Plot, Stroke};

const KINDS: [&str; 3] = ["split-N", "cut-N", "cut-N+heaviest-first"];

pub fn figure(named: &[(String, Vec<PieceCount>)]) -> Option<Figure> {
    let (named, sampled) =
        sample(named.iter().filter(|it| !it.1.is_empty()).collect(), MOST_PANELS, "case");
    let is_shown = |kind| named.iter().flat_map(|it| &it.1).any(|it| is_of(kind, it));
    let is_measured = named.iter().flat_map(|it| &it.1).any(|it| it.measured_us.is_some());
    let keys = KINDS.into_iter().enumerate().filter(|(_, kind)| is_shown(kind));
    let key = |(series, kind)| (Key::Band(Stroke::of_series(series)), String::from(kind));
    (!named.is_empty()).then(|| Figure {
        name: "pieces".into(),
        caption: format!("Predicted runtime with the join, and its 90 % interval, for each number of pieces.{sampled}"),
        legend: keys.map(key).chain(is_measured.then(|| (Key::Marker(Marker::MEASURED), "Measured".into()))).collect(),
        panels: named.iter().map(|(name, counts)| panel(name, counts)).collect(),
        columns: if named.len() > 2 { 2 } else { 1 },
    })
}

fn is_of(kind: &str, count: &PieceCount) -> bool {
    count.remedy == kind.replace('N', &count.pieces.to_string())
}

fn panel(title: &str, counts: &[PieceCount]) -> Panel {
    let (mut bands, mut lines, mut markers) = (Vec::new(), Vec::new(), Vec::new());
    for (series, kind) in KINDS.into_iter().enumerate() {
        let own = counts.iter().filter(|it| is_of(kind, it));
        let points: Vec<_> =
            own.clone().map(|it| (it.pieces.into(), it.predicted_us.as_us())).collect();
        let measured =
            own.clone().filter_map(|it| Some((it.pieces.into(), it.measured_us?.as_us())));
        let spans = own.map(|it| (it.pieces.into(), it.low_us.as_us(), it.high_us.as_us()));
        if !points.is_empty() {
            let stroke = Stroke::of_series(series);
            bands.push(Layer::Band(spans.collect(), stroke.colour));
            lines.push(Layer::Line(points, stroke));
            let marker = Marker { colour: stroke.colour, ..Marker::MEASURED };
            markers.push(Layer::Markers(measured.collect(), marker));
        }
    }
    let x = Axis::log("Pieces of the costliest block, N", counts.iter().map(|it| it.pieces.into()));
    let y = Axis::log(
        "Runtime (µs)",
        counts
            .iter()
            .flat_map(|it| [it.low_us, it.high_us, it.measured_us.unwrap_or(it.low_us)])
            .map(Time::as_us),
    );
    Panel::single(
        title,
        x.whole_ticks(),
        Plot { y, height: 1100, layers: [bands, lines, markers].concat() },
    )
}
