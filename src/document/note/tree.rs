//! Cuts a note into sections, each with what its heading is evidence of.

use std::collections::HashSet;

use super::title::is_generic;
use super::words::{Words, is_numbered};
use crate::document::dialect::Dialect;
use crate::document::markers::{self, Kind, Marker};
use crate::document::meanings::{Meaning, Meanings};
use crate::document::sessions::Sessions;
use crate::model::handoff::Field;

/// A heading inside this many others takes the last one's place.
const DEEPEST: usize = 16;

/// Whether what a section says is meant for now.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Tense {
    #[default]
    Present,
    /// It is put off.
    Deferred,
    /// It held in an earlier session.
    Past,
}

#[derive(Debug, Clone, Default)]
pub struct Section {
    /// Empty for the text above the first heading.
    pub heading: String,
    /// As in Markdown. A tag or a label is one deeper than what it lies in.
    pub level: usize,
    /// The section that it lies in.
    pub parent: Option<usize>,
    pub meaning: Option<Meaning>,
    /// True if it has its meaning only from the section that it lies in.
    pub is_group: bool,
    /// True for the newest of several sessions.
    pub is_session: bool,
    pub tense: Tense,
    /// Its own text, without that of the sections in it.
    pub text: String,
}

impl Section {
    pub fn is_present(&self) -> bool {
        self.tense == Tense::Present
    }

    pub fn means(&self, meaning: Meaning) -> bool {
        self.is_present() && self.meaning == Some(meaning)
    }

    /// Whether it is about the note as a whole, so that a label in it is too.
    pub fn is_general(&self) -> bool {
        let is_general = match self.meaning {
            None => self.heading.is_empty(),
            Some(meaning) => matches!(
                meaning,
                Meaning::Title | Meaning::State | Meaning::Status | Meaning::Hints | Meaning::Date
            ),
        };
        is_general && self.is_present()
    }
}

/// The sections under headings and tags, in order. The first has no heading, and may be empty.
pub fn sections(text: &str, meanings: &Meanings) -> Vec<Section> {
    let mut markers = markers::find(text, Dialect::Free);
    markers.retain(|marker| !matches!(marker.kind, Kind::Label(_)));
    keep_only_real_sections(&mut markers, meanings);

    let mut cutter = Cutter {
        meanings,
        sessions: Sessions::find(&markers, |title| is_about_no_session(title, meanings)),
        title: title_index(&markers, meanings),
        sections: vec![Section::default()],
        open: Vec::new(),
    };

    let mut position = 0;
    for (index, marker) in markers.iter().enumerate() {
        cutter.add_text(&text[position..marker.span.start]);
        cutter.enter(index, marker);
        position = marker.span.end;
    }
    cutter.add_text(&text[position..]);
    cutter.sections
}

/// Leaves as text a tag that has no partner and no meaning, and a heading such as `Date: …`.
fn keep_only_real_sections(markers: &mut Vec<Marker>, meanings: &Meanings) {
    let names_of = |kind| {
        let of_kind = markers.iter().filter(|marker| marker.kind == kind);
        let names = of_kind.map(|marker| marker.title.clone());
        names.collect::<HashSet<_>>()
    };
    let opened = names_of(Kind::OpeningTag);
    let closed = names_of(Kind::ClosingTag);

    markers.retain(|marker| match marker.kind {
        Kind::OpeningTag => {
            closed.contains(&marker.title) || meanings.of_exact(&marker.title).is_some()
        }
        Kind::ClosingTag => opened.contains(&marker.title),
        _ => {
            let label = marker.title.split_once([':', '：']);
            !label.is_some_and(|(label, value)| {
                !value.is_empty() && meanings.of_exact(label) == Some(Meaning::Date)
            })
        }
    });
}

/// "Next steps (2026-03-14)" has a date, and is a part of a session all the same.
fn is_about_no_session(title: &str, meanings: &Meanings) -> bool {
    meanings.of_exact(title).is_some_and(Meaning::is_content)
}

/// The first heading, if it stands above all the rest. Alone, `# Next steps` is a section.
fn title_index(markers: &[Marker], meanings: &Meanings) -> Option<usize> {
    let first = markers.first().filter(|it| it.kind == Kind::Heading)?;
    let others = markers[1..].iter().filter(|it| it.kind == Kind::Heading);
    let highest_other = others.map(|heading| heading.level).min();

    let is_a_section = meanings.of_exact(&first.title).is_some();
    let is_title = match highest_other {
        Some(level) if first.level < level => {
            first.level == 1 || !is_a_section || is_generic(&first.title)
        }
        _ if first.level > 1 => false,
        _ => !is_a_section || meanings.of_exact(&first.title) == Some(Meaning::State),
    };
    is_title.then_some(0)
}

