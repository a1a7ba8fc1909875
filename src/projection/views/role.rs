//! A role's context. People type answers into it, and agents may write all of it by hand.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::document::{self, stamp};
use crate::error::Result;
use crate::event::Hash;
use crate::model::role::{self, ContextWritten, NewRoleContext, Role, RoleMark};
use crate::model::{Author, Draft, Origin, Source, State, views};
use crate::operation::Context;
use crate::project::Project;
use crate::projection::stamped;
use crate::projection::view::{
    Change, Edits, Form, FoundFile, ItemsOf, Projection, ReadBack, WholeFile,
};
use crate::prompt;
use crate::query::documents::{modified, text_key};
use crate::query::roles::load_context;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RoleFile {
    feature: String,
    role: String,
    scope: Option<String>,
    task_dir: String,
    /// The file's name, without its extension.
    file: String,
}

/// When a context that was found in a file counts as written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    /// Someone has just edited it here.
    Now,
    /// At the file's own time, somewhere else.
    Earlier,
}

impl From<RoleMark> for RoleFile {
    fn from(mark: RoleMark) -> Self {
        Self {
            feature: mark.feature,
            role: mark.role,
            scope: mark.scope,
            task_dir: mark.task_dir,
            file: mark.file,
        }
    }
}

/// The role that a file's name stands for, such as `reviewer-context-tests.md`.
pub fn role_named_by(file_name: &str) -> Option<Role> {
    let (name, rest) = file_name.strip_suffix(".md")?.split_once("-context")?;
    if name.is_empty() {
        return None;
    }

    match rest {
        "" | "-" => Some(Role::new(name)),
        _ => Some(Role::new(name).scope(rest.strip_prefix('-')?)),
    }
}

impl RoleFile {
    /// Where the role's context goes next: into the task folder that it names, else the feature's.
    pub fn for_role(state: &State, feature: &str, role: &Role) -> Self {
        let task_dir = match &role.task_dir {
            Some(task_dir) => task_dir.clone(),
            None => role::task_dir(state, feature),
        };

        Self {
            feature: feature.to_owned(),
            role: role.name.clone(),
            scope: role.scope.clone(),
            file: role::file_for(state, feature, role, &task_dir),
            task_dir,
        }
    }

    /// Every context file of the feature, whether or not the ledger knows its role.
    pub fn of_feature(cx: &Context, feature: &str, task_dir: Option<&str>) -> Vec<Self> {
        let marks = role::all(cx.state, Some(feature));
        let mut files: Vec<_> = marks.into_iter().map(Self::from).collect();

        let remembered = role::task_dir(cx.state, feature);
        let task_dir = task_dir.unwrap_or(&remembered);
        for name in names_in(&cx.project.root.join(task_dir).join(".context")) {
            if let Some(role) = role_named_by(&name)
                && let Some(file) = name.strip_suffix(".md")
                && !views::is_claimed(cx.state, task_dir, file)
            {
                files.push(Self {
                    feature: feature.to_owned(),
                    role: role.name,
                    scope: role.scope,
                    task_dir: task_dir.to_owned(),
                    file: file.to_owned(),
                });
            }
        }
        files
    }

    /// The event for a context that was found in the file at `path`.
    pub fn decide_found(
        &self,
        cx: &Context,
        source: Source,
        path: &Path,
        written: Written,
    ) -> Result<Draft> {
        let key = text_key(&source.text);
        let stamp = stamp::read(&source.text).filter(|stamp| stamp.unedited);
        let read = document::read_context(&source.path, &source.text)?;
        let new = NewRoleContext {
            source: Some(source),
            ..read
        };

        let role = Role {
            name: self.role.clone(),
            scope: self.scope.clone(),
            feature: None,
            task_dir: Some(self.task_dir.clone()),
        };
        let mut body = role::decide_found(cx.state, &self.feature, &role, &new)?;
        body.file.clone_from(&self.file);

        // An unedited view of an event that we lack was written elsewhere, whoever found it.
        if written == Written::Now && stamp.is_none() {
            body.edit_key = Some(key);
            return Ok(Draft {
                author: Author::Editor { session: None },
                ..Draft::new(Some(&self.feature), &body)
            });
        }

        let time = modified(path);
        let current = role::find(cx.state, &self.feature, &role.asker());
        body.historical = current.is_some_and(|current| time < current.time);
        body.imported = Some(Origin {
            key,
            time,
            stands_in_for: stamp.map(|stamp| stamp.event),
            ..Origin::default()
        });
        Ok(Draft::new(Some(&self.feature), &body))
    }
}

fn names_in(dir: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect()
}

impl Projection for RoleFile {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        let marks = role::all(cx.state, None);
        Ok(marks.into_iter().map(Self::from).collect())
    }

    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>> {
        let Some(feature) = change.feature() else {
            return Ok(Vec::new());
        };

        if let Some(written) = change.body::<ContextWritten>() {
            return Ok(vec![Self {
                feature: feature.to_owned(),
                role: written.role.clone(),
                scope: written.scope.clone(),
                task_dir: written.task_dir.clone(),
                file: written.file.clone(),
            }]);
        }

        let Some(ItemsOf::Role(asker)) = change.changes_items_of(cx.state) else {
            return Ok(Vec::new());
        };
        let mark = role::find(cx.state, feature, &asker);
        Ok(mark.into_iter().map(Self::from).collect())
    }

    fn path(&self, _project: &Project) -> String {
        role::view_path(&self.task_dir, &self.file)
    }

    fn form(&self) -> Form<'_> {
        Form::Whole(self)
    }
}

impl WholeFile for RoleFile {
    fn render(&self, cx: &Context) -> Result<Option<String>> {
        let asker = role::asker(&self.role, self.scope.as_deref());
        let Some(mark) = role::find(cx.state, &self.feature, &asker) else {
            return Ok(None);
        };

        let context = load_context(cx.snapshot, &mark)?;
        prompt::role::file(&cx.templates, &context).map(Some)
    }

    fn read_back(&self, cx: &Context, found: &FoundFile) -> Result<ReadBack> {
        Ok(stamped::read_back(cx, found, |source| {
            let draft = self.decide_found(cx, source, &found.path, Written::Now)?;

            let name = found.name.clone();
            let note = move |hash: Hash| {
                let hash = hash.short();
                format!("{name} had text that the ledger lacked, which is now event {hash}")
            };
            Ok(ReadBack::Edited(Edits {
                drafts: vec![draft],
                note: Some(Box::new(note)),
                ..Edits::default()
            }))
        }))
    }
}
