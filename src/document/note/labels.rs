//! Labels such as `Next:` and `**Goal:**`, which open a section within the text of another.

use super::marks::{Mark, mark_of, status_in};
use super::tree::{self, Section, Tense};
use super::words::Words;
use crate::document::dates::date_in;
use crate::document::dialect::Dialect;
use crate::document::items::{after_list_marker, indent};
use crate::document::markers::{self, Kind, LABEL_LEVEL, Label, Marker};
use crate::document::meanings::{Meaning, Meanings};
use crate::model::handoff::Field;
use crate::text::is_blank;

const NEXT: Meaning = Meaning::List(Field::NextSteps);

/// A longer label is a sentence, in which a key word proves nothing. A label that stands alone on
/// its line may be longer than one before a value.
const WORDS_BEFORE_A_VALUE: usize = 3;
const WORDS_ALONE: usize = 6;

/// As [`tree::sections`], with each label such as `Next:` cut out as a section of its own.
pub fn sections_and_labels(text: &str, meanings: &Meanings) -> Vec<Section> {
    let mut all = Vec::new();
    let mut new_places = Vec::new();

    for mut section in tree::sections(text, meanings) {
        let place = all.len();
        new_places.push(place);
        section.parent = section.parent.map(|parent| new_places[parent]);

        let labelled = cut_out(&mut section, meanings);
        all.push(section);
        for mut label in labelled {
            label.parent = Some(place);
            all.push(label);
        }
    }
    all
}

/// Takes the labelled parts out of the section's text, and gives them as sections.
fn cut_out(section: &mut Section, meanings: &Meanings) -> Vec<Section> {
    // What was next in a phase that is done is next no longer.
    let is_finished = !section.is_general() && mark_of(&section.heading) == Some(Mark::Done);
    if !section.is_present() || is_finished {
        return Vec::new();
    }
    let text = std::mem::take(&mut section.text);
    let all = markers::find(&text, Dialect::Free);

    let mut labelled = Vec::new();
    let mut position = 0;
    for (index, marker) in all.iter().enumerate() {
        let Kind::Label(label) = marker.kind else {
            continue;
        };
        let rest = &text[marker.span.end..];
        let Some(meaning) = meaning_of(marker, label, rest, section, meanings) else {
            continue;
        };
        if marker.span.start < position {
            continue;
        }

        // Another label at its own depth ends it, whatever that one means.
        let sibling = all[index + 1..].iter().find(|it| it.level <= marker.level);
        let limit = sibling.map_or(text.len(), |it| it.span.start);
        let own_indent = indent(&text[marker.span.clone()]);
        let value = &text[marker.span.end..limit];
        let value = &value[..value_length(value, label, own_indent, meaning)];

        section.text.push_str(&text[position..marker.span.start]);
        position = marker.span.end + value.len();
        labelled.push(section_of(marker, meaning, value, section.level + 1));
    }

    section.text.push_str(&text[position..]);
    labelled
}

fn section_of(marker: &Marker, meaning: Meaning, value: &str, level: usize) -> Section {
    let mut section = Section {
        heading: marker.title.clone(),
        level,
        meaning: Some(meaning),
        text: value.to_owned(),
        ..Section::default()
    };
    if Words::Deferred.are_in(&marker.title) {
        section.tense = Tense::Deferred;
    }
    section
}

/// `None` if the label is only text where it stands. `rest` is all that follows it.
fn meaning_of(
    marker: &Marker,
    label: Label,
    rest: &str,
    around: &Section,
    meanings: &Meanings,
) -> Option<Meaning> {
    let exact = meanings.of_exact(&marker.title);

    if around.is_general() {
        let mut meaning = exact;
        if meaning.is_none() && is_short(&marker.title, label) {
            meaning = meanings.of_heading(&marker.title);
        }

        let value = rest.lines().next().unwrap_or_default();
        return match meaning? {
            Meaning::Other => None,
            Meaning::Date if date_in(value).is_none() => None,
            Meaning::State if is_above_a_status(rest) => Some(Meaning::Status),
            // These only stand above other labels.
            Meaning::State | Meaning::Hints if !label.has_value => None,
            meaning => Some(meaning),
        };
    }

    // Elsewhere it must stand out, and name another list exactly.
    let stands_out = marker.level == LABEL_LEVEL;
    if !stands_out || around.is_group || exact == around.meaning {
        return None;
    }
    let is_above_steps = !label.has_value
        && is_short(&marker.title, label)
        && matches!(around.meaning, None | Some(Meaning::Other))
        && meanings.of_heading(&marker.title) == Some(NEXT)
        && Words::Steps.are_in(&marker.title);
    if is_above_steps {
        return Some(NEXT);
    }

    match (exact?, around.meaning) {
        (Meaning::List(_), Some(Meaning::List(_))) | (NEXT, _) => exact,
        _ if Words::Focus.are_all_of(&marker.title) => exact,
        _ => None,
    }
}

/// Whether the text after a label opens with a bare status, such as `- DONE`, and not with another
/// label, such as `- Done:`.
fn is_above_a_status(rest: &str) -> bool {
    let first = rest
        .lines()
        .find(|line| !is_blank(line))
        .unwrap_or_default();
    !first.contains(':') && status_in(first).is_some()
}

fn is_short(title: &str, label: Label) -> bool {
    let most_words = if label.has_value {
        WORDS_BEFORE_A_VALUE
    } else {
        WORDS_ALONE
    };

    let before_aside = title.split('(').next().unwrap_or(title);
    before_aside.split_whitespace().count() <= most_words
}

/// How much of the text after a label is its value: the rest of its paragraph, and any list or
/// indented lines that follow.
fn value_length(text: &str, label: Label, own_indent: usize, meaning: Meaning) -> usize {
    let mut lines = text.split_inclusive('\n');
    let mut length = lines.next().map_or(0, str::len);
    if label.has_value && meaning.is_one_value() {
        return length;
    }

    let mut has_content = label.has_value;
    let mut follows_a_blank = false;
    let mut in_fence = false;
    for line in lines {
        let is_fence = line.trim_start().starts_with("```");
        let is_listed = after_list_marker(line.trim_start()).is_some() || line.starts_with('|');
        let continues = is_listed || is_fence || !follows_a_blank || !has_content;

        let belongs = indent(line) > own_indent || (continues && !label.is_bulleted);
        if !belongs && !in_fence && !is_blank(line) {
            break;
        }

        length += line.len();
        follows_a_blank = is_blank(line);
        if !follows_a_blank {
            has_content = true;
        }
        if is_fence {
            in_fence = !in_fence;
        }
    }
    length
}
