//! Finds the sessions in a file that holds the notes of several, and which of them is the newest.

use super::dates::date_in;
use super::markers::{DEEPEST_HEADING, Kind, Marker};
use crate::event::Timestamp;

/// What a heading says of when its session was. A later session's is greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct When {
    date: Option<Timestamp>,
    number: Option<u16>,
}

impl When {
    fn in_title(title: &str) -> Option<Self> {
        let date = date_in(title);
        let number = session_number(title);
        if date.is_none() && number.is_none() {
            return None;
        }
        Some(Self { date, number })
    }
}

/// The number in a title such as "Session #3".
fn session_number(title: &str) -> Option<u16> {
    let lower = title.to_lowercase();
    let (_, rest) = lower.split_once("session")?;

    let rest = rest.trim_start_matches([' ', '#']);
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}

struct DatedHeading {
    index: usize,
    level: usize,
    when: When,
}

/// Which of a document's markers are the headings of sessions. By default none is.
#[derive(Default)]
pub struct Sessions {
    /// The indexes of those markers, in order.
    headings: Vec<usize>,
    newest: Option<usize>,
}

impl Sessions {
    /// The sessions are at the highest level at which several headings have a date or a number.
    pub fn find(markers: &[Marker], is_no_session: impl Fn(&str) -> bool) -> Self {
        let mut dated = dated_headings(markers);
        dated.retain(|heading| !is_no_session(&markers[heading.index].title));

        for level in 1..=DEEPEST_HEADING {
            let peers: Vec<_> = dated
                .iter()
                .filter(|heading| heading.level == level)
                .collect();
            let [first, .., last] = peers.as_slice() else {
                continue;
            };

            // Where the dates tie, the file's own direction says which is the later. Of equal
            // elements, `max_by_key` gives the last.
            let newest = if first.when > last.when {
                peers.iter().rev().max_by_key(|heading| heading.when)
            } else {
                peers.iter().max_by_key(|heading| heading.when)
            };
            return Self {
                headings: peers.iter().map(|heading| heading.index).collect(),
                newest: newest.map(|heading| heading.index),
            };
        }
        Self::default()
    }

    pub fn contains(&self, marker_index: usize) -> bool {
        self.headings.binary_search(&marker_index).is_ok()
    }

    pub fn is_newest(&self, marker_index: usize) -> bool {
        self.newest == Some(marker_index)
    }
}

fn dated_headings(markers: &[Marker]) -> Vec<DatedHeading> {
    let mut dated = Vec::new();
    for (index, marker) in markers.iter().enumerate() {
        if marker.kind == Kind::Heading
            && let Some(when) = When::in_title(&marker.title)
        {
            dated.push(DatedHeading {
                index,
                level: marker.level,
                when,
            });
        }
    }
    dated
}
