//! Puts views on disk. Whatever is found in their place and is not in the ledger is set aside first.

use std::fs::{self, File};
use std::io::Write;
use std::mem;
use std::path::Path;

use serde::Serialize;

use super::files::{Reason, ViewFiles};
use super::growing::{Growing, Outcome, displace, render_after};
use super::marks::{self, Mark};
use super::replaced;
use super::stamped::redacted_original;
use super::view::{Form, WholeFile, existing_file};
use super::views::View;
use crate::disk::{self, Replacement};
use crate::error::{IoContext, Result};
use crate::event::Hash;
use crate::operation::{Context, Operation};
use crate::project::file_hash::hash_file;
use crate::seam;
use crate::store::{Staging, Writer};

/// How a view's file compares with the ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ViewState {
    /// It was right already, and was not touched.
    Unchanged,
    /// It has just been written.
    Written,
    /// It differs from what the ledger gives.
    Stale,
    /// It is not there.
    Missing,
    /// It could not be written; a warning says why.
    Failed,
}

impl ViewState {
    /// The state's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Written => "written",
            Self::Stale => "stale",
            Self::Missing => "missing",
            Self::Failed => "failed",
        }
    }
}

/// One view, after a render or a check.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RenderedView {
    /// Its path in the project.
    pub path: String,
    /// How it stands.
    pub state: ViewState,
}

/// How a growing view is brought up to date.
#[derive(Clone, Copy)]
enum Growth {
    AppendIfOurs,
    Rebuild,
}

impl ViewFiles<'_> {
    /// Renders the views that are out of date. The events are safe by now, so a view that cannot be
    /// written is only a warning.
    pub fn render_outdated(&mut self, writer: &mut Writer) -> Vec<RenderedView> {
        self.render(writer, Growth::AppendIfOurs)
    }

    /// As [`render_outdated`](Self::render_outdated), trusting no mark of a growing view.
    pub fn rebuild_outdated(&mut self, writer: &mut Writer) -> Vec<RenderedView> {
        self.render(writer, Growth::Rebuild)
    }

    fn render(&mut self, writer: &mut Writer, growth: Growth) -> Vec<RenderedView> {
        let mut rendered = Vec::new();
        if !self.outdated.is_empty() {
            seam::pause("before rendering");
        }

        for (view, reason) in mem::take(&mut self.outdated) {
            let path = view.path(self.operation.project);
            if reason == Reason::OtherViewEdited && !self.follows_other_views(&view, &path) {
                continue;
            }

            let state = match self.write(writer, &view, &path, growth) {
                Ok(None) => continue,
                Ok(Some(Outcome::Written)) => ViewState::Written,
                Ok(Some(Outcome::Unchanged)) => ViewState::Unchanged,
                Err(error) => {
                    self.operation.warn(format!(
                        "{path} is not up to date: {}; once that is fixed, run `handoff render`",
                        error.cause()
                    ));
                    ViewState::Failed
                }
            };
            rendered.push(RenderedView { path, state });
        }
        rendered
    }

    /// Whether the view is rendered after another view's edit was recorded. That creates no file,
    /// and does not rewrite one that someone is editing.
    fn follows_other_views(&self, view: &View, path: &str) -> bool {
        self.read_back.contains(view)
            && !self.edited.contains(view)
            && existing_file(self.operation.project, path).is_some()
    }

    /// `None` if the view has nothing to show, or is not wanted in this project.
    fn write(
        &mut self,
        writer: &mut Writer,
        view: &View,
        name: &str,
        growth: Growth,
    ) -> Result<Option<Outcome>> {
        let operation = self.operation;
        if !operation.query(writer, |cx| Ok(view.is_wanted(cx)))? {
            return Ok(None);
        }
        let path = operation.project.view_path(name)?;

        let view = match view.form() {
            Form::Whole(file) => return self.write_whole(writer, file, name, &path),
            Form::Growing(view) => view,
        };
        let growing = Growing {
            operation,
            view,
            name,
            path: &path,
            examined: self.examined.get(&path),
        };
        match growth {
            Growth::AppendIfOurs => growing.update(writer).map(Some),
            Growth::Rebuild => growing.rebuild(writer).map(Some),
        }
    }

    fn write_whole(
        &mut self,
        writer: &mut Writer,
        view: &dyn WholeFile,
        name: &str,
        path: &Path,
    ) -> Result<Option<Outcome>> {
        let Some(text) = self.operation.query(writer, |cx| view.render(cx))? else {
            self.remove_if_withdrawn(writer, view, path)?;
            return Ok(None);
        };

        // The file is read again, as an editor takes no lock.
        let found = read_or_empty(path)?;
        if found == text.as_bytes() {
            return Ok(Some(Outcome::Unchanged));
        }
        if !found.is_empty() && self.known.get(path) != Some(&Hash::of(&found)) {
            displace(self.operation, writer, name, &found)?;
        }

        let mut new = Replacement::begin(path).doing("write", path)?;
        new.file.write_all(text.as_bytes()).doing("write", path)?;

        let is_linked = view.is_stamped() && self.keep_link(writer, path, &found)?;
        seam::pause("before replacing a whole view");
        new.finish().doing("write", path)?;
        if is_linked {
            replaced::recover_late_edits(self.operation.store, path, |bytes| {
                displace(self.operation, writer, name, bytes)
            })?;
        }

        let content = Hash::of(&text);
        self.known.insert(path.to_owned(), content);
        if !view.is_stamped() {
            marks::save(self.operation.store, path, &Mark::Known(content));
        }
        if view.is_large()
            && let Ok(file) = disk::FileFacts::at(path)
        {
            marks::save_as_read(self.operation.store, path, &file);
        }
        Ok(Some(Outcome::Written))
    }

    /// Keeps hold of the file that is about to be replaced, which someone may have open. A link to
    /// one with a secret or redacted text would keep that on disk after the view itself is clean.
    fn keep_link(&self, writer: &mut Writer, path: &Path, found: &[u8]) -> Result<bool> {
        let operation = self.operation;
        let text = String::from_utf8_lossy(found);

        let redacted = operation.query(writer, |cx| Ok(redacted_original(cx, &text)))?;
        if redacted.is_some() || operation.secrets.mask(&text) != text {
            return Ok(false);
        }
        Ok(replaced::keep_whole(operation.store, path, found).is_ok())
    }

    fn remove_if_withdrawn(
        &self,
        writer: &mut Writer,
        view: &dyn WholeFile,
        path: &Path,
    ) -> Result<()> {
        let found = read_or_empty(path)?;
        let text = String::from_utf8_lossy(&found);

        let is_withdrawn = |cx: &Context| Ok(view.is_withdrawn(cx, &text));
        if self.operation.query(writer, is_withdrawn)? {
            disk::remove_if_present(path).doing("remove", path)?;
        }
        Ok(())
    }
}

