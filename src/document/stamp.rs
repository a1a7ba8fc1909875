//! The stamp in a view: the event that it shows, and a checksum of its own text.
//!
//! With it we can tell our own file from an edited one without remembering anything, whichever
//! branch or clone it came from.

use crate::event::Hash;

const PREFIX: &str = "handoff-ledger/1:";
const SUM_DIGITS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub event: Hash,
    pub unedited: bool,
}

/// The stamp to render, before [`seal`] fills its checksum in.
pub fn blank(event: Hash) -> String {
    format!("{PREFIX}{event}:{}", "0".repeat(SUM_DIGITS))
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
    // Recorded text may quote other stamps; only ours can match the checksum.
    let starts = text
        .match_indices(PREFIX)
        .take(4)
        .chain(text.rmatch_indices(PREFIX).take(1));
    let stamps = starts.filter_map(|(at, _)| {
        let event = Hash::from_hex(text.get(at + PREFIX.len()..)?.get(..64)?)?;
        let sum_at = at + PREFIX.len() + 65;
        let sum = text.get(sum_at..sum_at + SUM_DIGITS)?;
        let unsealed = [
            &text[..sum_at],
            &"0".repeat(SUM_DIGITS),
            &text[sum_at + SUM_DIGITS..],
        ]
        .concat();
        Some(Stamp {
            event,
            unedited: checksum(&unsealed) == sum,
        })
    });
    let mut first = None;
    stamps
        .inspect(|stamp| first = first.or(Some(*stamp)))
        .find(|stamp| stamp.unedited)
        .or(first)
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