/// A section that later headings may still lie in.
struct OpenSection {
    index: usize,
    /// The level that it was written with.
    level: usize,
    tag: Option<String>,
}

struct Cutter<'a> {
    meanings: &'a Meanings,
    sessions: Sessions,
    title: Option<usize>,
    sections: Vec<Section>,
    /// From the outermost to the innermost.
    open: Vec<OpenSection>,
}

impl Cutter<'_> {
    fn add_text(&mut self, text: &str) {
        let innermost = self.open.last().map_or(0, |open| open.index);
        self.sections[innermost].text.push_str(text);
    }

    fn enter(&mut self, index: usize, marker: &Marker) {
        if marker.kind == Kind::ClosingTag {
            let is_it = |open: &OpenSection| open.tag.as_ref() == Some(&marker.title);
            if let Some(depth) = self.open.iter().rposition(is_it) {
                self.open.truncate(depth);
            }
            return;
        }

        // Only its closing tag ends a tag, so that headings in it are a part of it.
        let is_a_tag = marker.kind == Kind::OpeningTag;
        while let Some(open) = self.open.last()
            && (self.open.len() == DEEPEST
                || (open.tag.is_none() && !is_a_tag && open.level >= marker.level))
        {
            self.open.pop();
        }

        let section = self.section_for(index, marker);
        self.open.push(OpenSection {
            index: self.sections.len(),
            level: marker.level,
            tag: is_a_tag.then(|| marker.title.clone()),
        });
        self.sections.push(section);
    }

    fn section_for(&self, index: usize, marker: &Marker) -> Section {
        let parent = self.open.last().map(|open| open.index);
        let outer = &self.sections[parent.unwrap_or(0)];
        let heading = &marker.title;

        let mut section = Section {
            heading: heading.clone(),
            level: (outer.level + 1).max(2),
            parent,
            tense: outer.tense,
            ..Section::default()
        };
        if marker.kind == Kind::Heading {
            section.level = marker.level.max(outer.level + 1);
        }

        if self.sessions.is_newest(index) {
            section.is_session = true;
            section.meaning = Some(Meaning::State);
        } else if self.sessions.contains(index) {
            section.tense = Tense::Past;
        } else if self.title == Some(index) {
            section.meaning = Some(Meaning::Title);
        } else {
            self.interpret(&mut section, outer);
        }
        section
    }

    fn interpret(&self, section: &mut Section, outer: &Section) {
        let heading = &section.heading;
        let holds_items = matches!(outer.meaning, Some(Meaning::List(_) | Meaning::Checklist));

        // Below a list's heading, a subheading is mostly an item, and any word may be in that.
        let own = if is_numbered(heading) && heading.contains([':', '：']) && holds_items {
            None
        } else if holds_items {
            self.meanings.of_exact(heading)
        } else if is_a_phase(heading) {
            Some(Meaning::Checklist)
        } else {
            self.by_key_words(heading)
        };

        if section.tense == Tense::Present {
            section.tense = tense_of(heading, holds_items);
        }
        section.is_group = holds_items && !own.is_some_and(Meaning::is_part);
        section.meaning = if section.is_group { outer.meaning } else { own };
    }

    /// Under "State and next steps", only a label or a subheading tells which is which.
    fn by_key_words(&self, heading: &str) -> Option<Meaning> {
        let meaning = self.meanings.of_heading(heading)?;

        let is_mixed = meaning == Meaning::List(Field::NextSteps) && Words::Status.are_in(heading);
        Some(if is_mixed { Meaning::State } else { meaning })
    }
}

/// Whether the heading is like "Phase 2: Verification".
fn is_a_phase(heading: &str) -> bool {
    is_numbered(heading) && Words::Ordinals.are_at_start_of(heading)
}

fn tense_of(heading: &str, may_be_an_item: bool) -> Tense {
    let is_an_item = may_be_an_item && is_numbered(heading);

    if is_an_item {
        Tense::Present
    } else if Words::Deferred.are_in(heading) {
        Tense::Deferred
    } else if Words::Past.are_in(heading) && !may_be_an_item {
        Tense::Past
    } else {
        Tense::Present
    }
}
