//! The last events of the log, read without the cache.

use super::lines::FileLines;
use super::place::Store;
use crate::error::{IoContext, Result};
use crate::event::{Event, Order};

impl Store {
    /// The latest intact events, in order, as far back as the last `bytes` of each file tell of them all.
    pub fn last_events(&self, bytes: u64) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        let mut complete_from = Order::default();

        for file in self.list_with_annexes()?.files {
            // The first line is most likely only the end of one, and is then no event.
            let start = file.length.saturating_sub(bytes);
            let mut lines = FileLines::of_file(&file.path, start..file.length);
            let mut its_events = Vec::new();
            while let Some(line) = lines.next_line().doing("read", &file.path)? {
                its_events.extend(Event::parse(line.content).ok());
            }

            if start > 0
                && let Some(first) = its_events.first()
            {
                complete_from = complete_from.max(first.order());
            }
            events.append(&mut its_events);
        }

        events.retain(|event| event.order() >= complete_from);
        events.sort_by_key(Event::order);
        Ok(events)
    }
}
