//! Taking in other tools' files, and notes written by hand.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Ledger;
use super::documents::text_key;
use super::views::{Found, Tally, View, modified, role_of_file};
use super::work::{Work, load_handoff};
use crate::document::{self, stamp};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::event::{Hash, Timestamp};
use crate::limits;
use crate::model::handoff::Handoff;
use crate::model::{Draft, Origin, Source, index, journal, role};
use crate::project::notes::files_below;
use crate::text::decode::{decode, read_document};
use crate::view::table;

/// What to import.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Import {
    paths: Vec<PathBuf>,
    given: Vec<(String, Vec<u8>)>,
    feature: Option<String>,
    dry_run: bool,
}

impl Import {
    /// Whatever is found under the usual names, unless a path or a text is added.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or a folder of files.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Adds a file's content, with a name for messages.
    pub fn content(mut self, name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.given.push((name.into(), bytes.into()));
        self
    }

    /// Puts handoffs and role contexts in this feature, whatever they say.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self {
            feature: Some(feature.into()),
            ..self
        }
    }

    /// Reads everything, and records nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What a file was read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ImportKind {
    /// One handoff, in Markdown, plain text or JSON.
    Handoff,
    /// A handoff on each line.
    HandoffLog,
    /// A progress table.
    ProgressTable,
    /// A context index.
    ContextIndex,
    /// A journal.
    Journal,
    /// A role's context.
    RoleContext,
}

/// What became of one file.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ImportedFile {
    /// The file.
    pub path: String,
    /// What it was read as; none if it could not be read.
    pub kind: Option<ImportKind>,
    /// How many of its records were new.
    pub imported: usize,
    /// How many the ledger had already.
    pub known: usize,
    /// What could not be read, and why.
    pub problems: Vec<String>,
    /// For a file of one record, its feature.
    pub feature: Option<String>,
    /// For a file of one new record, its event; none in a dry run.
    pub hash: Option<Hash>,
    /// For one new handoff, how it was read.
    pub handoff: Option<Handoff>,
}

/// A file on disk, or content in its place.
struct Input<'a> {
    name: String,
    path: PathBuf,
    content: Option<&'a [u8]>,
}

impl<'a> Input<'a> {
    fn open(&self) -> Result<Box<dyn BufRead + 'a>> {
        Ok(match self.content {
            Some(content) => Box::new(content),
            None => Box::new(BufReader::with_capacity(
                1 << 16,
                File::open(&self.path).doing("read", &self.path)?,
            )),
        })
    }

    /// The view whose shape the file has, if it is one that is read a line at a time.
    fn growing_shape(&self) -> Result<Option<View>> {
        let mut start = Vec::new();
        self.open()?
            .take(1 << 16)
            .read_to_end(&mut start)
            .doing("read", &self.path)?;
        let start = decode("", &start)
            .unwrap_or_else(|_| String::from_utf8_lossy(&start).replace('\u{feff}', ""));
        let lines: Vec<_> = start
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        let is_object = |line: &&str| line.starts_with("{\"") && line.ends_with('}');
        let is_preamble = |line: &&&str| line.starts_with(['#', '>']) || line.starts_with("<!--");
        Ok(match lines.iter().find(|line| !is_preamble(line)) {
            None => None,
            Some(first) if start.contains('\0') || first.starts_with('[') => None,
            Some(first) if table::is_header(first) => Some(View::Table),
            Some(_) => ([".jsonl", ".ndjson"]
                .iter()
                .any(|end| self.name.ends_with(end))
                || (lines.len() > 1 && lines.iter().take(2).all(is_object)))
            .then_some(View::Jsonl(None)),
        })
    }
}

impl Ledger {
    /// Records what the files hold that the ledger lacks, at its own times. The files are left as they
    /// are. What is wrong with one is in its report, and keeps no other from being read.
    pub fn import(&self, import: &Import) -> Result<Vec<ImportedFile>> {
        self.refuse_the_past()?;
        import
            .feature
            .iter()
            .try_for_each(|feature| limits::check_name("feature", feature))?;
        let named = import.paths.iter().map(|path| self.project.cwd.join(path));
        let mut paths: Vec<_> = named
            .flat_map(|path| {
                if path.is_dir() {
                    files_below(&path, &["md", "txt", "json", "jsonl"])
                } else {
                    vec![path]
                }
            })
            .collect();
        if import.paths.is_empty() && import.given.is_empty() {
            paths = self.project.usual_notes();
        }
        let files = paths.into_iter().map(|path| Input {
            name: self.source_name(&path),
            path,
            content: None,
        });
        let given = import.given.iter().map(|(name, bytes)| Input {
            name: name.clone(),
            path: name.into(),
            content: Some(bytes),
        });
        let inputs: Vec<_> = files.chain(given).collect();
        let take = |work: &mut Work, input: &Input| {
            let mut report = ImportedFile {
                path: input.name.clone(),
                ..ImportedFile::default()
            };
            match work.import_file(input, import.feature.as_deref(), &mut report) {
                Err(error) if work.events_recorded > 0 && error.kind() == ErrorKind::Io => {
                    return Err(error);
                }
                outcome => report
                    .problems
                    .extend(outcome.err().map(|error| error.to_string())),
            }
            work.commit()?;
            let sources: Vec<_> = work
                .changed
                .iter()
                .filter(|view| inputs.iter().any(|input| input.name == work.name_of(view)))
                .cloned()
                .collect();
            sources
                .iter()
                .for_each(|view| _ = work.changed.remove(view));
            work.render_changed();
            Ok(ImportedFile {
                hash: report.hash.filter(|_| !import.dry_run),
                ..report
            })
        };
        if import.dry_run {
            let mut work = self.reading()?;
            return inputs
                .iter()
                .map(|input| take(&mut work, input).inspect(|_| work.events_recorded = 0))
                .collect();
        }
        inputs
            .iter()
            .map(|input| self.transact(|work| take(work, input)))
            .collect()
    }
}

