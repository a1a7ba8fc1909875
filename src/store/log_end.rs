//! The last events of the log, read without the cache.

use super::lines::FileLines;
use super::place::Store;
use crate::error::{IoContext, Result};
use crate::event::Event;

impl Store {
    /// The intact events in about the last `bytes` of each of the log's files, in order.
    pub fn last_events(&self, bytes: u64) -> Result<Vec<Event>> {
        let mut events = Vec::new();

        for file in self.list_with_annexes()?.files {
            // The first line is most likely only the end of one, and is then no event.
            let start = file.length.saturating_sub(bytes);
            let mut lines = FileLines::of_file(&file.path, start..file.length);
            while let Some(line) = lines.next_line().doing("read", &file.path)? {
                events.extend(Event::parse(line.content).ok());
            }
        }

        events.sort_by_key(Event::order);
        Ok(events)
    }
}
