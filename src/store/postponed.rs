//! Events that cannot wait for the lock, such as a denial that a host must be given at once. Each
//! is left in a file of its own, and the next holder of the lock records it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::cache::Selection;
use super::layout::{Area, POSTPONED};
use super::place::Store;
use super::snapshot::Snapshot;
use super::staging::{Staging, Unsealed};
use super::writer::Writer;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::Hash;
use crate::model::Direction;
use crate::text::json;

/// A file that is still unreadable after this long was torn, and is not being written.
const TORN_AFTER: Duration = Duration::from_secs(60);

impl Store {
    /// Records the event now if the lock is free, and otherwise leaves it for its next holder. The
    /// event must be one that no view shows.
    pub fn record_without_waiting(&self, event: Unsealed) -> Result<()> {
        let store = self.waiting_at_most(Duration::ZERO);
        let recorded = store.write().and_then(|mut writer| {
            writer.stage(vec![event.clone()])?;
            writer.commit()
        });

        match recorded {
            Ok(_) => Ok(()),
            Err(_) => self.postpone(&event),
        }
    }

    fn postpone(&self, event: &Unsealed) -> Result<()> {
        // Names sort by time, so that the events are recorded in the order in which they happened.
        let hash = Hash::of(json::to_line(event));
        let name = format!("{:016x}{hash:.16}", event.time.micros());

        let file = self.layout().postponed(&name);
        file.save_durably(event).doing("write", file.path())
    }

    pub(super) fn has_postponed(&self) -> bool {
        let names = disk::files_below(&self.layout().postponed_dir());
        names.is_ok_and(|names| names.iter().any(|name| is_ours(name)))
    }
}

impl Writer<'_> {
    pub(super) fn record_postponed(&mut self) -> Result<()> {
        let layout = self.store.layout();
        let dir = layout.postponed_dir();

        for name in disk::files_below(&dir).doing("list", &dir)? {
            if !is_ours(&name) {
                continue;
            }

            let file = layout.postponed::<Unsealed>(&name);
            match file.load() {
                Some(event) => self.record_once(event)?,
                None if is_torn(file.path()) => {}
                None => continue,
            }
            file.remove().doing("remove", file.path())?;
        }
        Ok(())
    }

    /// A crash may have come between recording the event and removing its file.
    fn record_once(&mut self, event: Unsealed) -> Result<()> {
        if !self.query(|snapshot| Ok(is_recorded(snapshot, &event)))? {
            self.stage(vec![event])?;
            self.commit()?;
        }
        Ok(())
    }
}

fn is_ours(name: &str) -> bool {
    Area::State.owns(&format!("{POSTPONED}{name}"))
}

fn is_recorded(snapshot: &Snapshot, event: &Unsealed) -> bool {
    let at_that_time = Selection {
        kind: Some(&event.kind),
        since: Some(event.time),
        until: Some(event.time),
        ..Selection::default()
    };
    // A stored body is the same object with a salt put in front.
    let members = event.body.trim_start_matches('{');

    let entries = snapshot.entries(&at_that_time, Direction::Ascending, usize::MAX);
    entries
        .iter()
        .filter_map(|entry| snapshot.event(entry))
        .any(|stored| stored.body().is_none_or(|body| body.ends_with(members)))
}

fn is_torn(path: &Path) -> bool {
    let modified = fs::metadata(path).and_then(|file| file.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > TORN_AFTER))
}
