//! Taking the lock, and bringing into the log whatever belongs there and is somewhere else.

use std::fs;
use std::mem;
use std::path::Path;
use std::time::Duration;

use super::annex::Waiting;
use super::cache;
use super::discard::discard_cache_of;
use super::layout::HEAD_EXTENSION;
use super::lines::FileLines;
use super::load::CatchUp;
use super::lock::Lock;
use super::place::Store;
use super::position::LogPosition;
use super::spare::{Spare, SpareState};
use super::writer::Writer;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::Event;
use crate::text::counted;

/// An annex that is locked for longer than this is being written to, and is merged another time.
const ANNEX_WAIT: Duration = Duration::from_millis(200);
/// How much of another folder's file is taken in at a time.
const BATCH_BYTES: usize = 16 << 20;

/// What taking in a file of events did.
#[derive(Default)]
struct TakenIn {
    new_events: usize,
    damaged_lines: usize,
}

impl Store {
    /// Takes the lock, creating the store if need be.
    pub fn write(&self) -> Result<Writer<'_>> {
        let mut catch_up = CatchUp::default();
        loop {
            let lock = self.lock()?;
            if let Some(snapshot) = catch_up.step(self, &lock)? {
                let mut writer = Writer {
                    store: self,
                    snapshot,
                    lock,
                };
                writer.take_in_outside_events();
                return Ok(writer);
            }

            drop(lock);
            let_others_in();
        }
    }

    /// Does all that taking the lock does, if it is granted in time, and writes nothing of its own.
    /// A reader can do without, so a failure is no error.
    pub(super) fn recover_within(&self, wait: Duration) {
        let _ = self.waiting_at_most(wait).write();
    }
}

/// Gives a process that waits for the lock the time to wake up and take it.
fn let_others_in() {
    std::thread::sleep(Duration::from_millis(1));
}

impl<'a> Writer<'a> {
    /// Commits, and gives waiting writers a turn. Whatever was read before may then be out of date.
    /// If the lock is not granted again, there is no writer left to go on with.
    pub fn yield_lock(mut self) -> Result<Writer<'a>> {
        self.commit()?;
        self.snapshot.save_and_close(cache::BUSY_WAIT);

        let store = self.store;
        drop(self);
        let_others_in();
        store.write()
    }

    /// Takes in the events of the spare and the annexes, and those that were postponed. They are safe
    /// where they are, so a failure is only a warning.
    fn take_in_outside_events(&mut self) {
        let observer = self.store.observer();

        if let Err(error) = self.reconcile_spare() {
            observer.warning(&format!("the spare's events are not taken in yet: {error}"));
        }
        if let Err(error) = self.merge_annexes() {
            observer.warning(&format!(
                "another worktree's events are not merged yet: {error}"
            ));
        }
        if let Err(error) = self.record_postponed() {
            observer.warning(&format!("postponed events are not recorded yet: {error}"));
        }
    }

    /// Takes back the events that only the spare holds, as after a backup was restored, and then
    /// makes the spare whole.
    fn reconcile_spare(&mut self) -> Result<()> {
        let Some(spare) = self.store.spare() else {
            return Ok(());
        };
        let state = self.snapshot.log.spare;

        let mut replaced = Vec::new();
        for file in &self.snapshot.log.files {
            if spare.may_hold_more(file) {
                replaced.push(file.name().to_owned());
            }
        }

        // A spare that cannot be renewed would be read again by every command.
        if !replaced.is_empty() && matches!(spare.is_writable(), Ok(true)) {
            for name in &replaced {
                self.take_back_from(spare, name)?;
            }
        }

        if state != SpareState::Whole || !replaced.is_empty() {
            spare.update();
        }
        Ok(())
    }

    fn take_back_from(&mut self, spare: &Spare, name: &str) -> Result<()> {
        let taken = self.take_in_file(&spare.log_path(name))?;
        if taken.new_events > 0 {
            self.store.observer().note(&format!(
                "log/{name} had been replaced, and {} came back from the spare",
                counted(taken.new_events, "event")
            ));
        }

        spare.overwrite(&self.store.layout().log_dir().join(name))
    }

    /// Takes in each annex that nobody is writing to, and removes it.
    fn merge_annexes(&mut self) -> Result<()> {
        for annex in self.store.waiting_annexes() {
            if let Ok(_lock) = Lock::acquire(&annex.layout, ANNEX_WAIT) {
                self.merge(&annex)?;
            }
        }
        Ok(())
    }

    fn merge(&mut self, annex: &Waiting) -> Result<()> {
        for file in &annex.chain_files {
            if self.take_in_file(file)?.damaged_lines > 0 {
                let bytes = disk::read_regular(file).doing("read", file)?;
                self.set_aside(&file.to_string_lossy(), &bytes)?;
            }

            let head = file.with_extension(HEAD_EXTENSION.trim_start_matches('.'));
            fs::remove_file(head).doing("remove", file)?;
            fs::remove_file(file).doing("remove", file)?;
        }

        // The annex's cache holds a copy of the ledger's text, which a redaction would have to find.
        let _ = discard_cache_of(&annex.layout);
        Ok(())
    }

    /// Stores, durably, the events of a file that the ledger lacks.
    fn take_in_file(&mut self, path: &Path) -> Result<TakenIn> {
        let length = fs::metadata(path).doing("read", path)?.len();
        let mut lines = FileLines::of_file(path, 0..length);
        let mut taken = TakenIn::default();
        let mut batch = Vec::new();
        let mut batch_bytes = 0;

        while let Some(line) = lines.next_line().doing("read", path)? {
            match Event::parse(line.content) {
                Ok(event) => batch.push(event),
                Err(_) if line.is_blank() => {}
                Err(_) => taken.damaged_lines += 1,
            }

            batch_bytes += line.content.len();
            if batch_bytes >= BATCH_BYTES {
                let full = mem::take(&mut batch);
                taken.new_events += self.receive(full, &mut LogPosition::default())?;
                batch_bytes = 0;
            }
        }

        taken.new_events += self.receive(batch, &mut LogPosition::default())?;
        Ok(taken)
    }
}
