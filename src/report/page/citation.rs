//! A BibTeX entry for one result.

use crate::report::escape::latex;
use crate::report::folder::{StoredResult, sha256};

/// It names no author or address, because blocksim knows none. `key` is what BibTeX sorts by.
pub fn bibtex(StoredResult { outcome, provenance, .. }: &StoredResult) -> String {
    let manifest = provenance.manifest.as_ref();
    let hash = manifest.map_or_else(|| sha256(&outcome.title), |manifest| manifest.sha256.clone());
    let short = |length: usize| {
        hash.chars().filter(char::is_ascii_hexdigit).take(length).collect::<String>()
    };
    let made_from =
        manifest.map(|manifest| format!("Manifest {} (SHA-256 {})", manifest.name, short(16)));
    let seed = provenance.seed.map(|seed| format!("seed {seed}"));
    let cards = outcome
        .cards
        .iter()
        .map(|card| format!("measured on {}, driver {}", card.gpu, card.driver));
    let note: Vec<_> = made_from.into_iter().chain(seed).chain(cards).collect();
    // The clock's year would change the file from one run to the next.
    let year = outcome.cards.iter().filter_map(|card| card.date.get(..4)).max();

    let fields = [
        ("key", Some("blocksim".to_owned())),
        ("title", Some(format!("{{{}}}", latex(super::title(outcome))))),
        ("howpublished", Some(format!("Report of blocksim {}", latex(&provenance.version)))),
        ("year", year.map(latex)),
        ("note", (!note.is_empty()).then(|| latex(&note.join("; ")))),
    ];
    let lines = fields
        .into_iter()
        .filter_map(|(name, value)| Some(format!("  {name} = {{{}}},\n", value?)));
    format!("@misc{{blocksim-{},\n{}}}\n", short(8), lines.collect::<String>())
}
