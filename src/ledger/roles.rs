//! Saving and reading role contexts.

use std::io::Read;
use std::path::Path;

use super::Ledger;
use super::documents::text_key;
use super::views::View;
use super::work::{Receipt, Work};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::role::{self, ContextWritten, NewRoleContext, Role, RoleContext};
use crate::model::{Draft, Source, dispatch, feature, handoff, ticket};
pub(super) use crate::query::roles::load_context;
use crate::text::decode::read_document;
use crate::text::prose;

impl Ledger {
    /// Reads a role's context from Markdown or JSON. `name` is the document's path, or any name for messages.
    pub fn read_role_context(&self, name: &Path, reader: impl Read) -> Result<NewRoleContext> {
        let path = self.source_name(name);
        let text = self.masked(&path, read_document(&path, reader)?);
        let context = crate::document::read_context(&path, &text)?;
        Ok(NewRoleContext {
            source: Some(Source { path, text }),
            ..context
        })
    }

    /// Saves where a role stopped, and renders its file.
    pub fn write_role_context(&self, role: &Role, new: &NewRoleContext) -> Result<Receipt> {
        self.change(|work| {
            let (feature, role) = work.place(role)?;
            let given = new.source.as_ref().map(|source| text_key(&source.text));
            let view = work.absorb_role(&feature, &role, given)?;
            let body = work.ask(|snapshot| {
                let previous = role::find(&snapshot.state, &feature, &role.asker())
                    .map(|mark| snapshot.load::<ContextWritten>(mark.hash))
                    .transpose()?;
                role::decide(
                    &snapshot.state,
                    &feature,
                    &role,
                    new,
                    previous.as_ref().map(|(_, body)| body),
                )
            })?;
            let lists = [
                Some(&new.completed_steps),
                new.findings.as_ref(),
                new.assumptions.as_ref(),
                Some(&new.questions),
            ];
            let texts = lists
                .into_iter()
                .flatten()
                .flatten()
                .chain(new.sections.iter().flatten().map(|section| &section.text));
            prose::warnings(self.project.config.language.as_deref(), texts)
                .into_iter()
                .for_each(|warning| work.warn(warning));
            work.changed.insert(view);
            work.conclude(Draft::new(Some(&feature), &body))
        })
    }

    /// Where a role stopped. What was typed into its file is recorded first.
    pub fn role_context(&self, role: &Role) -> Result<RoleContext> {
        self.look(|work| {
            let (feature, role) = work.place(role)?;
            let view = work.absorb_role(&feature, &role, None)?;
            let path = work.name_of(&view);
            work.ask(
                |snapshot| match role::find(&snapshot.state, &feature, &role.asker()) {
                    Some(mark) => load_context(snapshot, &mark),
                    None => Ok(RoleContext {
                        task_dir: role
                            .task_dir
                            .clone()
                            .unwrap_or_else(|| role::task_dir(&snapshot.state, &feature)),
                        feature: feature.clone(),
                        role: role.name.clone(),
                        scope: role.scope.clone(),
                        path: path.clone(),
                        ..RoleContext::default()
                    }),
                },
            )
        })
    }

    /// The contexts of one feature, named or given by its task folder, or of all.
    pub fn role_contexts(
        &self,
        feature: Option<&str>,
        task_dir: Option<&str>,
    ) -> Result<Vec<RoleContext>> {
        let wanted = Role {
            name: "any".to_owned(),
            scope: None,
            feature: feature.map(str::to_owned),
            task_dir: task_dir.map(str::to_owned),
        };
        self.look(|work| {
            let placed = feature
                .or(task_dir)
                .map(|_| work.place(&wanted))
                .transpose()?;
            match &placed {
                Some((feature, role)) => work.absorb_roles(feature, role.task_dir.as_deref())?,
                None => {
                    let mut features: Vec<_> = work
                        .ask(|snapshot| Ok(role::all(&snapshot.state, None)))?
                        .into_iter()
                        .map(|mark| mark.feature)
                        .collect();
                    features.dedup();
                    features
                        .iter()
                        .try_for_each(|feature| work.absorb_roles(feature, None))?;
                }
            }
            let feature = placed.as_ref().map(|(feature, _)| feature.as_str());
            work.ask(|snapshot| {
                role::all(&snapshot.state, feature)
                    .iter()
                    .map(|mark| load_context(snapshot, mark))
                    .collect()
            })
        })
    }

