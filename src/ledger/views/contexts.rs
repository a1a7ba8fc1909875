//! Role contexts as inputs: answers typed into them, and whole files written by hand.

use super::View;
use super::edits::{Found, modified};
use crate::document::{self, stamp};
use crate::error::Result;
use crate::event::Hash;
use crate::ledger::documents::text_key;
use crate::ledger::work::Work;
use crate::model::role::{self, NewRoleContext, Role};
use crate::model::{Author, Draft, Origin, Source};

/// The role and scope in a file's name, such as `reviewer-context-tests.md`.
pub(in crate::ledger) fn role_of_file(name: &str) -> Option<(&str, Option<&str>)> {
    let (role, rest) = name.strip_suffix(".md")?.split_once("-context")?;
    (!role.is_empty() && (rest.is_empty() || rest.starts_with('-')))
        .then(|| (role, rest.get(1..).filter(|scope| !scope.is_empty())))
}

impl Work<'_> {
    /// Takes in every context file of the feature, whether or not the ledger knows its role.
    pub(in crate::ledger) fn absorb_roles(
        &mut self,
        feature: &str,
        task_dir: Option<&str>,
    ) -> Result<()> {
        let (marks, remembered) = self.ask(|snapshot| {
            Ok((
                role::all(&snapshot.state, Some(feature)),
                role::task_dir(&snapshot.state, feature),
            ))
        })?;
        let task_dir = task_dir.unwrap_or(&remembered);
        let mut views: Vec<_> = marks.into_iter().map(View::of_role).collect();
        let listed = std::fs::read_dir(self.ledger.project.root.join(task_dir).join(".context"))
            .into_iter()
            .flatten()
            .flatten();
        let names: std::collections::BTreeSet<_> = listed
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        for name in &names {
            let (Some((role, scope)), Some(file)) = (role_of_file(name), name.strip_suffix(".md"))
            else {
                continue;
            };
            if !self.ask(|snapshot| {
                Ok(crate::model::views::is_claimed(
                    &snapshot.state,
                    task_dir,
                    file,
                ))
            })? {
                let [feature, role, task_dir, file] =
                    [feature, role, task_dir, file].map(str::to_owned);
                views.push(View::Role {
                    feature,
                    role,
                    scope: scope.map(str::to_owned),
                    task_dir,
                    file,
                });
            }
        }
        views
            .iter()
            .try_for_each(|view| self.absorb_context(view, None))
    }

    pub(in crate::ledger) fn absorb_context(
        &mut self,
        view: &View,
        being_written: Option<Hash>,
    ) -> Result<()> {
        self.absorb_with(view, being_written, |work, found| {
            work.record_context(view, found, false).map(drop)
        })
    }

    /// Records a context file as an edit made now, or with `as_import` at its own time.
    pub(in crate::ledger) fn record_context(
        &mut self,
        view: &View,
        found: &Found,
        as_import: bool,
    ) -> Result<Option<Hash>> {
        let View::Role {
            feature,
            role,
            scope,
            task_dir,
            file,
        } = view
        else {
            return Ok(None);
        };
        let source = Some(Source {
            path: found.name.clone(),
            text: found.text.clone(),
        });
        let new = NewRoleContext {
            source,
            ..document::read_context(&found.name, &found.text)?
        };
        let role = Role {
            name: role.clone(),
            scope: scope.clone(),
            feature: None,
            task_dir: Some(task_dir.clone()),
        };
        let (mut body, current) = self.ask(|snapshot| {
            Ok((
                role::decide_found(&snapshot.state, feature, &role, &new)?,
                role::find(&snapshot.state, feature, &role.asker()),
            ))
        })?;
        body.file.clone_from(file);
        let (key, stands_in_for) = (
            text_key(&found.text),
            stamp::read(&found.text)
                .filter(|stamp| stamp.unedited)
                .map(|stamp| stamp.event),
        );
        let author = if as_import || stands_in_for.is_some() {
            let time = modified(&found.path);
            body.historical = current.is_some_and(|current| time < current.time);
            body.imported = Some(Origin {
                key,
                time,
                stands_in_for,
                ..Origin::default()
            });
            Author::Elsewhere
        } else {
            body.edit_key = Some(key);
            Author::Editor { session: None }
        };
        let hash = self
            .record(Draft {
                author,
                ..Draft::new(Some(feature), &body)
            })?
            .hash();
        if !as_import {
            self.note(format!(
                "{} had text that the ledger lacked, which is now event {}",
                found.name,
                hash.short()
            ));
        }
        Ok(Some(hash))
    }
}
