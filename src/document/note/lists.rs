//! A note's lists that are not about the work's progress: decisions, constraints, files and the like.

use super::entries::{Entry, Form, entries};
use super::tree::Section;
use super::words::Words;
use crate::document::dialect::Dialect;
use crate::document::items;
use crate::document::meanings::says_nothing;
use crate::model::handoff::{Field, FieldKind};
use crate::text::hint::likeliest_path;

/// Takes the section's items out of its text. What is no item stays there.
pub fn take_items(section: &mut Section, field: Field) -> Vec<String> {
    match field.kind() {
        FieldKind::Path => take_paths(section),
        FieldKind::Code if section.is_group => Vec::new(),
        FieldKind::Code => {
            let text = std::mem::take(&mut section.text);
            let items = items::items(&text, FieldKind::Code, Dialect::Free);
            items.into_iter().map(|item| item.text).collect()
        }
        _ => take_sentences(section, field),
    }
}

fn take_sentences(section: &mut Section, field: Field) -> Vec<String> {
    let all = entries(&section.text);
    let has_a_list = all.iter().any(|entry| entry.form == Form::Listed);
    let is_one_sentence = matches!(&all[..], [only] if only.form == Form::Prose);

    // Prose, and what stands below a subheading in it, reads well only as it is.
    let opens_with_prose = all.first().is_some_and(|entry| entry.form != Form::Listed);
    if (!has_a_list && !is_one_sentence) || (section.is_group && opens_with_prose) {
        return Vec::new();
    }

    // Without "Don't touch" above it, "the parser" would mean nothing.
    let forbids = field == Field::Constraints && Words::Forbidding.are_in(&section.heading);
    let mut prefix = String::new();
    if section.is_group || forbids {
        prefix = format!("{}: ", section.heading.trim_end_matches(':'));
    }

    let mut taken = Vec::new();
    let mut left = Vec::new();
    let mut lead_in = String::new();
    for entry in all {
        match entry.form {
            Form::Listed => taken.push(format!("{prefix}{lead_in}{}", with_its_box(&entry))),
            Form::Prose if is_one_sentence => taken.push(format!("{prefix}{}", entry.text)),
            _ => {
                lead_in = forbidding_lead_in(&entry);
                left.push(entry.as_written());
            }
        }
    }

    section.text = left.join("\n");
    taken
}

fn with_its_box(entry: &Entry) -> String {
    if !entry.has_box {
        return entry.text.clone();
    }
    entry.as_written().trim_start_matches("- ").to_owned()
}

/// A lead-in such as "Do not:" turns the items below it into their opposite, so it goes with each.
fn forbidding_lead_in(entry: &Entry) -> String {
    if entry.form == Form::LeadIn && Words::Forbidding.are_in(&entry.text) {
        return format!("{} ", entry.text);
    }
    String::new()
}

/// Takes the items only if each of them surely names a path, as a drawing of a tree does not.
fn take_paths(section: &mut Section) -> Vec<String> {
    if section.is_group && names_a_path(&section.heading) {
        return vec![section.heading.clone()];
    }

    let items = items::items(&section.text, FieldKind::Path, Dialect::Free);
    let (paths, others): (Vec<_>, Vec<_>) = items
        .into_iter()
        .map(|item| item.text)
        .partition(|text| names_a_path(text));

    if others.iter().all(|text| says_nothing(text)) {
        section.text.clear();
    } else if section.text.contains("```") {
        return Vec::new();
    }
    paths
}

fn names_a_path(item: &str) -> bool {
    likeliest_path(item).is_some_and(is_surely_a_path)
}

/// Whether the text has a file's extension or ends as a folder does, and nothing that code or a
/// placeholder has.
pub fn is_surely_a_path(text: &str) -> bool {
    let is_foreign = |c: char| c.is_whitespace() || "<>(){}=,;'\"|$`│├└".contains(c);
    if text.contains(is_foreign) || text.contains("://") {
        return false;
    }

    let name = text.rsplit(['/', '\\']).next().unwrap_or(text);
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let has_extension = extension.is_some_and(|it| {
        it.starts_with(char::is_alphabetic) && it.chars().all(|c| c.is_ascii_alphanumeric())
    });
    has_extension || (name.is_empty() && text.len() > 1) || name.contains('*')
}
