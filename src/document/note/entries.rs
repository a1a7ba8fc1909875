//! The entries of a section's text, each with its form and its own mark.

use super::marks::{Mark, mark_of, status_in};
use super::words::{Words, is_numbered};
use crate::document::dialect::Dialect;
use crate::document::items::{self, ListItem};
use crate::document::meanings::says_nothing;
use crate::model::handoff::FieldKind;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    /// An item of a list, or a row of a table.
    Listed,
    Prose,
    /// A sentence or a label that only introduces what follows, or a comment.
    LeadIn,
    Code,
    /// It says that there is nothing to list.
    NothingLeft,
}

pub struct Entry {
    pub text: String,
    pub form: Form,
    /// Its own, or that of the lead-in above it.
    pub mark: Option<Mark>,
    pub has_box: bool,
    pub is_numbered: bool,
    /// Whether the lead-in above it forbids it, or sets a condition.
    pub is_withheld: bool,
}

impl Entry {
    fn of(item: ListItem) -> Self {
        let by_words = item.cells.iter().find_map(|cell| status_in(cell));
        let by_words = by_words.or_else(|| mark_of(&item.text));
        let by_words = by_words.or_else(|| mark_in_a_detail(&item.text));

        // An empty box says only that it is not done. Its words may say that it is put off.
        let mark = match item.checked {
            Some(false) if item.text.starts_with("~~") => Some(Mark::Deferred),
            Some(true) => Some(Mark::Done),
            Some(false) if by_words != Some(Mark::Deferred) => Some(Mark::Open),
            _ if item.is_ticked => Some(Mark::Done),
            _ => by_words,
        };

        Self {
            form: form_of(&item),
            has_box: item.checked.is_some(),
            is_numbered: item.number.is_some() || is_numbered(&item.text),
            is_withheld: false,
            mark,
            text: item.text,
        }
    }

    /// The entry as a line of a section's text.
    pub fn as_written(&self) -> String {
        if self.form != Form::Listed {
            return format!("{}\n", self.text);
        }

        let check_box = match (self.has_box, self.mark) {
            (false, _) => "",
            (true, Some(Mark::Done)) => "[x] ",
            (true, _) => "[ ] ",
        };
        format!("- {check_box}{}", self.text.replace('\n', "\n  "))
    }

    /// Whether it is all bold and reads as a heading of its own, as `**2. Wire the queue**` does.
    fn heads_an_item(&self) -> bool {
        self.form == Form::LeadIn
            && self.text.starts_with("**")
            && is_numbered(&self.text)
            && !self.text.trim_end_matches('*').ends_with(':')
            && !Words::make_up(&[Words::Groups, Words::Ordinals], &self.text)
    }
}

/// What a line below the item says, as `done: true` or `status: deferred` does in YAML.
fn mark_in_a_detail(text: &str) -> Option<Mark> {
    text.lines().skip(1).find_map(|line| {
        let (label, value) = line.trim_start_matches([' ', '-']).split_once(": ")?;
        match value {
            "true" => status_in(label),
            _ if Words::Status.are_all_of(label) => status_in(value),
            _ => None,
        }
    })
}

fn form_of(item: &ListItem) -> Form {
    let text = item.text.trim();
    let is_all_bold =
        text.starts_with("**") && text.ends_with("**") && text.matches("**").count() == 2;
    let ends_in_a_colon = text.trim_end_matches('*').ends_with([':', '：']);

    if text.starts_with("```") || text.starts_with("~~~") {
        Form::Code
    } else if item.checked.is_none()
        && (says_nothing(text) || Words::NothingLeft.are_at_start_of(text))
    {
        Form::NothingLeft
    } else if item.is_bullet || item.checked.is_some() || item.is_ticked {
        Form::Listed
    } else if is_all_bold || ends_in_a_colon || text.starts_with(['<', '>']) {
        Form::LeadIn
    } else if opens_with_an_ordinal(text) || mark_of(text) == Some(Mark::Open) {
        Form::Listed
    } else {
        Form::Prose
    }
}

/// "Step 2" and "2、" number an item, and "2 tests fail" does not.
fn opens_with_an_ordinal(text: &str) -> bool {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() < text.len() {
        return after_digits.starts_with(['、', '）', '．']);
    }
    is_numbered(text)
}

pub fn entries(text: &str) -> Vec<Entry> {
    let written = items::all_items(text, FieldKind::Prose, Dialect::Free);
    let mut entries = with_details_joined(written.into_iter().map(Entry::of));

    // A lead-in with nothing after it is a sentence like any other.
    if let Some(last) = entries.last_mut()
        && last.form == Form::LeadIn
        && last.text.starts_with("**")
    {
        last.form = Form::Prose;
    }

    apply_lead_ins(&mut entries);
    entries
}

/// Gives each entry what the lead-in above it says: a mark, or that it is withheld.
fn apply_lead_ins(entries: &mut [Entry]) {
    let mut mark_above = None;
    let mut is_withheld = false;

    for entry in entries {
        if entry.form == Form::LeadIn {
            is_withheld = withholds(&entry.text);
        }
        entry.is_withheld = is_withheld && entry.mark != Some(Mark::Done);

        match entry.form {
            Form::Listed
                if mark_above == Some(Mark::Deferred) && entry.mark != Some(Mark::Done) =>
            {
                entry.mark = mark_above;
            }
            Form::Listed => entry.mark = entry.mark.or(mark_above),
            Form::LeadIn => mark_above = mark_of_lead_in(&entry.text),
            Form::Prose if Words::Deferred.are_at_start_of(&entry.text) => {
                entry.mark = Some(Mark::Deferred);
            }
            Form::Prose | Form::Code | Form::NothingLeft => {}
        }
    }
}

/// Whether a lead-in forbids the items below it, or sets a condition on them. Only its last sentence
/// introduces the list.
fn withholds(lead_in: &str) -> bool {
    let sentence = lead_in.rsplit(". ").next().unwrap_or(lead_in);
    let reminds = sentence.to_lowercase().contains("forget");

    (Words::Prohibiting.are_in(sentence) && !reminds) || Words::Conditions.are_at_start_of(sentence)
}

fn mark_of_lead_in(text: &str) -> Option<Mark> {
    if Words::Deferred.are_in(text) {
        return Some(Mark::Deferred);
    }
    if let Some(mark) = status_in(text).or_else(|| mark_of(text)) {
        return Some(mark);
    }

    let tells_of_the_past = Words::Shipped.are_in(text) && !Words::Unfinished.are_in(text);
    tells_of_the_past.then_some(Mark::Done)
}

/// Joins to a bold, numbered line all that stands below it, and a block of code to the item above.
fn with_details_joined(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut joined: Vec<Entry> = Vec::new();
    let mut is_in_details = false;

    for mut entry in entries {
        if entry.heads_an_item() {
            entry.form = Form::Listed;
            joined.push(entry);
            is_in_details = true;
            continue;
        }
        if entry.has_box || entry.form == Form::LeadIn {
            is_in_details = false;
        }

        // What is done or put off is no detail of a step.
        let is_a_detail = is_in_details && !matches!(entry.mark, Some(Mark::Done | Mark::Deferred));

        match joined.last_mut() {
            Some(item)
                if is_a_detail || (entry.form == Form::Code && item.form == Form::Listed) =>
            {
                item.text.push('\n');
                item.text.push_str(entry.as_written().trim_end());
            }
            _ => joined.push(entry),
        }
    }
    joined
}
