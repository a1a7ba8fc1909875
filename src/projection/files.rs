//! The views' files during one operation: which have been read back, and which are out of date.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::mem;
use std::path::PathBuf;

use super::growing::{Examined, displace};
use super::line_import::{LineImport, LineSource};
use super::marks::{self, FileVersion, Mark};
use super::replaced;
use super::view::{Change, Form, FoundFile, ReadBack, WholeFile, existing_file};
use super::views::{self, View};
use crate::disk::{self, FileFacts};
use crate::error::{ErrorKind, IoContext, Result};
use crate::event::Hash;
use crate::model::{Author, Draft};
use crate::operation::Operation;
use crate::query::documents::modified;
use crate::seam;
use crate::store::{Durable, Staging, Writer};
use crate::text::counted;

/// Other writers get the lock after this many imported lines.
const BATCH_LINES: usize = 5000;

/// Whether a job that works in batches has come to its end.
#[derive(PartialEq, Eq)]
#[must_use]
pub enum Progress {
    Done,
    /// A batch is staged. Commit it, and call again.
    More,
}

/// Why a view is to be rendered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    /// Something was read back from another view. That is no reason to create this one.
    OtherViewEdited,
    /// A record was imported from some file.
    Imported,
    /// The caller recorded something, or asked for the view.
    Changed,
}

/// A growing view whose lines are being read.
struct Reading {
    import: LineImport,
    path: PathBuf,
    metadata: FileFacts,
}

pub struct ViewFiles<'a> {
    pub(super) operation: &'a Operation<'a>,
    /// The key of a document that the operation is about to record itself.
    pub being_written: Option<Hash>,
    /// The session that is known to have edited the views.
    pub editor: Option<String>,
    /// How many imported lines are staged at a time.
    pub batch_lines: usize,

    /// The views that this operation has read back, or has begun to.
    pub(super) read_back: BTreeSet<View>,
    /// The growing view that is between two batches.
    reading: Option<Reading>,
    /// For a whole file, the hash of the content that holds nothing that the ledger lacks.
    pub(super) known: HashMap<PathBuf, Hash>,
    /// For a growing file, how much of it has been read.
    pub(super) examined: HashMap<PathBuf, Examined>,
    /// The views that someone else has written to, and that are left as they wrote them.
    pub(super) edited: BTreeSet<View>,

    staged_events: usize,
    /// What will hold once the staged events are committed.
    staged_views: BTreeMap<View, Reason>,
    staged_marks: Vec<(PathBuf, Mark)>,
    /// The last staged event that may belong before the end of a growing view. Once it is saved as
    /// the views' epoch, they are rebuilt and not appended to.
    staged_epoch: Option<Hash>,
    /// The views that committed events have affected.
    pub(super) outdated: BTreeMap<View, Reason>,
}

impl<'a> ViewFiles<'a> {
    pub fn new(operation: &'a Operation<'a>) -> Self {
        Self {
            operation,
            being_written: None,
            editor: None,
            batch_lines: seam::batch_size().unwrap_or(BATCH_LINES),
            read_back: BTreeSet::new(),
            reading: None,
            known: HashMap::new(),
            examined: HashMap::new(),
            edited: BTreeSet::new(),
            staged_events: 0,
            staged_views: BTreeMap::new(),
            staged_marks: Vec::new(),
            staged_epoch: None,
            outdated: BTreeMap::new(),
        }
    }

    pub fn has_staged_events(&self) -> bool {
        self.staged_events > 0
    }

    /// Stages the drafts as events, and gives their hashes.
    pub fn stage(&mut self, log: &mut impl Staging, drafts: Vec<Draft>) -> Result<Vec<Hash>> {
        self.stage_for(log, drafts, Reason::Changed)
    }

    /// Stages a record that was read from a file. The views that it affects must be read back
    /// afterwards.
    pub fn stage_imported(&mut self, log: &mut impl Staging, draft: Draft) -> Result<Option<Hash>> {
        let hashes = self.stage_for(log, vec![draft], Reason::Imported)?;
        Ok(hashes.last().copied())
    }

