//! What a short text below a heading says: a status, or that there is nothing to list.

use super::table::TABLE;
use crate::document::items::TICKS;
use crate::document::phrase::{Phrase, normalized, padded};
use crate::model::handoff::Status;
use crate::text::is_blank;

/// A text of this length or more is never just a way to say "none".
const NOTHING_BYTES: usize = 60;

/// Whether the text is what people write for an empty list, such as "none" or a dash.
pub fn says_nothing(text: &str) -> bool {
    if text.len() >= NOTHING_BYTES {
        return false;
    }

    let words = format!(" {} ", normalized(text));
    TABLE.nothing.iter().any(|phrase| phrase.is_all_of(&words))
        || text.chars().all(|c| "-—– ".contains(c))
}

/// The status that a text opens with.
#[derive(Debug, PartialEq)]
pub struct StatusReading<S = Status> {
    pub status: S,
    /// True if the text says more than the status does.
    pub says_more: bool,
}

pub fn read_status(text: &str) -> Option<StatusReading> {
    let whole = padded(text);
    if is_blank(&whole) {
        // A tick alone means done, but "✅ 3/5" does not.
        let is_a_tick = text.contains(TICKS) && !text.contains(char::is_numeric);
        return is_a_tick.then_some(StatusReading {
            status: Status::Done,
            says_more: false,
        });
    }

    let first_clause = padded(first_clause(text));
    for (status, phrases) in &TABLE.statuses {
        // "Blocked on review" is blocked, but "Done with the parser" is not done.
        let states_it = |phrase: &Phrase| match status {
            Status::Done => phrase.is_all_of(&first_clause),
            _ => phrase.opens(&whole),
        };

        if phrases.iter().any(states_it) {
            return Some(StatusReading {
                status: *status,
                says_more: !phrases.iter().any(|phrase| phrase.is_all_of(&whole)),
            });
        }
    }
    None
}

fn first_clause(text: &str) -> &str {
    let end = text.find(['—', '–', ',', ';', '(', '.', ':', '\n']);
    let clause = &text[..end.unwrap_or(text.len())];
    clause.split(" - ").next().unwrap_or(clause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_known_by_how_it_opens() {
        let only = |status| {
            Some(StatusReading {
                status,
                says_more: false,
            })
        };

        assert_eq!(read_status("DONE"), only(Status::Done));
        assert_eq!(read_status("✅"), only(Status::Done));
        assert_eq!(read_status("Not done"), only(Status::InProgress));
        assert_eq!(
            read_status("In progress — wiring"),
            Some(StatusReading {
                status: Status::InProgress,
                says_more: true
            })
        );
        assert_eq!(read_status("Done with the parser only"), None);
        assert_eq!(read_status("ready"), None);
    }
}
