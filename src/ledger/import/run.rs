//! Importing files one after another, for real or as a rehearsal.

use super::documents::Reading;
use super::input::{Content, FoundDocument, Input};
use super::request::{Import, ImportKind, ImportedFile};
use super::tickets::decide_tickets;
use super::tracker_files::{BACKLOG_MD_FOLDERS, backlog_md_folder, file_in_trackers_folder};
use crate::error::{Error, ErrorKind, Result};
use crate::event::Hash;
use crate::ledger::transaction::Transaction;
use crate::ledger::{Inputs, Ledger};
use crate::limits;
use crate::model::Draft;
use crate::model::handoff::Handoff;
use crate::operation::{Context, Operation};
use crate::project::notes::files_below;
use crate::projection::{LineImport, Progress, View, ViewFiles};
use crate::query::handoff::load_handoff;
use crate::query::notes::is_imported;
use crate::store::Rehearsal;

const EXTENSIONS: [&str; 6] = ["md", "txt", "json", "jsonl", "yaml", "yml"];

/// How much of a file a rehearsal goes through.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Whole,
    UpToTheFirstNewRecord,
}

impl Ledger {
    /// Records what the files hold that the ledger lacks, at its own times. The files are left as
    /// they are. What is wrong with one is in its report, and keeps no other from being read.
    pub fn import(&self, import: &Import) -> Result<Vec<ImportedFile>> {
        self.refuse_the_past()?;
        let feature = import.feature.as_deref();
        if let Some(feature) = feature {
            limits::check_name("feature", feature)?;
        }
        let inputs = self.inputs_of(import);

        if import.dry_run {
            return self.rehearse(self.reader()?, |operation, log| {
                let rehearse = |input| rehearse_file(operation, log, input, feature, Extent::Whole);
                inputs.iter().map(rehearse).collect()
            });
        }

        self.join_shared_folder();
        let names: Vec<_> = inputs.iter().map(|input| input.name.as_str()).collect();
        let record =
            |input| self.operate(|operation| record_file(operation, input, feature, &names));
        inputs.iter().map(record).collect()
    }

    /// The files that [`import`](Self::import) takes when it is given none, and that hold something
    /// which the ledger lacks.
    pub fn importable_files(&self) -> Result<Vec<String>> {
        let inputs = self.inputs_of(&Import::new());

        self.rehearse(self.reader()?, |operation, log| {
            let before = operation.messages.bookmark();
            let mut names = Vec::new();
            for input in &inputs {
                let extent = Extent::UpToTheFirstNewRecord;
                if rehearse_file(operation, log, input, None, extent)?.imported > 0 {
                    names.push(input.name.clone());
                }
            }

            operation.messages.take_back_since(before);
            Ok(names)
        })
    }

    /// Other files whose names suggest a note. They are imported only if they are named.
    pub fn likely_notes(&self) -> Result<Vec<String>> {
        let paths = self.project.likely_notes();

        self.inspect(|cx| {
            let names = paths.iter().map(|path| self.source_name(path));
            Ok(names.filter(|name| !is_imported(cx, name)).collect())
        })
    }

    fn inputs_of(&self, import: &Import) -> Vec<Input> {
        let mut paths = Vec::new();
        for path in &import.paths {
            let path = self.project.cwd.join(path);
            if !path.is_dir() {
                paths.push(path);
            } else if let Some(tickets) = file_in_trackers_folder(&path) {
                paths.push(tickets);
            } else if let Some(tickets) = backlog_md_folder(&path) {
                paths.push(tickets);
            } else {
                paths.extend(files_below(&path, &EXTENSIONS));
            }
        }
        if import.paths.is_empty() && import.given.is_empty() {
            paths = self.project.usual_notes();
            for folder in BACKLOG_MD_FOLDERS {
                paths.extend(backlog_md_folder(&self.project.root.join(folder)));
            }
        }

        let files = paths.into_iter().map(|path| Input {
            name: self.source_name(&path),
            path,
            content: None,
        });
        let given = import.given.iter().map(|(name, content)| Input {
            name: name.clone(),
            path: name.into(),
            content: Some(content.clone()),
        });
        files.chain(given).collect()
    }
}

/// Records one file. `sources` are the names of all that are being imported, which stay as they are.
fn record_file(
    operation: &Operation,
    input: &Input,
    feature: Option<&str>,
    sources: &[&str],
) -> Result<ImportedFile> {
    // A file that adds nothing leaves no store behind.
    if !operation.store.exists() {
        let before = operation.messages.bookmark();
        let mut log = operation.store.read()?.rehearse();
        let report = rehearse_file(
            operation,
            &mut log,
            input,
            feature,
            Extent::UpToTheFirstNewRecord,
        )?;
        if report.imported == 0 {
            return Ok(report);
        }
        operation.messages.take_back_since(before);
    }

    let mut report = ImportedFile::of(input);
    let mut transaction = match input.read(operation, feature) {
        Err(error) => return Ok(report.with_problem(&error)),
        Ok(Content::Lines(mut lines)) => {
            let transaction = Transaction::begin(operation, operation.store, &Inputs::none())?;
            let transaction = transaction.import_lines(&mut lines)?;
            report.add_lines(*lines);
            transaction
        }
        Ok(Content::Tickets(found)) => {
            let inputs = Inputs::for_tickets();
            let mut transaction = Transaction::begin(operation, operation.store, &inputs)?;
            let (decided, drafts) =
                transaction.query(|cx| Ok(decide_tickets(cx, report.clone(), &found)))?;
            transaction.append(drafts)?;
            report = decided;
            transaction
        }
        Ok(Content::Document(found)) => {
            let inputs = Inputs::none().except(Some(found.key));
            let mut transaction = Transaction::begin(operation, operation.store, &inputs)?;
            report = record_document(&mut transaction, report, &found, feature)?;
            transaction
        }
    };

    // A source may be a view too. Taking in edits can make it out of date again, so it is left out
    // a second time before the views are rendered.
    transaction.leave_alone(sources);
    transaction = transaction.import_edits_of_outdated_views()?;
    transaction.leave_alone(sources);
    transaction.render_outdated();
    transaction.end();
    Ok(report)
}

