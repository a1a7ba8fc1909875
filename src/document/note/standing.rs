//! Whether a note's work is done, blocked or in progress.

use super::tree::{Section, Tense};
use super::words::Words;
use super::work::Work;
use crate::document::dialect::Dialect;
use crate::document::items;
use crate::document::meanings::{Meaning, read_status};
use crate::model::handoff::Status;

/// `written` is the status that the note gives. `None` if there is no evidence either way.
pub fn status_of(written: Option<&str>, sections: &[Section], work: &Work) -> Option<Status> {
    let statements = statements(written, sections);
    let stated = statements.iter().find_map(|text| read_status(text));
    let stated = stated.map(|reading| reading.status);

    let says_waiting = written.is_some_and(|text| Words::Waiting.are_at_start_of(text));
    if stated == Some(Status::Blocked) || says_waiting {
        return Some(Status::Blocked);
    }
    // A word such as "complete" is often said of the session only.
    if work.is_left() || stated == Some(Status::InProgress) {
        return stated.map(|_| Status::InProgress);
    }

    let says_finished =
        stated == Some(Status::Done) || statements.iter().any(|text| says_all_is_finished(text));
    let puts_off_the_rest = !work.accomplished.is_empty() && puts_off_the_rest(sections);

    let is_in_doubt = work.has_unclear_steps || !work.in_progress.is_empty();
    let seems_finished = (work.has_a_finished_list || puts_off_the_rest) && !is_in_doubt;
    (says_finished || seems_finished).then_some(Status::Done)
}

/// Whether something is put off, with no section that we cannot place between it and what was done.
/// That is where a note lists what is next.
fn puts_off_the_rest(sections: &[Section]) -> bool {
    let Some(put_off) = sections.iter().position(|it| it.tense == Tense::Deferred) else {
        return false;
    };

    let before = sections[..put_off].iter().rfind(|it| it.is_present());
    before.is_none_or(|it| it.meaning.is_some() || it.text.trim().is_empty())
}

/// The sentences in which the note says how it stands as a whole.
fn statements(written: Option<&str>, sections: &[Section]) -> Vec<String> {
    let mut statements: Vec<_> = written.map(str::to_owned).into_iter().collect();

    for section in sections.iter().filter(|it| it.is_present() && !it.is_group) {
        if let Some((label, value)) = section.heading.split_once([':', '：'])
            && Words::Status.are_in(label)
        {
            statements.push(value.to_owned());
        }

        let is_a_summary = matches!(section.meaning, Some(Meaning::Status | Meaning::State));
        if is_a_summary || Words::Focus.are_in(&section.heading) {
            let items = items::prose_items(&section.text, Dialect::Free);
            let first = items.into_iter().next().map(|item| item.text);
            statements.extend(first);
        }
    }
    statements
}

fn says_all_is_finished(text: &str) -> bool {
    let sentence = text.split(". ").next().unwrap_or(text);
    let sentence = sentence.split('。').next().unwrap_or(sentence);

    Words::All.are_in(sentence)
        && Words::Finished.are_in(sentence)
        && !Words::Unfinished.are_in(text)
}
