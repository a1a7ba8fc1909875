//! Saving and reading role contexts.

use std::io::Read;
use std::path::Path;

use crate::document;
use crate::error::Result;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::model::Draft;
use crate::model::role::{self, NewRoleContext, Role, RoleContext};
use crate::operation::Context;
use crate::projection::views::RoleFile;
use crate::projection::{Projection, View};
use crate::prompt;
use crate::query::documents::text_key;
use crate::query::roles::{Placed, decide_context, load_context, place_feature, place_role};

impl Ledger {
    /// Reads a role's context from Markdown or JSON. `name` is the document's path, or any name for
    /// messages.
    pub fn read_role_context(&self, name: &Path, reader: impl Read) -> Result<NewRoleContext> {
        let source = self.read_source(name, reader)?;
        let context = document::read_context(&source.path, &source.text)?;

        Ok(NewRoleContext {
            source: Some(source),
            ..context
        })
    }

    /// Saves where a role stopped, and renders its file.
    pub fn write_role_context(&self, role: &Role, new: &NewRoleContext) -> Result<Receipt> {
        let inputs = Inputs::everyday()
            .and(|cx| files_of_role(cx, role))
            .except(new.source.as_ref().map(|source| text_key(&source.text)));

        self.record(&inputs, |cx| {
            let placed = place_role(cx, role)?;
            let body = decide_context(cx, &placed, new)?;
            Ok(Draft::new(Some(&placed.feature), &body))
        })
    }

    /// Where a role stopped. What was typed into its file is recorded first.
    pub fn role_context(&self, role: &Role) -> Result<RoleContext> {
        let inputs = Inputs::none().and(|cx| files_of_role(cx, role));

        self.inspect_after_edits(&inputs, |cx| {
            let Placed { feature, role } = place_role(cx, role)?;
            if let Some(mark) = role::find(cx.state, &feature, &role.asker()) {
                return load_context(cx.snapshot, &mark);
            }

            let path = RoleFile::for_role(cx.state, &feature, &role).path(cx.project);
            let task_dir = role.task_dir;
            Ok(RoleContext {
                task_dir: task_dir.unwrap_or_else(|| role::task_dir(cx.state, &feature)),
                feature,
                role: role.name,
                scope: role.scope,
                path,
                ..RoleContext::default()
            })
        })
    }

    /// The contexts of one feature, named or given by its task folder, or of all.
    pub fn role_contexts(
        &self,
        feature: Option<&str>,
        task_dir: Option<&str>,
    ) -> Result<Vec<RoleContext>> {
        if feature.is_none() && task_dir.is_none() {
            let inputs = Inputs::none().and_roles_of(features_with_roles);
            return self.inspect_after_edits(&inputs, |cx| load_contexts(cx, None));
        }

        let inputs = Inputs::none().and(|cx| {
            let place = place_feature(cx, feature, task_dir)?;
            let files = RoleFile::of_feature(cx, &place.feature, place.task_dir.as_deref());
            Ok(files.into_iter().map(View::from).collect())
        });
        self.inspect_after_edits(&inputs, |cx| {
            let place = place_feature(cx, feature, task_dir)?;
            load_contexts(cx, Some(&place.feature))
        })
    }

    /// The text that a role starts with.
    pub fn role_prompt(&self, context: &RoleContext) -> Result<String> {
        prompt::role::prompt(&self.templates(), context)
    }
}

/// The role's file. If its task folder is about to move, the file where it was comes first.
fn files_of_role(cx: &Context, role: &Role) -> Result<Vec<View>> {
    let Placed { feature, role } = place_role(cx, role)?;

    let mut files = Vec::new();
    if let Some(mark) = role::find(cx.state, &feature, &role.asker()) {
        files.push(RoleFile::from(mark).into());
    }
    files.push(RoleFile::for_role(cx.state, &feature, &role).into());
    Ok(files)
}

fn features_with_roles(cx: &Context) -> Vec<String> {
    let marks = role::all(cx.state, None);
    let mut features: Vec<_> = marks.into_iter().map(|mark| mark.feature).collect();
    features.dedup();
    features
}

fn load_contexts(cx: &Context, feature: Option<&str>) -> Result<Vec<RoleContext>> {
    role::all(cx.state, feature)
        .iter()
        .map(|mark| load_context(cx.snapshot, mark))
        .collect()
}
