//! Cuts a handoff in our own form into blocks, each with a meaning or none. Every byte outside a
//! heading lands in one.

use super::dialect::Dialect;
use super::markers::{self, Kind, Marker};
use super::meanings::{Meaning, Meanings};
use super::placeholders::KEPT;
use crate::model::handoff::FieldKind;

#[derive(Debug, Default)]
pub struct Block {
    pub heading: String,
    pub meaning: Option<Meaning>,
    /// True for a subheading that only groups the items of the list above it.
    pub is_group: bool,
    pub text: String,
}

/// A block that later headings may still lie in.
struct OpenBlock {
    level: usize,
    meaning: Option<Meaning>,
}

/// The document's blocks in order. The first has no heading, and may be empty.
pub fn outline(text: &str, meanings: &Meanings, dialect: Dialect) -> Vec<Block> {
    let mut headings = markers::find(text, dialect);
    headings.retain(|marker| marker.kind == Kind::Heading);

    let mut blocks = Vec::new();
    let mut block = Block::default();
    let mut open: Vec<OpenBlock> = Vec::new();
    let mut position = 0;

    for heading in &headings {
        let depth = open.partition_point(|open| open.level < heading.level);
        let around = open[..depth].last().and_then(|open| open.meaning);
        let Some(next) = block_for(heading, around, meanings, dialect) else {
            continue;
        };

        open.truncate(depth);
        open.push(OpenBlock {
            level: heading.level,
            meaning: next.meaning,
        });
        block.text = text[position..heading.span.start].to_owned();
        blocks.push(std::mem::replace(&mut block, next));
        position = heading.span.end;
    }

    block.text = text[position..].to_owned();
    blocks.push(block);
    blocks
}

/// The block that a heading opens within one of the meaning `around`; `None` if it is only text.
fn block_for(
    heading: &Marker,
    around: Option<Meaning>,
    meanings: &Meanings,
    dialect: Dialect,
) -> Option<Block> {
    let title = &heading.title;
    let exact = meanings.of_exact(title).filter(|it| it.is_part());
    let mut block = Block {
        heading: title.clone(),
        ..Block::default()
    };

    block.meaning = match around {
        _ if title.ends_with(KEPT) => Some(Meaning::Other),
        _ if exact.is_some() => exact,
        Some(Meaning::Notes) => return None,
        // A group's name is put before each of its items, which would spoil a search.
        Some(Meaning::List(field)) if field.kind() == FieldKind::Code => None,
        Some(Meaning::List(_)) => {
            block.is_group = true;
            around
        }
        _ if heading.level == 1 && dialect == Dialect::Formal => Some(Meaning::Title),
        _ => meanings.of_heading(title),
    };
    Some(block)
}