/// The file's content, which is empty if there is no file.
fn read_or_empty(path: &Path) -> Result<Vec<u8>> {
    let found = disk::unless_missing(disk::read_regular(path)).doing("read", path)?;
    Ok(found.unwrap_or_default())
}

/// Passes the view's whole text to `sink`, in parts. A view with nothing to show passes none.
fn stream(
    operation: &Operation,
    log: &mut impl Staging,
    view: &View,
    mut sink: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    match view.form() {
        Form::Growing(file) => {
            render_after(operation, log, file, None, sink)?;
        }
        Form::Whole(file) => {
            if let Some(text) = operation.query(log, |cx| file.render(cx))? {
                sink(&text)?;
            }
        }
    }
    Ok(())
}

/// Compares every view with the ledger, apart from line ends, and changes nothing.
pub fn check_all(operation: &Operation, log: &mut impl Staging) -> Result<Vec<RenderedView>> {
    let mut checked = Vec::new();

    for view in operation.query(log, View::all)? {
        let mut expected: Option<blake3::Hasher> = None;
        stream(operation, log, &view, |text| {
            let text = text.replace("\r\n", "\n");
            expected.get_or_insert_default().update(text.as_bytes());
            Ok(())
        })?;
        let Some(expected) = expected else {
            continue;
        };

        let path = view.path(operation.project);
        let state = match existing_file(operation.project, &path) {
            Some(file) if has_content(&file, expected.finalize()) => ViewState::Unchanged,
            Some(_) => ViewState::Stale,
            None => ViewState::Missing,
        };
        checked.push(RenderedView { path, state });
    }
    Ok(checked)
}

/// Whether the file has this content, as it is or once its line ends are line feeds.
fn has_content(path: &Path, expected: blake3::Hash) -> bool {
    let mut as_it_is = blake3::Hasher::new();
    if let Ok(file) = disk::open_regular(path)
        && as_it_is.update_reader(file).is_ok()
        && as_it_is.finalize() == expected
    {
        return true;
    }

    hash_file(path).is_some_and(|(hash, _)| hash.0 == *expected.as_bytes())
}

/// Renders every view into `dir`, in place of the project.
pub fn render_all_into(
    operation: &Operation,
    log: &mut impl Staging,
    dir: &Path,
) -> Result<Vec<RenderedView>> {
    let project = operation.project;
    let mut rendered = Vec::new();

    for view in operation.query(log, View::all)? {
        let name = view.path(project);
        let inner = project.relative(&project.root, &name);
        let (Some(inner), Ok(_)) = (inner, project.view_path(&name)) else {
            operation.warn(format!("`{name}` is no place for a view"));
            rendered.push(RenderedView {
                path: name,
                state: ViewState::Failed,
            });
            continue;
        };

        let path = dir.join(inner);
        let mut output = None;
        stream(operation, log, &view, |text| {
            let file = match &mut output {
                Some(file) => file,
                None => output.insert(create_with_folders(&path).doing("write", &path)?),
            };
            file.write_all(text.as_bytes()).doing("write", &path)
        })?;

        if output.is_some() {
            rendered.push(RenderedView {
                path: name,
                state: ViewState::Written,
            });
        }
    }
    Ok(rendered)
}

fn create_with_folders(path: &Path) -> std::io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    File::create(path)
}
