//! Puts views on disk. Whatever is found in their place and is not in the ledger is kept aside first.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde::Serialize;

use super::View;
use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::event::Hash;
use crate::ledger::Ledger;
use crate::ledger::work::Work;
use crate::project::file_hash::hash_file;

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

impl Ledger {
    /// Writes every view that differs from the ledger, after recording what was typed into it.
    pub fn render(&self) -> Result<Vec<RenderedView>> {
        self.change(|work| {
            for view in work.all_views()? {
                work.will_change(view)?;
            }
            Ok(work.render_views(true))
        })
    }

    /// Compares every view with the ledger, apart from line ends, and changes nothing.
    pub fn check_views(&self) -> Result<Vec<RenderedView>> {
        let work = self.reading()?;
        let checked = work.each_view(|view| {
            let mut expected = blake3::Hasher::new();
            let has_text = work.stream(view, |text| {
                expected.update(text.replace("\r\n", "\n").as_bytes());
                Ok(())
            })?;
            let is_same = |path: &Path| {
                let expected = expected.finalize();
                super::growing::content_of(path) == Some(expected)
                    || hash_file(path).is_some_and(|(hash, _)| hash.0 == *expected.as_bytes())
            };
            Ok(has_text.then(|| match work.existing(view) {
                Some(path) if is_same(&path) => ViewState::Unchanged,
                Some(_) => ViewState::Stale,
                None => ViewState::Missing,
            }))
        });
        work.finish(checked)
    }

    /// Renders every view from the log alone into `dir`, which must be new or empty.
    pub fn render_into(&self, dir: &Path) -> Result<Vec<RenderedView>> {
        let (project, dir) = (&self.project, self.project.cwd.join(dir));
        if disk::unless_missing(fs::read_dir(&dir))
            .doing("open", &dir)?
            .is_some_and(|mut entries| entries.next().is_some())
        {
            return Err(Error::refused(
                format!("{} is not empty", dir.display()),
                "give a new or empty folder, so that nothing is overwritten",
            ));
        }
        let work = self.replaying()?;
        let rendered = work.each_view(|view| {
            let name = work.name_of(view);
            let Some(path) = project
                .relative(&project.root, &name)
                .filter(|_| project.view_path(&name).is_ok())
                .map(|name| dir.join(name))
            else {
                self.observer()
                    .warning(&format!("`{name}` is no place for a view"));
                return Ok(Some(ViewState::Failed));
            };
            let mut file = None;
            let has_text = work.stream(view, |text| {
                let file = match &mut file {
                    Some(file) => file,
                    None => file.insert(
                        path.parent()
                            .map_or(Ok(()), fs::create_dir_all)
                            .and_then(|()| File::create(&path))
                            .doing("write", &path)?,
                    ),
                };
                file.write_all(text.as_bytes()).doing("write", &path)
            })?;
            Ok(has_text.then_some(ViewState::Written))
        });
        work.finish(rendered)
    }
}

impl Work<'_> {
    fn each_view(
        &self,
        visit: impl Fn(&View) -> Result<Option<ViewState>>,
    ) -> Result<Vec<RenderedView>> {
        let visited = self.all_views()?.into_iter().map(|view| {
            Ok(visit(&view)?.map(|state| RenderedView {
                path: self.name_of(&view),
                state,
            }))
        });
        visited.filter_map(Result::transpose).collect()
    }

    /// Passes the view's whole text to `sink`, and says whether it has any.
    fn stream(&self, view: &View, mut sink: impl FnMut(&str) -> Result<()>) -> Result<bool> {
        if view.grows() {
            return self.grow(view, None, sink).map(|_| true);
        }
        self.text_of(view)?
            .map_or(Ok(false), |text| sink(&text).map(|()| true))
    }

    /// Renders the changed views, and gives the paths of those that were written.
    pub(in crate::ledger) fn render_changed(&mut self) -> Vec<String> {
        self.render_views(false)
            .into_iter()
            .filter(|view| view.state == ViewState::Written)
            .map(|view| view.path)
            .collect()
    }

    /// The events are safe by now, so a failure is only a warning.
    fn render_views(&mut self, rebuild: bool) -> Vec<RenderedView> {
        let views = if self.is_locked() {
            std::mem::take(&mut self.changed)
        } else {
            Default::default()
        };
        let rendered = views.iter().filter_map(|view| {
            let path = self.name_of(view);
            let state = match self.write_view(view, &path, rebuild) {
                Ok(written) => {
                    if written? {
                        ViewState::Written
                    } else {
                        ViewState::Unchanged
                    }
                }
                Err(error) => {
                    self.warn(format!(
                        "{path} is not up to date: {}; once that is fixed, run `handoff render`",
                        error.cause()
                    ));
                    ViewState::Failed
                }
            };
            Some(RenderedView { path, state })
        });
        rendered.collect()
    }

    /// Says whether the file changed; `None` if the view has nothing to show.
    fn write_view(&mut self, view: &View, name: &str, rebuild: bool) -> Result<Option<bool>> {
        let path = self.ledger.project.view_path(name)?;
        if view.grows() {
            return self.write_growing(view, &path, rebuild).map(Some);
        }
        let Some(text) = self.text_of(view)? else {
            return Ok(None);
        };
        // Read again: an editor takes no lock.
        let found = disk::unless_missing(fs::read(&path))
            .doing("read", &path)?
            .unwrap_or_default();
        if found == text.as_bytes() {
            return Ok(Some(false));
        }
        if !found.is_empty() && self.vouched.get(&path) != Some(&Hash::of(&found)) {
            self.displace(view, &found)?;
        }
        disk::replace(&path, text.as_bytes()).doing("write", &path)?;
        self.vouched.insert(path.clone(), Hash::of(&text));
        if view.is_output_only() {
            self.set_mark(&path, &super::marks::Mark::Vouched(Hash::of(&text)));
        }
        Ok(Some(true))
    }

    pub(super) fn displace(&mut self, view: &View, bytes: &[u8]) -> Result<()> {
        let name = self.name_of(view);
        let text = crate::text::decode::decode(&name, bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned());
        let masked = Some(self.ledger.secrets.mask(&text)).filter(|masked| *masked != text);
        let kept = self.ledger.store.set_aside(
            &name,
            masked.as_ref().map_or(bytes, |masked| masked.as_bytes()),
        )?;
        self.warn(format!(
            "{name} held text that is not in the ledger; that file is now {}",
            kept.display()
        ));
        Ok(())
    }
}
