//! How an event's line is put into messages.
//!
//! An event larger than the server takes goes first as parts, each under a subject of its own, and
//! then as a message that only counts them.

use async_nats::HeaderMap;

use crate::event::Event;

pub const PARTS_HEADER: &str = "Handoff-Parts";
pub const ID_HEADER: &str = "Nats-Msg-Id";
pub const EVENT_SUBJECT: &str = "event";

pub struct Outgoing<'a> {
    /// Without the stream's name, which comes before it.
    pub subject: String,
    pub headers: HeaderMap,
    pub payload: &'a [u8],
}

pub fn part_subject(hash: &str, part_count: usize, part: usize) -> String {
    format!("part.{hash}.{part_count}.{part}")
}

impl<'a> Outgoing<'a> {
    /// The server drops a message whose `id` it has seen lately.
    fn new(subject: &str, id: &str, payload: &'a [u8]) -> Self {
        let mut headers = HeaderMap::new();
        headers.insert(ID_HEADER, id);

        Self {
            subject: subject.to_owned(),
            headers,
            payload,
        }
    }

    pub fn is_count_of_parts(&self) -> bool {
        self.payload.is_empty()
    }
}

/// The messages that carry an event's line, in the order in which they must be stored.
///
/// `removed` is how many messages the stream has lost. It goes into each id, because the server
/// remembers the id of a lost message, and would drop the same event if it were sent again under it.
pub fn messages_for(line: &str, part_bytes: usize, removed: u64) -> Vec<Outgoing<'_>> {
    let line = line.as_bytes();
    let hash = Event::claimed_hash(line).unwrap_or_default().to_string();
    let id_for = |name: &str| match removed {
        0 => name.to_owned(),
        _ => format!("{name}/{removed}"),
    };

    let part_count = line.len().div_ceil(part_bytes);
    if part_count == 1 {
        return vec![Outgoing::new(EVENT_SUBJECT, &id_for(&hash), line)];
    }

    let mut messages = Vec::new();
    for (part, bytes) in line.chunks(part_bytes).enumerate() {
        let subject = part_subject(&hash, part_count, part);
        messages.push(Outgoing::new(&subject, &id_for(&subject), bytes));
    }

    let mut count = Outgoing::new(EVENT_SUBJECT, &id_for(&hash), &[]);
    count.headers.insert(PARTS_HEADER, part_count.to_string());
    messages.push(count);
    messages
}
