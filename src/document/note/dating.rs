//! The day on which a note says that it was written.

use super::tree::Section;
use super::words::Words;
use crate::document::dates::{date_in, find_date, without_date};
use crate::document::meanings::Meaning;
use crate::event::Timestamp;

/// More than this before a date is a sentence, and the date may be anything's.
const LABEL_BYTES: usize = 70;

/// The latest of the dates that it gives for itself. Those of events in its text do not count.
pub fn stated_time(sections: &[Section]) -> Option<Timestamp> {
    let mut latest = None;

    for section in sections.iter().filter(|section| section.is_present()) {
        let dates_the_note = section.is_session
            || matches!(
                section.meaning,
                Some(Meaning::Title | Meaning::State | Meaning::Status)
            );
        if dates_the_note {
            latest = latest.max(date_in(&section.heading));
        }
        if Words::Updated.are_in(&section.heading) || section.means(Meaning::Date) {
            latest = latest.max(date_in(&section.heading).or_else(|| date_in(&section.text)));
        }

        let is_at_the_top = section.heading.is_empty() || section.means(Meaning::Title);
        for line in lines_outside_code(&section.text) {
            latest = latest.max(labelled_date(line, is_at_the_top || section.is_session));
        }
    }
    latest
}

fn lines_outside_code(text: &str) -> impl Iterator<Item = &str> {
    text.split("```").step_by(2).flat_map(str::lines)
}

fn labelled_date(line: &str, is_at_the_top: bool) -> Option<Timestamp> {
    let (span, time) = find_date(line)?;
    let label = &line[..span.start];
    if label.len() > LABEL_BYTES || (line.starts_with('|') && !is_at_the_top) {
        return None;
    }

    let stands_alone = !without_date(line).contains(char::is_alphabetic);
    let is_labelled = Words::Updated.are_at_start_of(label)
        || (is_at_the_top && (Words::Updated.are_in(label) || Words::Dated.are_in(label)));
    (is_labelled || (is_at_the_top && stands_alone)).then_some(time)
}
