//! An imported note in a brief: its own words, under its own headings and in its own order.

use std::collections::HashSet;

use crate::document::{self, Chapter};
use crate::model::handoff::{Handoff, Note};

/// Stands where passages are left out.
const GAP: &str = "\n…";
/// What a heading costs beyond its words.
const HEADING_OVERHEAD: usize = 8;

pub struct NoteText {
    chapters: Vec<Chapter>,
}

/// As much of a note as fits.
pub struct KeptNote {
    pub text: String,
    /// The headings below which something is left out.
    pub cut_headings: Vec<String>,
}

/// A passage, by the number of its chapter and its own within that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    chapter: usize,
    passage: usize,
}

impl NoteText {
    pub fn new(note: &Note, handoff: &Handoff) -> Self {
        let tidied = document::tidied(&note.source.text);
        let markdown = document::as_markdown(&note.source.path, &tidied);
        Self {
            chapters: document::chapters(&markdown, handoff),
        }
    }

    /// The heaviest passages that fit: `binding` bytes of what must be obeyed, and `other` of the rest.
    pub fn within(&self, binding: usize, other: usize) -> KeptNote {
        let kept = self.choose(binding, other);
        let mut shown = HashSet::new();
        for place in &kept {
            shown.extend(self.lineage(place.chapter));
        }

        let total: usize = self.chapters.iter().map(|it| it.passages.len()).sum();
        let is_whole = kept.len() == total;

        let mut note = KeptNote {
            text: String::new(),
            cut_headings: Vec::new(),
        };
        for (index, chapter) in self.chapters.iter().enumerate() {
            let is_kept = |passage: usize| {
                kept.contains(&Place {
                    chapter: index,
                    passage,
                })
            };
            if shown.contains(&index) || is_whole {
                write_chapter(&mut note.text, chapter, is_kept);
            }
            if !(0..chapter.passages.len()).all(is_kept) {
                note.cut_headings.push(self.outermost_heading(index));
            }
        }

        note.text = note.text.trim_start_matches('\n').to_owned();
        note.cut_headings.dedup();
        note
    }

    /// Takes passages in order of importance, as long as there is room for them and their headings.
    fn choose(&self, mut binding: usize, mut other: usize) -> HashSet<Place> {
        let mut kept = HashSet::new();
        let mut paid_headings = HashSet::new();
        let mut cut_chapters = HashSet::new();

        for place in self.places_by_weight() {
            let chapter = place.chapter;
            let passage = &self.chapters[chapter].passages[place.passage];
            let cost = passage.text.len() + self.cost_of_headings(chapter, &paid_headings);

            let is_binding = passage.weight.is_binding();
            let room = if is_binding { &mut binding } else { &mut other };
            // Short lines from further down would make little sense after a gap.
            let follows_a_gap = !is_binding && cut_chapters.contains(&chapter);
            if cost > *room || follows_a_gap {
                cut_chapters.insert(chapter);
                continue;
            }

            *room -= cost;
            paid_headings.extend(self.lineage(chapter));
            kept.insert(place);
        }
        kept
    }

    /// Every passage, the most important first.
    fn places_by_weight(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for (index, chapter) in self.chapters.iter().enumerate() {
            for passage in 0..chapter.passages.len() {
                places.push(Place {
                    chapter: index,
                    passage,
                });
            }
        }

        places.sort_by_key(|place| self.chapters[place.chapter].passages[place.passage].weight);
        places
    }

    /// The bytes of the headings above a chapter's passages, apart from those that are `paid` for.
    fn cost_of_headings(&self, chapter: usize, paid: &HashSet<usize>) -> usize {
        self.lineage(chapter)
            .filter(|index| !paid.contains(index))
            .map(|index| self.chapters[index].heading.len() + HEADING_OVERHEAD)
            .sum()
    }

    /// The chapter, and those that it lies in.
    fn lineage(&self, chapter: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(chapter), |index| self.chapters[*index].parent)
    }

    fn outermost_heading(&self, chapter: usize) -> String {
        let headings = self.lineage(chapter).map(|it| &self.chapters[it].heading);
        let outermost = headings.filter(|heading| !heading.is_empty()).last();
        outermost.map_or("its start", String::as_str).to_owned()
    }
}

fn write_chapter(text: &mut String, chapter: &Chapter, is_kept: impl Fn(usize) -> bool) {
    if !chapter.heading.is_empty() {
        let marks = "#".repeat(chapter.level.min(6));
        *text += &format!("\n\n{marks} {}", chapter.heading);
    } else if !chapter.passages.is_empty() {
        text.push('\n');
    }

    for (position, passage) in chapter.passages.iter().enumerate() {
        if is_kept(position) {
            text.push_str(&passage.text);
        } else if !text.ends_with(GAP) {
            text.push_str(GAP);
        }
    }
}
