//! The stamp in a view: the event that it shows, and a checksum of its own text.
//!
//! With it we can tell our own file from an edited one without remembering anything, whichever
//! branch or clone it came from.

use crate::event::Hash;

const PREFIX: &str = "handoff-ledger/1:";
const EVENT_DIGITS: usize = 64;
/// What stands in place of the checksum while that is computed.
const BLANK_SUM: &str = "0000000000000000";
const SUM_DIGITS: usize = BLANK_SUM.len();
/// How many stamps near the start of a text are tried. Each costs a hash of the whole text.
const FIRST_STAMPS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub event: Hash,
    pub unedited: bool,
}

/// The stamp to render, before [`seal`] fills its checksum in.
pub fn blank(event: Hash) -> String {
    format!("{PREFIX}{event}:{BLANK_SUM}")
}

/// Completes the stamp, adding it at the end if the template left it out.
pub fn seal(mut text: String, event: Hash) -> String {
    let blank = blank(event);
    if !text.contains(&blank) {
        text = format!("{}\n\n<!-- {blank} -->\n", text.trim_end());
    }

    let sealed = format!("{PREFIX}{event}:{}", checksum(&text));
    text.replacen(&blank, &sealed, 1)
}

/// Finds the stamp of a text whose line ends are line feeds.
pub fn read(text: &str) -> Option<Stamp> {
    let first_few = text.match_indices(PREFIX).take(FIRST_STAMPS);
    let last = text.rmatch_indices(PREFIX).take(1);

    // Recorded text may quote other stamps, but only ours can match the checksum. If none does,
    // the text was edited, and the first is the best guess.
    let mut first = None;
    for (at, _) in first_few.chain(last) {
        let Some(stamp) = read_at(text, at) else {
            continue;
        };
        if stamp.unedited {
            return Some(stamp);
        }
        first.get_or_insert(stamp);
    }
    first
}

fn read_at(text: &str, at: usize) -> Option<Stamp> {
    let event_start = at + PREFIX.len();
    let event_end = event_start + EVENT_DIGITS;
    let event = Hash::from_hex(text.get(event_start..event_end)?)?;

    let sum_start = event_end + ":".len();
    let sum_end = sum_start + SUM_DIGITS;
    let sum = text.get(sum_start..sum_end)?;

    let unsealed = [&text[..sum_start], BLANK_SUM, &text[sum_end..]].concat();
    Some(Stamp {
        event,
        unedited: checksum(&unsealed) == sum,
    })
}

/// Whether the line is a comment that we wrote, rather than anyone's words.
pub fn is_our_comment(line: &str) -> bool {
    line.starts_with("<!-- handoff-ledger") && line.trim_end().ends_with("-->")
}

fn checksum(text: &str) -> String {
    format!("{:.SUM_DIGITS$}", Hash::of(text.trim_end()))
}

pub fn has_conflict_markers(text: &str) -> bool {
    let starts_a_line = |marker: &str| text.lines().any(|line| line.starts_with(marker));
    text.contains("<<<<<<<") && starts_a_line("<<<<<<<") && starts_a_line(">>>>>>>")
}