    /// Commits what is staged. The views that it affects are then out of date.
    pub fn commit(&mut self, writer: &mut Writer) -> Result<Vec<Durable>> {
        let store = self.operation.store;

        // This goes first, so that a crash cannot leave the events without it.
        if let Some(epoch) = self.staged_epoch.take() {
            let _ = store.layout().view_epoch().save(&epoch);
        }
        let durable = writer.commit()?;

        self.staged_events = 0;
        for (view, reason) in mem::take(&mut self.staged_views) {
            note_reason(&mut self.outdated, view, reason);
        }
        for (path, mark) in mem::take(&mut self.staged_marks) {
            marks::save(store, &path, &mark);
        }
        Ok(durable)
    }

    /// Has the view rendered although no event may have affected it, as when it was deleted.
    /// The caller has read it back.
    pub fn ask_for(&mut self, view: View) {
        note_reason(&mut self.outdated, view, Reason::Changed);
    }

    /// Keeps the views at these paths from being rendered, as the files that an import reads are.
    pub fn leave_alone(&mut self, paths: &[&str]) {
        let project = self.operation.project;
        self.outdated
            .retain(|view, _| !paths.contains(&view.path(project).as_str()));
    }

    /// The views that committed events have affected, and that are not rendered yet.
    pub fn outdated(&self) -> Vec<View> {
        self.outdated.keys().cloned().collect()
    }

    fn stage_for(
        &mut self,
        log: &mut impl Staging,
        drafts: Vec<Draft>,
        reason: Reason,
    ) -> Result<Vec<Hash>> {
        let mut affected = BTreeSet::new();
        let mut reorders = false;
        self.operation.query(log, |cx| {
            for draft in &drafts {
                let change = Change::new(draft);
                affected.extend(View::affected_by(cx, &change)?);
                reorders |= views::reorders_records(&change);
            }
            Ok(())
        })?;

        // An edit to a view was made before the caller's own event, so it is read back first. A
        // record from a file is older than the edit, so then the reading can wait. But a view with
        // no stamp is always read first, as only the ledger before the change can recognise it.
        for view in &affected {
            if let Form::Whole(file) = view.form()
                && (reason == Reason::Changed || !file.is_stamped())
            {
                self.read_back_whole(log, view, file)?;
            }
        }

        let mut events = Vec::with_capacity(drafts.len());
        for mut draft in drafts {
            if let (Author::Editor { session }, Some(editor)) = (&mut draft.author, &self.editor) {
                *session = Some(editor.clone());
            }
            events.push(self.operation.sign(draft)?);
        }
        let hashes = log.stage(events)?;

        self.staged_events += hashes.len();
        for view in affected {
            note_reason(&mut self.staged_views, view, reason);
        }
        if reorders {
            self.staged_epoch = hashes.last().copied();
        }
        Ok(hashes)
    }
}

