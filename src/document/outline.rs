//! Cuts a document into blocks, each with a meaning or none. Every byte outside a marker lands in
//! one.

use super::dialect::Dialect;
use super::items::bare;
use super::markers::{self, Kind, LABEL_LEVEL, Label, Marker};
use super::meanings::{Meaning, Meanings};
use super::placeholders::KEPT;
use super::sessions::{Sessions, date_in};
use crate::event::Timestamp;
use crate::model::handoff::FieldKind;

/// A tag inside this many open blocks is no longer nested, but takes the last one's place.
const DEEPEST_TAG: usize = 64;
/// A longer label is a sentence, in which a key word proves nothing. A label that stands alone on
/// its line may be longer than one before a value.
const LABEL_WORDS_BEFORE_VALUE: usize = 3;
const LABEL_WORDS_ALONE: usize = 6;

#[derive(Debug, Default)]
pub struct Block {
    pub heading: String,
    pub meaning: Option<Meaning>,
    /// True for a subheading that only groups the items of the list above it.
    pub is_group: bool,
    pub text: String,
}

/// The document's blocks in order. The first has no heading, and may be empty.
pub fn outline(text: &str, meanings: &Meanings, dialect: Dialect) -> Vec<Block> {
    let markers = markers::find(text, dialect);
    let roles = roles(&markers, meanings, dialect);
    let mut cutter = Cutter {
        meanings,
        dialect,
        blocks: vec![Block::default()],
        open: Vec::new(),
    };

    let mut position = 0;
    for (marker, role) in markers.iter().zip(roles) {
        cutter.add_text(&text[position..marker.span.start]);

        let rest_of_line = text[marker.span.end..]
            .split('\n')
            .next()
            .unwrap_or_default();
        position = match cutter.enter(marker, role, rest_of_line) {
            Entered::AsMarker => marker.span.end,
            Entered::AsText => marker.span.start,
        };
    }
    cutter.add_text(&text[position..]);
    cutter.blocks
}

/// What a marker is to the document as a whole.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Title,
    NewestSession,
    EarlierSession,
    Ordinary,
}

/// The role of each of the markers.
fn roles(markers: &[Marker], meanings: &Meanings, dialect: Dialect) -> Vec<Role> {
    if dialect == Dialect::Stamped {
        return vec![Role::Ordinary; markers.len()];
    }

    let sessions = Sessions::find(markers);
    let title = title_index(markers, meanings);
    let role_of = |index| {
        if sessions.is_newest(index) {
            Role::NewestSession
        } else if sessions.contains(index) {
            Role::EarlierSession
        } else if title == Some(index) {
            Role::Title
        } else {
            Role::Ordinary
        }
    };
    (0..markers.len()).map(role_of).collect()
}

/// The first heading, if it stands above all the rest and is not a section itself.
fn title_index(markers: &[Marker], meanings: &Meanings) -> Option<usize> {
    let is_heading = |marker: &Marker| marker.kind == Kind::Heading;
    let index = markers.iter().position(is_heading)?;
    let first = &markers[index];
    if first.level == 1 && meanings.of_heading(&first.title).is_none() {
        return Some(index);
    }

    let highest_other_level = markers[index + 1..]
        .iter()
        .filter(|marker| is_heading(marker))
        .map(|heading| heading.level)
        .min();
    let stands_above_the_rest = match highest_other_level {
        Some(level) => first.level < level,
        None => first.level == 1,
    };
    let is_section = meanings
        .of_exact(&first.title)
        .is_some_and(Meaning::is_part);
    (stands_above_the_rest && !is_section).then_some(index)
}

/// A block that later text may still belong to.
struct OpenBlock {
    /// Where it is among the blocks.
    index: usize,
    level: usize,
    kind: Kind,
    /// Nothing inside an opaque block opens another.
    is_opaque: bool,
}

impl OpenBlock {
    fn is_label_with_value(&self) -> bool {
        matches!(self.kind, Kind::Label(label) if label.has_value)
    }
}

/// Whether a marker was used up, or stays in the text of the block around it.
enum Entered {
    AsMarker,
    AsText,
}

