//! Lists under headings, cut to a size without cutting any item.

use crate::text::escape;

/// One list of the text.
pub struct Section {
    heading: &'static str,
    /// Each item as a line of Markdown, oldest first.
    lines: Vec<Line>,
    /// The command that shows all of them.
    show_all: String,
}

struct Line {
    text: String,
    is_shown: bool,
}

/// The sections that have items, as Markdown.
///
/// An item is given whole or is counted as left out. The headings and those counts are given even
/// if they alone take more than `max_bytes`.
pub fn within(mut sections: Vec<Section>, max_bytes: usize) -> String {
    sections.retain(|section| !section.lines.is_empty());

    let whole = render(&sections);
    if whole.len() <= max_bytes {
        return whole;
    }
    shorten(&mut sections, max_bytes);
    render(&sections)
}

/// Shows only the lines that fit. The sections take turns, each with its newest line first, so
/// that a long one does not crowd out the others.
fn shorten(sections: &mut [Section], max_bytes: usize) {
    for line in sections.iter_mut().flat_map(|section| &mut section.lines) {
        line.is_shown = false;
    }
    let mut room = max_bytes.saturating_sub(render(sections).len());

    let turns = sections.iter().map(|section| section.lines.len()).max();
    for turn in 0..turns.unwrap_or(0) {
        for section in sections.iter_mut() {
            if let Some(line) = section.lines.iter_mut().nth_back(turn)
                && line.text.len() <= room
            {
                line.is_shown = true;
                room -= line.text.len();
            }
        }
    }
}

fn render(sections: &[Section]) -> String {
    let texts: Vec<_> = sections.iter().map(Section::render).collect();
    texts.join("\n")
}

impl Section {
    pub fn new(
        heading: &'static str,
        items: impl Iterator<Item = String>,
        show_all: String,
    ) -> Self {
        let line = |item: String| Line {
            text: format!("- {}\n", escape::item(&item)),
            is_shown: true,
        };
        Self {
            heading,
            lines: items.map(line).collect(),
            show_all,
        }
    }

    fn render(&self) -> String {
        let mut text = format!("{}\n", self.heading);
        let mut left_out = 0;
        for line in &self.lines {
            if line.is_shown {
                text += &line.text;
            } else {
                left_out += 1;
            }
        }

        if left_out > 0 {
            text += &format!("- {left_out} left out here; see all: {}\n", self.show_all);
        }
        text
    }
}
