//! A table as LaTeX floats that need only `booktabs`.

use super::Table;
use crate::report::escape::latex;

/// Characters of `\footnotesize` text across one column of a two-column page, and across both.
const COLUMN_CHARS: usize = 52;
const PAGE_CHARS: usize = 108;
/// A float cannot break across pages, so a longer table becomes several.
const ROWS_PER_FLOAT: usize = 50;
/// LaTeX holds only so many floats that it has not placed.
const FLOATS_IN_WAITING: usize = 8;
/// No column of text is squeezed to fewer characters than this.
const NARROWEST: usize = 10;

impl Table {
    /// `label` is ours, not the user's. A table too wide for one column spans both.
    pub fn to_latex(&self, label: &str) -> String {
        let headings: Vec<_> = self.columns.iter().map(|c| heading_lines(&c.heading)).collect();
        let natural: Vec<usize> = (0..self.columns.len())
            .map(|index| {
                let cells = self.rows.iter().map(|row| row[index].shown());
                let lines = cells.chain(headings[index].iter().copied());
                lines.map(|text| text.chars().count()).max().unwrap_or(0)
            })
            .collect();
        let float = if total(&natural) <= COLUMN_CHARS { "table" } else { "table*" };
        let specification = self.specification(&natural);
        let header = line(headings.iter().enumerate().map(|(index, lines)| {
            let align = if self.is_numeric(index) { 'r' } else { 'l' };
            let lines: Vec<_> = lines.iter().map(|text| latex(text) + r"\strut").collect();
            format!(r"\shortstack[{align}]{{{}}}", lines.join(r"\\"))
        }));

        let mut tex = String::from("% Needs \\usepackage{booktabs}.\n");
        for (part, rows) in self.rows.chunks(ROWS_PER_FLOAT).enumerate() {
            if part > 0 && part % FLOATS_IN_WAITING == 0 {
                tex += "\\clearpage\n";
            }
            let caption = match part {
                0 => format!("\\caption{{{}}}\n\\label{{tab:{label}}}", latex(&self.caption)),
                _ => format!("\\caption{{Table~\\ref{{tab:{label}}}, continued.}}"),
            };
            let body: String =
                rows.iter().map(|row| line(row.iter().map(|cell| latex(cell.shown())))).collect();
            tex += &format!(
                "\\begin{{{float}}}[tp]\n\\centering\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n\
                 {caption}\n\\smallskip\n\\begin{{tabular}}{{@{{}}{specification}@{{}}}}\n\
                 \\toprule\n{header}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n\\end{{{float}}}\n"
            );
        }
        tex
    }

    /// Wraps the widest columns of text until the table fits the page.
    fn specification(&self, natural: &[usize]) -> String {
        let text_columns: Vec<_> = (0..natural.len()).filter(|&i| !self.is_numeric(i)).collect();
        let mut widths = natural.to_vec();
        while total(&widths) > PAGE_CHARS {
            match text_columns.iter().copied().max_by_key(|&index| widths[index]) {
                Some(index) if widths[index] > NARROWEST => widths[index] -= widths[index] / 10,
                _ => break,
            }
        }
        (0..natural.len())
            .map(|index| match widths[index] {
                _ if !text_columns.contains(&index) => "r".into(),
                chars if chars < natural[index] => format!("p{{{}em}}", chars / 2),
                _ => "l".to_owned(),
            })
            .collect()
    }
}

fn total(widths: &[usize]) -> usize {
    widths.iter().map(|width| width + 2).sum()
}

/// A heading with its unit on a second line.
fn heading_lines(heading: &str) -> Vec<&str> {
    match heading.rfind(" (") {
        Some(unit) => vec![&heading[..unit], &heading[unit + 1..]],
        None => vec![heading],
    }
}

fn line(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(" & ") + " \\\\\n"
}
