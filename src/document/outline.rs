//! Cuts a document into blocks, each with a meaning or none. Every byte outside a marker lands in one.

use super::dialect::Dialect;
use super::markers::{self, Kind, Marker};
use super::meanings::{Meaning, Meanings};
use super::placeholders::KEPT;
use super::sessions::{date_in, sessions};
use crate::event::Timestamp;
use crate::model::handoff::Field;

#[derive(Debug, Default)]
pub struct Block {
    pub heading: String,
    pub meaning: Option<Meaning>,
    /// True for a subheading that only groups the items of the list above it.
    pub is_group: bool,
    pub text: String,
}

struct Open {
    level: usize,
    block: usize,
    kind: Kind,
    /// Nothing inside it opens a block.
    opaque: bool,
}

struct Cutter<'a> {
    meanings: &'a Meanings,
    dialect: Dialect,
    blocks: Vec<Block>,
    open: Vec<Open>,
}

pub fn outline(text: &str, meanings: &Meanings, dialect: Dialect) -> Vec<Block> {
    let markers = markers::find(text, dialect == Dialect::Stamped);
    let sessions = if dialect == Dialect::Stamped {
        Vec::new()
    } else {
        sessions(&markers)
    };
    let title = title(&markers, meanings).filter(|at| {
        dialect != Dialect::Stamped && sessions.iter().all(|(session, _)| session != at)
    });
    let mut cutter = Cutter {
        meanings,
        dialect,
        blocks: vec![Block::default()],
        open: Vec::new(),
    };
    let mut position = 0;
    for (index, marker) in markers.iter().enumerate() {
        cutter.add_text(&text[position..marker.span.start]);
        position = marker.span.start;
        let session = sessions
            .binary_search_by_key(&index, |(at, _)| *at)
            .ok()
            .map(|found| sessions[found].1);
        let value = text[marker.span.end..]
            .split('\n')
            .next()
            .unwrap_or_default();
        if cutter.enter(marker, value, title == Some(index), session) {
            position = marker.span.end;
        }
    }
    cutter.add_text(&text[position..]);
    cutter.blocks
}

/// The first heading, if it stands above all the rest and is not a section itself.
fn title(markers: &[Marker], meanings: &Meanings) -> Option<usize> {
    let mut headings = markers
        .iter()
        .enumerate()
        .filter(|(_, marker)| marker.kind == Kind::Heading)
        .peekable();
    let (index, first) = headings.next()?;
    let stands_out = first.level == 1 || headings.peek().is_some();
    let is_above_all = headings.all(|(_, marker)| marker.level > first.level);
    let is_section = meanings
        .of_exact(&first.title)
        .is_some_and(Meaning::is_part);
    let has_no_meaning = first.level == 1 && meanings.of_heading(&first.title).is_none();
    ((stands_out && is_above_all && !is_section) || has_no_meaning).then_some(index)
}

