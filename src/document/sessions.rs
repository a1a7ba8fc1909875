//! Finds the sessions in a file that holds the notes of several, and which of them is the newest.

use super::markers::{Kind, Marker};
use crate::event::Timestamp;

/// The first date in a text, with its time if one follows.
pub fn date_in(text: &str) -> Option<Timestamp> {
    let start = text.match_indices("20").map(|(at, _)| at).find(|at| {
        text[*at..]
            .get(..10)
            .is_some_and(|date| Timestamp::from_written(date).is_some())
    })?;
    [25, 20, 19, 16, 10]
        .into_iter()
        .find_map(|length| Timestamp::from_written(text[start..].get(..length)?))
}

/// The headings of several sessions in one file, and for each whether it is the newest.
pub fn sessions(markers: &[Marker]) -> Vec<(usize, bool)> {
    let age = |title: &str| {
        let lower = title.to_lowercase();
        let number = lower.split_once("session").and_then(|(_, rest)| {
            rest.trim_start_matches([' ', '#'])
                .split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse::<u16>()
                .ok()
        });
        Some((date_in(title), number)).filter(|age| *age != (None, None))
    };
    let headings = markers
        .iter()
        .enumerate()
        .filter(|(_, marker)| marker.kind == Kind::Heading);
    let dated: Vec<_> = headings
        .filter_map(|(index, marker)| Some((marker.level, age(&marker.title)?, index)))
        .collect();
    let peers = |level| dated.iter().filter(move |(other, ..)| *other == level);
    let Some(level) = (1..=6).find(|level| peers(*level).count() > 1) else {
        return Vec::new();
    };
    // Where the dates tie, the file's own direction says which is the later.
    let descending =
        peers(level).next().map(|first| first.1) > peers(level).next_back().map(|last| last.1);
    let newest = peers(level).max_by_key(|(_, age, index)| {
        (
            *age,
            if descending {
                usize::MAX - index
            } else {
                *index
            },
        )
    });
    peers(level)
        .map(|peer| (peer.2, Some(peer) == newest))
        .collect()
}