    /// The text that a role starts with.
    pub fn role_prompt(&self, context: &RoleContext) -> Result<String> {
        crate::prompt::role::prompt(&self.templates(), context)
    }
}

impl Work<'_> {
    /// The role's feature, and the role with its task folder given from the project's top.
    fn place(&self, role: &Role) -> Result<(String, Role)> {
        limits::check_name("role", &role.name)?;
        role.scope
            .as_deref()
            .map_or(Ok(()), |scope| limits::check_name("scope", scope))?;
        self.ledger.check_public(
            "role",
            &format!(
                "{} {}",
                role.asker(),
                role.task_dir.as_deref().unwrap_or_default()
            ),
        )?;
        let project = &self.ledger.project;
        let task_dir = role.task_dir.as_deref().map(|typed| {
            let dir = project.locate(typed).unwrap_or_else(|| typed.to_owned());
            project
                .view_path(&role::view_path(&dir, "role-context"))
                .map(|_| dir)
        });
        let task_dir = task_dir.transpose()?;
        let folder_name = |dir: &String| {
            project
                .root
                .join(dir)
                .components()
                .next_back()
                .map(|name| name.as_os_str().to_string_lossy().into_owned())
        };
        let feature = match role
            .feature
            .clone()
            .or_else(|| task_dir.as_ref().and_then(folder_name))
        {
            Some(feature) => feature,
            None => self.feature_at_hand()?,
        };
        limits::check_name("feature", &feature)?;
        let scope = role.scope.clone().map_or_else(
            || self.claimed_scope(&feature, &role.name),
            |scope| Ok(Some(scope)),
        )?;
        Ok((
            feature,
            Role {
                task_dir,
                scope,
                ..role.clone()
            },
        ))
    }

    /// The id of the one dispatch that this session or actor has claimed for the role.
    fn claimed_scope(&self, feature: &str, role: &str) -> Result<Option<String>> {
        let Ledger { session, actor, .. } = self.ledger;
        let mut claimed =
            self.ask(|snapshot| Ok(dispatch::out(&snapshot.state, Some(feature), usize::MAX)))?;
        claimed.retain(|record| {
            let by_actor = record
                .summary
                .claimed_by
                .as_ref()
                .map(|claimer| claimer == actor);
            let by_session = session
                .as_ref()
                .zip(record.session.as_ref())
                .map(|(ours, theirs)| ours == theirs);
            record.summary.agent == role
                && [by_actor, by_session].into_iter().flatten().min() == Some(true)
        });
        Ok(claimed
            .pop()
            .filter(|_| claimed.is_empty())
            .map(|record| record.summary.id))
    }

    /// The feature that this session works on, else the one in progress here, else the only one that is open on this branch.
    pub(super) fn feature_at_hand(&self) -> Result<String> {
        self.ask(|snapshot| {
            let mut open = feature::open(&snapshot.state, Some(&self.line), 2);
            let only = open.pop().filter(|_| open.is_empty());
            let started = || {
                ticket::in_progress(&snapshot.state, Some(&self.ledger.project.worktree_id()))
                    .pop()
                    .map(|ticket| ticket.feature)
            };
            let own = handoff::session_feature(&snapshot.state, self.ledger.session.as_deref())
                .map(|feature| feature.name);
            own.or_else(started)
                .or(only.map(|feature| feature.name))
                .ok_or_else(|| Error::usage("no feature is named", "give --feature or --task-dir"))
        })
    }

    /// Takes in the role's file, also where it was if the task folder moves, and gives its view.
    fn absorb_role(
        &mut self,
        feature: &str,
        role: &Role,
        being_written: Option<crate::Hash>,
    ) -> Result<View> {
        let (known, wanted) = self.ask(|snapshot| {
            let state = &snapshot.state;
            let task_dir = role
                .task_dir
                .clone()
                .unwrap_or_else(|| role::task_dir(state, feature));
            let file = role::file_for(state, feature, role, &task_dir);
            let wanted = View::Role {
                feature: feature.to_owned(),
                role: role.name.clone(),
                scope: role.scope.clone(),
                task_dir,
                file,
            };
            Ok((
                role::find(state, feature, &role.asker()).map(View::of_role),
                wanted,
            ))
        })?;
        known
            .iter()
            .filter(|known| **known != wanted)
            .chain([&wanted])
            .try_for_each(|view| self.absorb_context(view, being_written))?;
        Ok(wanted)
    }
}