impl Work<'_> {
    fn import_file(
        &mut self,
        input: &Input,
        feature: Option<&str>,
        report: &mut ImportedFile,
    ) -> Result<()> {
        let undated = modified(&input.path);
        if let Some(shape) = input.growing_shape()? {
            report.kind = Some(if shape == View::Table {
                ImportKind::ProgressTable
            } else {
                ImportKind::HandoffLog
            });
            let total = input.content.map_or_else(
                || input.path.metadata().map_or(0, |file| file.len()),
                |content| content.len() as u64,
            );
            let is_view = input.name == self.name_of(&shape);
            let tally = self.import_lines(
                input.open()?,
                &super::views::LineSource {
                    name: &input.name,
                    total,
                    undated,
                    shape: &shape,
                    is_view,
                    feature,
                },
            )?;
            Tally {
                new: report.imported,
                known: report.known,
                problems: report.problems,
            } = tally;
            return match shape {
                _ if report.imported == 0 => Ok(()),
                View::Table => self.will_change(View::Table),
                _ => self.imported_handoffs_changed(),
            };
        }
        let text = read_document(&input.name, input.open()?)?;
        if input.name.ends_with("backlog/features.json") {
            return Err(Error::refused(
                "this is a backlog",
                "run `handoff workflow init`, which takes it in",
            ));
        }
        let text = self.masked(&input.name, text);
        let is_known = self.is_recorded(text_key(&text))? || self.is_view_of_known_event(&text)?;
        let found = Found {
            name: input.name.clone(),
            path: input.path.clone(),
            content: Hash::default(),
            text,
        };
        let context = self.context_view(&found, feature)?;
        let kind = match &context {
            Some(_) => ImportKind::RoleContext,
            None if document::is_index(&document::tidied(&found.text)) => ImportKind::ContextIndex,
            None if document::is_journal(&document::tidied(&found.text)) => ImportKind::Journal,
            None => ImportKind::Handoff,
        };
        report.kind = Some(kind);
        report.hash = match (kind, context) {
            _ if is_known => None,
            (_, Some(view)) => self.record_context(&view, &found, true)?,
            (ImportKind::ContextIndex, _) => self.import_index(found, undated)?,
            (ImportKind::Journal, _) => self.import_journal(found, undated)?,
            _ => self.import_handoff(found, undated, feature)?,
        };
        (report.imported, report.known) = if report.hash.is_some() {
            (1, 0)
        } else {
            (0, 1)
        };
        let Some(hash) = report.hash else {
            return Ok(());
        };
        (report.feature, report.handoff) = self.ask(|snapshot| {
            let handoff = (kind == ImportKind::Handoff)
                .then(|| load_handoff(snapshot, hash))
                .transpose()?;
            Ok((
                snapshot.entry(hash).map(|entry| entry.feature.to_string()),
                handoff.as_ref().map(Handoff::as_written),
            ))
        })?;
        Ok(())
    }

    fn is_view_of_known_event(&self, text: &str) -> Result<bool> {
        self.ask(|snapshot| {
            Ok(stamp::read(text)
                .is_some_and(|stamp| stamp.unedited && snapshot.entry(stamp.event).is_some()))
        })
    }

    fn imported_handoffs_changed(&mut self) -> Result<()> {
        let views = [
            Some(View::PlanProgress(None)),
            self.keeps_jsonl().then_some(View::Jsonl(None)),
        ];
        views
            .into_iter()
            .flatten()
            .try_for_each(|view| self.will_change(view))
    }

    fn import_handoff(
        &mut self,
        found: Found,
        undated: Timestamp,
        feature: Option<&str>,
    ) -> Result<Option<Hash>> {
        let is_edited_view = stamp::read(&found.text).is_some_and(|stamp| !stamp.unedited);
        let mut document = self.ledger.document(found.name, found.text)?;
        std::mem::take(&mut document.warnings)
            .into_iter()
            .for_each(|warning| self.warn(warning));
        // An edited view still shows the time of the handoff that it was rendered from.
        document.time = document.time.filter(|_| !is_edited_view);
        document.handoff.feature = feature.map(str::to_owned);
        let Some(decided) = self.decide_import(document, undated)? else {
            return Ok(None);
        };
        let time = decided.body.imported.as_ref().map(|origin| origin.time);
        let current =
            self.ask(|snapshot| super::work::current_handoff(snapshot, &decided.feature))?;
        if current.is_some_and(|current| current.is_twin_of(&decided.body, time)) {
            return Ok(None);
        }
        let hash = self.record_import(&decided)?;
        self.imported_handoffs_changed()
            .and_then(|()| self.journals_changed(&decided.feature))
            .map(|()| Some(hash))
    }

    fn import_index(&mut self, found: Found, undated: Timestamp) -> Result<Option<Hash>> {
        let (feature, time, mut body) =
            document::read_index(&document::tidied(&found.text), undated)
                .map_err(|error| error.within(&found.name))?;
        limits::check_name("feature", &feature)?;
        body.file = self.ask(|snapshot| Ok(index::file_for(&snapshot.state, &feature)))?;
        let view = View::Index {
            feature: feature.clone(),
            file: body.file.clone(),
        };
        (body.imported, body.source) = origin_of(&found, time);
        self.import_output_only(view, &found, Draft::new(Some(&feature), &body))
    }

    fn import_journal(&mut self, found: Found, undated: Timestamp) -> Result<Option<Hash>> {
        let (feature, created, mut body) = document::read_journal(&document::tidied(&found.text));
        limits::check_name("feature", &feature)
            .and_then(|()| limits::check_not_blank("session id", &body.id))?;
        body.folder = self.ask(|snapshot| Ok(journal::folder_for(&snapshot.state, &body.id)))?;
        let view = View::Journal {
            id: body.id.clone(),
            folder: body.folder.clone(),
        };
        (body.imported, body.source) = origin_of(&found, created.unwrap_or(undated));
        if !body.decisions.is_empty() {
            self.standing_items_changed(&feature)?;
        }
        self.import_output_only(view, &found, Draft::new(Some(&feature), &body))
    }

    /// Records the draft, unless the file is only our own view.
    fn import_output_only(
        &mut self,
        view: View,
        found: &Found,
        draft: Draft,
    ) -> Result<Option<Hash>> {
        self.will_change(view.clone())?;
        let is_ours = found
            .path
            .canonicalize()
            .is_ok_and(|path| self.vouched.contains_key(&path));
        if is_ours
            || self
                .text_of(&view)?
                .is_some_and(|text| text.trim() == found.text.trim())
        {
            return Ok(None);
        }
        self.record(draft).map(|event| Some(event.hash()))
    }

    /// The view that the file stands for, if it is a role's context.
    fn context_view(&mut self, found: &Found, feature: Option<&str>) -> Result<Option<View>> {
        let Some((name, scope)) = found
            .path
            .file_name()
            .and_then(|name| role_of_file(name.to_str()?))
        else {
            return Ok(None);
        };
        let task = found
            .path
            .parent()
            .filter(|dir| dir.ends_with(".context"))
            .and_then(Path::parent);
        if task.is_none() && !found.text.to_lowercase().contains("completed steps") {
            return Ok(None);
        }
        let project = &self.ledger.project;
        let known = self.ask(|snapshot| {
            Ok(role::all(&snapshot.state, None)
                .into_iter()
                .find(|mark| mark.path() == found.name))
        })?;
        let folder =
            task.and_then(|task| Some(task.canonicalize().ok()?.file_name()?.to_str()?.to_owned()));
        let no_feature = || {
            Error::usage(
                format!("{} is a role's context, but in no task folder", found.name),
                "give --feature",
            )
        };
        let feature = feature
            .map(str::to_owned)
            .or(folder)
            .ok_or_else(no_feature)?;
        let role = role::Role {
            name: name.to_owned(),
            scope: scope.map(str::to_owned),
            feature: None,
            task_dir: None,
        };
        let view = self.ask(|snapshot| {
            let inside = task.and_then(|task| project.relative(&project.root, task.to_str()?));
            let task_dir = inside.unwrap_or_else(|| role::task_dir(&snapshot.state, &feature));
            let file = role::file_for(&snapshot.state, &feature, &role, &task_dir);
            Ok(known.clone().map_or(
                View::Role {
                    feature: feature.clone(),
                    role: role.name.clone(),
                    scope: role.scope.clone(),
                    task_dir,
                    file,
                },
                View::of_role,
            ))
        })?;
        if self.name_of(&view) != found.name {
            self.will_change(view.clone())?;
        }
        Ok(Some(view))
    }
}

fn origin_of(found: &Found, time: Timestamp) -> (Option<Origin>, Option<Source>) {
    (
        Some(Origin {
            key: text_key(&found.text),
            time,
            ..Origin::default()
        }),
        Some(Source {
            path: found.name.clone(),
            text: found.text.clone(),
        }),
    )
}
