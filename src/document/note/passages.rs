//! A note in its own words and order, in passages that a brief can keep or leave out.

use super::structured::heading_for;
use super::title::specific_part;
use super::tree::{self, Section, Tense};
use super::words::Words;
use crate::document::dialect::Dialect;
use crate::document::front_matter;
use crate::document::items::{self, after_list_marker};
use crate::document::meanings::{Meaning, Meanings};
use crate::document::phrase::normalized;
use crate::model::handoff::{Field, Handoff};
use crate::text::is_blank;

/// A paragraph is cut after this many bytes, so that a part of it can be kept.
const PASSAGE_BYTES: usize = 1000;
const SEE_ABOVE: &str = "(See the next steps above.)";

/// How much the next agent needs a passage. The most needed sorts first, and is left out last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It stands under a heading such as "Do not touch" or "User's instructions".
    Rule,
    /// It holds a prohibition, a warning or the user's wish.
    Caution,
    /// It says how things stand.
    Current,
    Background,
    Finished,
    Past,
}

impl Weight {
    pub fn is_binding(self) -> bool {
        self <= Self::Caution
    }
}

pub struct Passage {
    /// With the line ends that stand before it.
    pub text: String,
    pub weight: Weight,
}

/// One of the note's sections.
pub struct Chapter {
    /// Empty if there is none to show.
    pub heading: String,
    pub level: usize,
    /// The chapter that it lies in, which comes before it.
    pub parent: Option<usize>,
    pub passages: Vec<Passage>,
}

/// The note's Markdown, without what the brief has said already: the title, and the next steps.
pub fn chapters(markdown: &str, handoff: &Handoff) -> Vec<Chapter> {
    let meanings = Meanings::default();
    let (entries, body) = front_matter::split(markdown);
    let steps = normalized(&handoff.next_steps.join(" "));

    let sections = tree::sections(body, &meanings);
    let mut chapters: Vec<_> = sections
        .iter()
        .map(|section| chapter_of(section, &handoff.task, &steps, &meanings))
        .collect();

    let facts: Vec<_> = entries.into_iter().map(|entry| entry.source).collect();
    if !facts.is_empty() {
        let facts = passages_of(&facts.join("\n"), Weight::Current);
        chapters[0].passages.splice(..0, facts);
    }
    chapters
}

/// The passages of a text that hold a prohibition, a warning or the user's wish.
pub fn cautions(heading: &str, text: &str) -> Vec<String> {
    let usual = if Words::Binding.are_in(heading) {
        Weight::Rule
    } else {
        Weight::Background
    };

    let mut cautions = Vec::new();
    for passage in passages_of(text, usual) {
        if passage.weight.is_binding() {
            let text = passage.text.trim();
            cautions.push(after_list_marker(text).unwrap_or(text).to_owned());
        }
    }
    cautions
}

fn chapter_of(section: &Section, task: &str, steps: &str, meanings: &Meanings) -> Chapter {
    let text = items::prose(&section.text, Dialect::Free);
    let mut chapter = Chapter {
        heading: section.heading.clone(),
        level: section.level,
        parent: section.parent,
        passages: passages_of(&text, weight_of(section)),
    };
    if section.heading.contains('_') && !section.heading.contains([' ', '.', '`']) {
        chapter.heading = heading_for(&section.heading);
    }

    if section.means(Meaning::Title) && specific_part(&section.heading).is_none_or(|it| it == task)
    {
        chapter.heading.clear();
    }
    if section.means(Meaning::List(Field::NextSteps)) {
        let only_sorts = Words::make_up(&[Words::Groups], &section.heading);
        let is_plain = only_sorts || !meanings.says_more(&section.heading);
        leave_out_steps(&mut chapter, steps, is_plain);
    }
    chapter
}

fn leave_out_steps(chapter: &mut Chapter, steps: &str, has_a_plain_heading: bool) {
    let is_told = |text: &str| {
        let text = after_list_marker(text.trim()).unwrap_or(text);
        steps.contains(&normalized(text))
    };

    for passage in &mut chapter.passages {
        if is_told(&passage.text) {
            passage.text = format!("\n{SEE_ABOVE}");
            passage.weight = Weight::Background;
        }
    }
    let is_a_pointer = |passage: &Passage| passage.text.ends_with(SEE_ABOVE);
    chapter
        .passages
        .dedup_by(|one, other| is_a_pointer(one) && is_a_pointer(other));

    let says_nothing_more = has_a_plain_heading || is_told(&chapter.heading);
    if says_nothing_more && chapter.passages.iter().all(is_a_pointer) {
        chapter.heading.clear();
        chapter.passages.clear();
    }
}

fn weight_of(section: &Section) -> Weight {
    if section.tense == Tense::Past {
        return Weight::Past;
    }
    if Words::Binding.are_in(&section.heading) || section.heading.contains('⚠') {
        return Weight::Rule;
    }
    if section.tense == Tense::Deferred {
        return Weight::Finished;
    }

    match section.meaning {
        Some(Meaning::List(Field::Constraints)) => Weight::Rule,
        Some(Meaning::List(Field::Accomplished | Field::Artifacts)) => Weight::Finished,
        Some(Meaning::List(Field::KeyFiles | Field::KeyDirs | Field::Verification)) => {
            Weight::Background
        }
        None if !section.heading.is_empty() => Weight::Background,
        Some(Meaning::Other | Meaning::Notes) => Weight::Background,
        _ => Weight::Current,
    }
}

fn passages_of(text: &str, usual: Weight) -> Vec<Passage> {
    let mut passages = Vec::new();

    for text in cut_into_passages(text) {
        let content = text.trim_start();
        let is_code = content.starts_with("```");
        let cautions = !is_code && (Words::Binding.are_in(&text) || text.contains('⚠'));

        let weight = match usual {
            _ if content.starts_with("<!--") => Weight::Past,
            Weight::Past if cautions => Weight::Background,
            _ if cautions => usual.min(Weight::Caution),
            Weight::Background if is_code => Weight::Finished,
            _ => usual,
        };
        passages.push(Passage { text, weight });
    }
    passages
}

/// Cuts before each paragraph and each outermost item, and never inside a fence.
fn cut_into_passages(text: &str) -> Vec<String> {
    let mut passages: Vec<String> = Vec::new();
    let mut line_ends = String::new();
    let mut in_fence = false;

    for line in text.lines() {
        line_ends.push('\n');
        if is_blank(line) && !in_fence {
            continue;
        }

        let is_outermost = !line.starts_with([' ', '\t']);
        let opens_one = is_outermost && (line_ends.len() > 1 || after_list_marker(line).is_some());
        let gap = std::mem::take(&mut line_ends);
        match passages.last_mut() {
            Some(last) if in_fence || (!opens_one && last.len() + line.len() < PASSAGE_BYTES) => {
                *last += &format!("{gap}{line}");
            }
            _ => passages.extend(in_pieces(&format!("{gap}{line}"))),
        }

        let content = line.trim_start();
        let is_fence = content.starts_with("```") && content.matches("```").count() == 1;
        if is_fence {
            in_fence = !in_fence;
        }
    }

    // A fence that is never closed would swallow the rest of the brief.
    if in_fence && let Some(last) = passages.last_mut() {
        last.push_str("\n```");
    }
    passages
}

fn in_pieces(mut line: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    while line.len() > PASSAGE_BYTES {
        let start = &line[..line.floor_char_boundary(PASSAGE_BYTES)];
        let end = start.rfind(". ").map_or(start.len(), |stop| stop + 1);

        pieces.push(line[..end].to_owned());
        line = &line[end..];
    }
    pieces.push(line.to_owned());
    pieces
}