impl Cutter<'_> {
    fn add_text(&mut self, mut text: &str) {
        // A label's value ends with its line or paragraph, and what follows belongs to the block around it.
        if let Some(Open {
            block,
            kind: Kind::Label {
                has_value: true, ..
            },
            ..
        }) = self.open.last()
        {
            let block = &mut self.blocks[*block];
            let end = match block.meaning {
                Some(meaning) if meaning.is_one_value() => text.find('\n'),
                _ => text
                    .match_indices("\n\n")
                    .map(|(at, _)| at)
                    .find(|at| !text[at + 2..].starts_with([' ', '\t', '-', '*', '1', '\n'])),
            };
            if let Some(end) = end {
                block.text.push_str(&text[..end]);
                text = &text[end..];
                self.open.pop();
            }
        }
        self.blocks[self.open.last().map_or(0, |open| open.block)]
            .text
            .push_str(text);
    }

    /// Opens or closes a block at the marker, or says that it is only text.
    fn enter(
        &mut self,
        marker: &Marker,
        value: &str,
        is_title: bool,
        newest_session: Option<bool>,
    ) -> bool {
        if marker.kind == Kind::ClosingTag {
            let opened = self.open.iter().rposition(|open| {
                open.kind == Kind::OpeningTag && self.blocks[open.block].heading == marker.title
            });
            return opened.map(|at| self.open.truncate(at)).is_some();
        }
        // Only its closing tag or a heading ends a tag, unless it is nested absurdly deep.
        let nests = |open: &Open| {
            open.level < marker.level
                || (marker.kind == open.kind
                    && open.kind == Kind::OpeningTag
                    && self.open.len() < 64)
        };
        let depth = self.open.iter().rposition(nests).map_or(0, |at| at + 1);
        let around = self.open[..depth].last();
        if around.is_some_and(|around| around.opaque) {
            return false;
        }
        let outer = around.and_then(|around| self.blocks[around.block].meaning);
        let mut block = Block {
            heading: marker.title.clone(),
            ..Block::default()
        };
        block.meaning = match (marker.kind, outer) {
            (
                Kind::Label {
                    bulleted,
                    has_value,
                },
                _,
            ) => {
                let in_a_section = around.is_some_and(|around| around.kind == Kind::Heading)
                    && !matches!(
                        outer,
                        Some(Meaning::Title | Meaning::State | Meaning::Status | Meaning::Hints)
                    );
                let ends_a_label = self.open.get(depth).is_some();
                match self.label(
                    marker,
                    value,
                    outer,
                    in_a_section || outer.is_some_and(Meaning::is_content),
                ) {
                    Some(meaning) => Some(meaning),
                    None if ends_a_label && (!has_value || bulleted) => None,
                    // A line such as `Owner: Ana` ends the labelled value above it, and stays as text.
                    None if ends_a_label
                        && matches!(
                            self.open[depth].kind,
                            Kind::Label {
                                has_value: true,
                                ..
                            }
                        ) =>
                    {
                        self.open.truncate(depth);
                        return false;
                    }
                    None => return false,
                }
            }
            _ if is_title => Some(Meaning::Title),
            _ if marker.title.ends_with(KEPT) => Some(Meaning::Other),
            (_, Some(outer)) if outer.is_content() => {
                match (
                    self.meanings
                        .of_exact(&marker.title)
                        .filter(|meaning| meaning.is_part()),
                    outer,
                ) {
                    (Some(meaning), _) => Some(meaning),
                    (None, Meaning::Notes) => return false,
                    (None, Meaning::List(Field::GrepPatterns | Field::Symbols)) => None,
                    (None, _) => {
                        block.is_group = true;
                        Some(outer)
                    }
                }
            }
            _ if newest_session.is_some() => newest_session
                .filter(|newest| *newest)
                .map(|_| Meaning::State),
            _ => self.meanings.of_heading(&marker.title),
        };
        self.open.truncate(depth);
        let opaque = newest_session == Some(false) && block.meaning.is_none();
        self.open.push(Open {
            level: marker.level,
            block: self.blocks.len(),
            kind: marker.kind,
            opaque,
        });
        self.blocks.push(block);
        true
    }

    /// What a label means. Inside a section it must stand out and be unmistakable.
    fn label(
        &self,
        marker: &Marker,
        value: &str,
        outer: Option<Meaning>,
        in_a_section: bool,
    ) -> Option<Meaning> {
        let Kind::Label {
            bulleted,
            has_value,
        } = marker.kind
        else {
            return None;
        };
        let exact = self.meanings.of_exact(&marker.title);
        if in_a_section {
            let stands_out = !bulleted
                && marker.level == markers::LABEL_LEVEL
                && (self.dialect == Dialect::Free || outer.is_none());
            return exact.filter(|meaning| {
                stands_out && matches!(meaning, Meaning::List(_)) && Some(*meaning) != outer
            });
        }
        let few_words =
            marker.title.split('(').next().is_some_and(|words| {
                words.split_whitespace().count() <= if has_value { 3 } else { 6 }
            });
        match exact.or_else(|| {
            self.meanings
                .of_heading(&marker.title)
                .filter(|_| few_words)
        })? {
            Meaning::Date => Timestamp::from_written(super::items::bare(value))
                .or(date_in(value))
                .map(|_| Meaning::Date),
            Meaning::Other => None,
            meaning => Some(meaning),
        }
    }
}