fn record_document(
    transaction: &mut Transaction,
    report: ImportedFile,
    found: &FoundDocument,
    feature: Option<&str>,
) -> Result<ImportedFile> {
    let (mut report, draft) =
        transaction.query(|cx| Ok(decide(cx, report.clone(), found, feature)))?;
    let Some(draft) = draft else {
        return Ok(report);
    };

    match transaction.import_record(draft) {
        Ok(hash) => report.hash = hash,
        Err(error) => return report.with_refusal(error),
    }
    transaction.query(|cx| report.clone().with_event(cx, report.hash))
}

/// Stages what the file would add, and reports on that.
fn rehearse_file(
    operation: &Operation,
    log: &mut Rehearsal,
    input: &Input,
    feature: Option<&str>,
    extent: Extent,
) -> Result<ImportedFile> {
    let mut report = ImportedFile::of(input);
    let mut files = ViewFiles::new(operation);
    if extent == Extent::UpToTheFirstNewRecord {
        files.batch_lines = 1;
    }

    let found = match input.read(operation, feature) {
        Err(error) => return Ok(report.with_problem(&error)),
        Ok(Content::Document(found)) => found,
        Ok(Content::Tickets(found)) => {
            let (report, drafts) =
                operation.query(log, |cx| Ok(decide_tickets(cx, report.clone(), &found)))?;
            // A later file may hold the same tickets.
            files.stage(log, drafts)?;
            return Ok(report);
        }
        Ok(Content::Lines(mut lines)) => {
            while files.stage_lines(log, &mut lines)? == Progress::More {
                if extent == Extent::UpToTheFirstNewRecord {
                    break;
                }
            }
            report.add_lines(*lines);
            return Ok(report);
        }
    };

    let (report, draft) =
        operation.query(log, |cx| Ok(decide(cx, report.clone(), &found, feature)))?;
    let Some(draft) = draft else {
        return Ok(report);
    };
    match files.stage_imported(log, draft) {
        Ok(hash) => operation.query(log, |cx| report.clone().with_event(cx, hash)),
        Err(error) => report.with_refusal(error),
    }
}

/// The report on a document so far, and its event if it adds one.
fn decide(
    cx: &Context,
    mut report: ImportedFile,
    found: &FoundDocument,
    feature: Option<&str>,
) -> (ImportedFile, Option<Draft>) {
    let reading = match Reading::of(cx, found, feature) {
        Ok(reading) => reading,
        Err(error) => return (report.with_problem(&error), None),
    };
    report.kind = Some(reading.kind());

    match reading.decide(cx, found, feature) {
        Ok(draft) => {
            report.known = usize::from(draft.is_none());
            (report, draft)
        }
        Err(error) => (report.with_problem(&error), None),
    }
}

impl ImportedFile {
    fn of(input: &Input) -> Self {
        Self {
            path: input.name.clone(),
            ..Self::default()
        }
    }

    fn with_problem(mut self, error: &Error) -> Self {
        self.problems.push(error.to_string());
        self
    }

    /// A rule or a limit is about this file. Any other error is about the store, and ends the import.
    fn with_refusal(self, error: Error) -> Result<Self> {
        if error.kind() != ErrorKind::Refused {
            return Err(error);
        }
        Ok(self.with_problem(&error))
    }

    fn add_lines(&mut self, lines: LineImport) {
        self.kind = Some(match lines.source.shape {
            View::ProgressTable(_) => ImportKind::ProgressTable,
            _ => ImportKind::HandoffLog,
        });
        self.imported = lines.tally.new;
        self.known = lines.tally.known;
        self.problems = lines.tally.problems;
    }

    /// Adds what the document's event says, as it was recorded.
    fn with_event(mut self, cx: &Context, hash: Option<Hash>) -> Result<Self> {
        let Some(entry) = hash.and_then(|hash| cx.snapshot.entry(hash)) else {
            return Ok(self);
        };

        self.imported = 1;
        self.feature = Some(entry.feature.to_string());
        if self.kind == Some(ImportKind::Handoff) {
            let recorded = load_handoff(cx.snapshot, entry.order.hash)?;
            self.handoff = Some(Handoff::as_written(&recorded));
        }
        Ok(self)
    }
}