/// What a marker does where it stands.
enum Effect {
    Nothing,
    /// It stays as text, but ends the labelled value above it, as `Owner: Ana` does.
    EndsValue,
    OpensBlock(Option<Meaning>),
    /// It opens a block that groups some items of the list around it, which has this meaning.
    OpensGroup(Meaning),
}

struct Cutter<'a> {
    meanings: &'a Meanings,
    dialect: Dialect,
    blocks: Vec<Block>,
    /// The open blocks, from the outermost to the innermost.
    open: Vec<OpenBlock>,
}

impl Cutter<'_> {
    fn add_text(&mut self, mut text: &str) {
        // A label's value ends with its line or paragraph, and what follows belongs to the block
        // around it.
        if let Some(open) = self.open.last()
            && open.is_label_with_value()
        {
            let block = &mut self.blocks[open.index];
            if let Some(end) = value_end(text, block.meaning) {
                block.text.push_str(&text[..end]);
                text = &text[end..];
                self.open.pop();
            }
        }

        let innermost = self.open.last().map_or(0, |open| open.index);
        self.blocks[innermost].text.push_str(text);
    }

    /// Opens or closes a block at the marker, or says that it is only text.
    fn enter(&mut self, marker: &Marker, role: Role, rest_of_line: &str) -> Entered {
        if marker.kind == Kind::ClosingTag {
            return self.close_tag(&marker.title);
        }

        let depth = self.depth_of(marker);
        if self.open[..depth]
            .last()
            .is_some_and(|around| around.is_opaque)
        {
            return Entered::AsText;
        }
        let effect = match marker.kind {
            Kind::Label(label) => self.effect_of_label(marker, label, rest_of_line, depth),
            _ => self.effect_of_heading(marker, role, depth),
        };

        let mut block = Block {
            heading: marker.title.clone(),
            ..Block::default()
        };
        match effect {
            Effect::Nothing => return Entered::AsText,
            Effect::EndsValue => {
                self.open.truncate(depth);
                return Entered::AsText;
            }
            Effect::OpensBlock(meaning) => block.meaning = meaning,
            Effect::OpensGroup(meaning) => {
                block.meaning = Some(meaning);
                block.is_group = true;
            }
        }

        self.open.truncate(depth);
        self.open.push(OpenBlock {
            index: self.blocks.len(),
            level: marker.level,
            kind: marker.kind,
            // An earlier session is kept whole, so that its next steps are not taken for today's.
            is_opaque: role == Role::EarlierSession && block.meaning.is_none(),
        });
        self.blocks.push(block);
        Entered::AsMarker
    }

    fn close_tag(&mut self, name: &str) -> Entered {
        let opened = self.open.iter().rposition(|open| {
            open.kind == Kind::OpeningTag && self.blocks[open.index].heading == name
        });
        let Some(depth) = opened else {
            return Entered::AsText;
        };

        self.open.truncate(depth);
        Entered::AsMarker
    }

    /// How many of the open blocks the marker lies inside.
    fn depth_of(&self, marker: &Marker) -> usize {
        // Only its closing tag or a heading ends a tag, unless it is nested absurdly deep.
        let may_nest_in_a_tag = marker.kind == Kind::OpeningTag && self.open.len() < DEEPEST_TAG;
        let contains_marker = |open: &OpenBlock| {
            open.level < marker.level || (may_nest_in_a_tag && open.kind == Kind::OpeningTag)
        };

        match self.open.iter().rposition(contains_marker) {
            Some(innermost) => innermost + 1,
            None => 0,
        }
    }

    /// The meaning of the block directly around a marker at this depth.
    fn meaning_around(&self, depth: usize) -> Option<Meaning> {
        let around = self.open[..depth].last()?;
        self.blocks[around.index].meaning
    }

    /// What a heading or an opening tag does.
    fn effect_of_heading(&self, marker: &Marker, role: Role, depth: usize) -> Effect {
        if role == Role::Title {
            return Effect::OpensBlock(Some(Meaning::Title));
        }
        if marker.title.ends_with(KEPT) {
            return Effect::OpensBlock(Some(Meaning::Other));
        }
        if let Some(outer) = self.meaning_around(depth)
            && outer.is_content()
        {
            return self.effect_of_subheading(&marker.title, outer);
        }

        Effect::OpensBlock(match role {
            Role::NewestSession => Some(Meaning::State),
            Role::EarlierSession => None,
            Role::Title | Role::Ordinary => self.meanings.of_heading(&marker.title),
        })
    }

    /// What a heading does inside a list or the notes.
    fn effect_of_subheading(&self, title: &str, outer: Meaning) -> Effect {
        if let Some(meaning) = self.meanings.of_exact(title)
            && meaning.is_part()
        {
            return Effect::OpensBlock(Some(meaning));
        }

        match outer {
            Meaning::Notes => Effect::Nothing,
            // A group's name is put before each of its items, which would spoil a search.
            Meaning::List(field) if field.kind() == FieldKind::Code => Effect::OpensBlock(None),
            _ => Effect::OpensGroup(outer),
        }
    }

    fn effect_of_label(&self, marker: &Marker, label: Label, value: &str, depth: usize) -> Effect {
        let meaning = if self.is_in_a_section(depth) {
            self.label_in_section(marker, label, self.meaning_around(depth))
        } else {
            self.label_outside_sections(&marker.title, label, value)
        };
        if meaning.is_some() {
            return Effect::OpensBlock(meaning);
        }

        // A label that means nothing to us matters only if it ends the block of the one above it.
        let Some(above) = self.open.get(depth) else {
            return Effect::Nothing;
        };
        if !label.has_value || label.is_bulleted {
            Effect::OpensBlock(None)
        } else if above.is_label_with_value() {
            Effect::EndsValue
        } else {
            Effect::Nothing
        }
    }

    /// Whether a marker at this depth lies in text that is not expected to hold labelled parts.
    fn is_in_a_section(&self, depth: usize) -> bool {
        let Some(around) = self.open[..depth].last() else {
            return false;
        };

        match self.blocks[around.index].meaning {
            Some(meaning) if meaning.is_content() => true,
            Some(Meaning::Title | Meaning::State | Meaning::Status | Meaning::Hints) => false,
            _ => around.kind == Kind::Heading,
        }
    }

    /// Inside a section, a label must stand out and name another list exactly.
    fn label_in_section(
        &self,
        marker: &Marker,
        label: Label,
        outer: Option<Meaning>,
    ) -> Option<Meaning> {
        let stands_out = !label.is_bulleted && marker.level == LABEL_LEVEL;
        let may_hold_labels = self.dialect == Dialect::Free || outer.is_none();
        if !stands_out || !may_hold_labels {
            return None;
        }

        let meaning = self.meanings.of_exact(&marker.title)?;
        let is_another_list = matches!(meaning, Meaning::List(_)) && Some(meaning) != outer;
        is_another_list.then_some(meaning)
    }

    /// Elsewhere, a key word in a short label is enough.
    fn label_outside_sections(&self, title: &str, label: Label, value: &str) -> Option<Meaning> {
        let mut meaning = self.meanings.of_exact(title);
        if meaning.is_none() && is_short(title, label) {
            meaning = self.meanings.of_heading(title);
        }

        match meaning? {
            Meaning::Other => None,
            Meaning::Date if !holds_a_date(value) => None,
            meaning => Some(meaning),
        }
    }
}

/// Where the value of a label with this meaning ends, if that is within the text.
fn value_end(text: &str, meaning: Option<Meaning>) -> Option<usize> {
    if meaning.is_some_and(Meaning::is_one_value) {
        return text.find('\n');
    }

    // The value goes on after a blank line if what follows is indented or is a list.
    text.match_indices("\n\n")
        .map(|(at, _)| at)
        .find(|at| !text[at + 2..].starts_with([' ', '\t', '-', '*', '1', '\n']))
}

fn is_short(title: &str, label: Label) -> bool {
    let most_words = if label.has_value {
        LABEL_WORDS_BEFORE_VALUE
    } else {
        LABEL_WORDS_ALONE
    };

    let before_aside = title.split('(').next().unwrap_or(title);
    before_aside.split_whitespace().count() <= most_words
}

fn holds_a_date(value: &str) -> bool {
    Timestamp::from_written(bare(value)).is_some() || date_in(value).is_some()
}