/// Reading views back.
impl ViewFiles<'_> {
    /// Stages whatever people and other tools have put into the view's file, once an operation.
    pub fn read_back(&mut self, log: &mut impl Staging, view: &View) -> Result<Progress> {
        match view.form() {
            Form::Whole(file) => {
                self.read_back_whole(log, view, file)?;
                Ok(Progress::Done)
            }
            Form::Growing(_) => self.read_back_lines(log, view),
        }
    }

    /// After the lock was given up, other writers may have changed any file.
    pub fn forget_what_was_read(&mut self) {
        self.read_back.clear();
    }

    /// Whether text waits in an earlier file of the view, which only a writer can deal with.
    pub fn has_late_text(&self, view: &View) -> bool {
        let Some(path) = self.file_to_read(view) else {
            return false;
        };

        let store = self.operation.store;
        match view.form() {
            Form::Growing(_) => replaced::has_late_rows(store, &path),
            Form::Whole(_) => replaced::has_late_edits(store, &path),
        }
    }

    /// Saves what was written to an earlier file of the view after we replaced it.
    pub fn recover_late_text(&self, writer: &Writer, view: &View) {
        let Some(path) = self.file_to_read(view) else {
            return;
        };
        let name = view.path(self.operation.project);

        let store = writer.store();
        let recovered = match view.form() {
            Form::Growing(_) => replaced::recover_late_rows(store, &path).doing("read", &path),
            Form::Whole(_) => replaced::recover_late_edits(store, &path, |bytes| {
                displace(self.operation, writer, &name, bytes)
            }),
        };
        if let Err(error) = recovered {
            self.operation.warn(format!(
                "text that was added to {name} may be missing from it: {}",
                error.cause()
            ));
        }
    }

    fn file_to_read(&self, view: &View) -> Option<PathBuf> {
        if self.operation.is_in_the_past() {
            return None;
        }
        let project = self.operation.project;
        existing_file(project, &view.path(project))
    }

    fn read_back_whole(
        &mut self,
        log: &mut impl Staging,
        view: &View,
        file: &dyn WholeFile,
    ) -> Result<()> {
        if self.read_back.contains(view) {
            return Ok(());
        }
        self.read_back.insert(view.clone());

        // Taken first, so that an edit during the reading shows as another version.
        let mut version = None;
        if file.is_large()
            && let Some(path) = self.file_to_read(view)
        {
            version = FileFacts::at(&path).ok();
        }
        let Some(found) = self.read_unless_known(view) else {
            return Ok(());
        };

        let edits = match self.operation.query(log, |cx| file.read_back(cx, &found))? {
            ReadBack::Edited(edits) => edits,
            ReadBack::Unrecordable => return Ok(()),
            ReadBack::Known => {
                if let Some(version) = version
                    && self.operation.store.exists()
                {
                    marks::save_as_read(self.operation.store, &found.path, &version);
                }
                self.known.insert(found.path, found.content);
                return Ok(());
            }
        };

        self.edited.insert(view.clone());
        let hashes = match self.stage_for(log, edits.drafts, Reason::OtherViewEdited) {
            Ok(hashes) => hashes,
            Err(error) if error.kind() == ErrorKind::Refused => {
                let warning = format!("{}, so {} is not recorded", error.cause(), found.name);
                self.operation.warn(warning);
                return Ok(());
            }
            Err(error) => return Err(error),
        };

        if let (Some(note), Some(last)) = (edits.note, hashes.last()) {
            self.operation.note(note(*last));
        }
        if !edits.has_more {
            let mark = Mark::Known(found.content);
            self.staged_marks.push((found.path.clone(), mark));
            self.known.insert(found.path, found.content);
        }
        Ok(())
    }

    /// The view's file, unless there is none or its content is known already.
    fn read_unless_known(&self, view: &View) -> Option<FoundFile> {
        let path = self.file_to_read(view)?;
        let name = view.path(self.operation.project);

        let bytes = match disk::read_regular(&path) {
            Ok(bytes) => bytes,
            Err(error) => {
                self.operation
                    .warn(format!("cannot read {name} to look for edits: {error}"));
                return None;
            }
        };

        let content = Hash::of(&bytes);
        if self.known.get(&path) == Some(&content) {
            return None;
        }

        Some(FoundFile {
            name,
            path,
            bytes,
            content,
            being_written: self.being_written,
        })
    }

    fn read_back_lines(&mut self, log: &mut impl Staging, view: &View) -> Result<Progress> {
        let reading = match self.reading.take() {
            Some(reading) => Some(reading),
            None => self.start_reading(view),
        };
        let Some(mut reading) = reading else {
            return Ok(Progress::Done);
        };

        let progress = self.stage_lines_for(log, &mut reading.import, Reason::OtherViewEdited)?;
        if progress == Progress::More {
            self.reading = Some(reading);
            return Ok(Progress::More);
        }
        self.finish_reading(view, reading);
        Ok(Progress::Done)
    }

    /// `None` if the file has no line that we have not seen.
    fn start_reading(&mut self, view: &View) -> Option<Reading> {
        if !self.read_back.insert(view.clone()) {
            return None;
        }

        let path = self.file_to_read(view)?;
        let metadata = FileFacts::at(&path).ok()?;
        if marks::load_if_current(self.operation.store, &path, &metadata).is_some() {
            self.note_examined(path, &metadata, 0);
            return None;
        }

        let name = view.path(self.operation.project);
        match open_lines(view, name.clone(), path) {
            Ok(reading) => Some(reading),
            Err(error) => {
                self.operation
                    .warn(format!("{}, so {name} is not recorded", error.cause()));
                None
            }
        }
    }

    fn finish_reading(&mut self, view: &View, reading: Reading) {
        let name = &reading.import.source.name;
        let tally = &reading.import.tally;
        if tally.new > 0 {
            let lines = counted(tally.new, "line");
            self.operation.note(format!(
                "recorded {lines} that {name} had and the ledger lacked"
            ));
            self.edited.insert(view.clone());
        }
        if let Some(first) = tally.problems.first() {
            let lines = counted(tally.problems.len(), "line");
            self.operation
                .warn(format!("{lines} of {name} cannot be recorded; {first}"));
        }

        // With nothing staged there may be no commit to save the mark, so it is saved now.
        // Otherwise every later reader would read the file again.
        if !self.has_staged_events() && self.operation.store.exists() {
            marks::save_as_read(self.operation.store, &reading.path, &reading.metadata);
        }

        let file = FileVersion::of(&reading.metadata);
        self.staged_marks
            .push((reading.path.clone(), Mark::Imported { file }));
        self.note_examined(
            reading.path,
            &reading.metadata,
            reading.import.unfinished_bytes,
        );
    }

    fn note_examined(&mut self, path: PathBuf, file: &FileFacts, unfinished_bytes: u64) {
        let examined = Examined {
            identity: file.identity,
            length: file.len(),
            complete_length: file.len().saturating_sub(unfinished_bytes),
        };
        self.examined.insert(path, examined);
    }

    /// Stages the next batch of the lines that the ledger lacks.
    pub fn stage_lines(
        &mut self,
        log: &mut impl Staging,
        import: &mut LineImport,
    ) -> Result<Progress> {
        self.stage_lines_for(log, import, Reason::Imported)
    }

    fn stage_lines_for(
        &mut self,
        log: &mut impl Staging,
        import: &mut LineImport,
        reason: Reason,
    ) -> Result<Progress> {
        while let Some(draft) = import.next_new(self.operation, log)? {
            match self.stage_for(log, vec![draft], reason) {
                Ok(_) => import.tally.new += 1,
                // A rule or a limit is about this line. Anything else is about the store.
                Err(error) if error.kind() == ErrorKind::Refused => {
                    import.reject(&error);
                    continue;
                }
                Err(error) => return Err(error),
            }

            if import.tally.new.is_multiple_of(self.batch_lines) {
                return Ok(Progress::More);
            }
        }
        Ok(Progress::Done)
    }
}

fn open_lines(view: &View, name: String, path: PathBuf) -> Result<Reading> {
    let file = disk::open_regular(&path).doing("read", &path)?;
    let metadata = FileFacts::of(&file).doing("read", &path)?;

    let source = LineSource {
        name,
        bytes: metadata.len(),
        undated: modified(&path),
        shape: view.clone(),
        is_the_view: true,
        feature: None,
    };
    // What is appended from now on is left for the next reading, so that we know what we have seen.
    let import = LineImport::new(source, file.take(metadata.len()))?;
    Ok(Reading {
        import,
        path,
        metadata,
    })
}

/// Notes a reason to render the view, unless there is a stronger one.
fn note_reason(views: &mut BTreeMap<View, Reason>, view: View, reason: Reason) {
    let known = views.entry(view).or_insert(reason);
    *known = reason.max(*known);
}
