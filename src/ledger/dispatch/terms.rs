//! From a manifest as it is given to the files, the budget and the guard's rules.

use indexmap::IndexSet;

use crate::error::{Error, Result};
use crate::ledger::routing::largest;
use crate::ledger::work::Work;
use crate::model::dispatch::{Allowance, Manifest, Terms, default_budget};
use crate::model::guard::{WriteRules, covers};
use crate::model::index::{self, routing};
use crate::model::role;
use crate::project::hint::is_glob;
use crate::project::scope::is_test_file;
use crate::text::listed;

const FAILING: &str = "failing-file-only";
const IMPORTS: &str = "direct-imports-one-level";
const TESTS: &str = "test-files";
const UNDER_TEST: &str = "source-file-under-test";
const TASK: &str = "task-specific";
const SOURCES: &str = "src/";
const TOKENS: [&str; 5] = [FAILING, IMPORTS, TESTS, UNDER_TEST, TASK];

/// What is added to a manifest.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Amendment {
    /// More files to read, which the agent may change.
    pub must_read: Vec<String>,
    /// More files that it may only read.
    pub reference_only: Vec<String>,
    /// Paths that it may change after all.
    pub allow_write: Vec<String>,
    /// More skills.
    pub skills: Vec<String>,
    /// A new budget.
    pub token_budget: Option<u64>,
}

impl Work<'_> {
    /// A path as the guard will match it: from the project's top.
    fn placed(&self, typed: &str) -> Result<String> {
        let project = &self.ledger.project;
        let path = project
            .locate(typed.trim())
            .filter(|_| !typed.trim().is_empty());
        let path = path.ok_or_else(|| {
            Error::refused(
                format!("`{typed}` is not a path in the project"),
                "give a path from the project's top",
            )
        })?;
        Ok(if typed.ends_with('/') && path != "." {
            path + "/"
        } else {
            path
        })
    }

    fn all_placed(&self, typed: &[String]) -> Result<Vec<String>> {
        Ok(typed
            .iter()
            .map(|path| self.placed(path))
            .collect::<Result<IndexSet<_>>>()?
            .into_iter()
            .collect())
    }

    /// What the context index routes to the agent: files to read, and reference files.
    fn routed(&self, feature: &str, agent: &str) -> Result<(Vec<String>, Vec<String>)> {
        let project = &self.ledger.project;
        let (route, _) = routing::route_for(&project.config.roles, agent);
        let context = self.ask(|snapshot| {
            index::find(&snapshot.state, feature)
                .map(|head| routing::route(&snapshot.state, &head, agent, &route, false))
                .transpose()
        })?;
        let present = |paths: Vec<String>| {
            paths
                .iter()
                .filter_map(|path| project.relative(&project.root, path))
                .filter(|path| project.readable(path).is_some())
                .collect()
        };
        Ok(context
            .map(|(context, _)| {
                (
                    present([context.context_files, context.agent_outputs].concat()),
                    present(context.reference_files),
                )
            })
            .unwrap_or_default())
    }

    pub(super) fn with_defaults(
        &mut self,
        feature: &str,
        mut manifest: Manifest,
    ) -> Result<Manifest> {
        let project = &self.ledger.project;
        let (name, toolshed) = project
            .toolshed(manifest.toolshed.as_deref(), &manifest.agent)?
            .unzip();
        if let Some(named) = manifest.toolshed.as_ref().filter(|_| toolshed.is_none()) {
            self.warn(format!(
                "the project defines no toolsheds, so `{named}` adds nothing"
            ));
        }
        let toolshed = toolshed.unwrap_or_default();
        manifest.toolshed = name.or(manifest.toolshed);
        if manifest.agent.is_empty() {
            manifest.agent = toolshed.agent.unwrap_or_default();
        }
        let configured = project
            .config
            .roles
            .get(&manifest.agent)
            .and_then(|route| route.token_budget);
        manifest.token_budget = manifest
            .token_budget
            .or(configured)
            .or(toolshed.token_budget)
            .or(Some(default_budget(&manifest.agent)));
        manifest.skills = manifest
            .skills
            .or(Some(Manifest::first_skills(toolshed.skills)));
        manifest.skills = Some(
            manifest
                .skills()
                .iter()
                .flat_map(|names| names.split(','))
                .map(|name| name.trim().to_owned())
                .filter(|name| !name.is_empty())
                .collect(),
        );
        manifest.check()?;

        let (tokens, named): (Vec<_>, Vec<_>) = manifest
            .must_read()
            .iter()
            .chain(&manifest.context_scope)
            .cloned()
            .partition(|entry| TOKENS.contains(&entry.as_str()) || entry == SOURCES);
        let mut must_read: IndexSet<_> = self.all_placed(&named)?.into_iter().collect();
        [manifest.failing_file, manifest.source_file] =
            [manifest.failing_file, manifest.source_file]
                .map(|path| path.map(|path| self.placed(&path).unwrap_or(path)));
        let anchor = manifest.failing_file.clone().or(must_read.first().cloned());
        must_read.extend(
            manifest
                .failing_file
                .iter()
                .chain(&manifest.source_file)
                .cloned(),
        );
        for token in &tokens {
            must_read.extend(self.scope(token, feature, &manifest, anchor.as_deref())?);
        }
        if manifest.files.must_read.is_none() && manifest.context_scope.is_empty() {
            for entry in toolshed
                .context_scope
                .iter()
                .map(String::as_str)
                .chain([TASK])
            {
                match self.scope(entry, feature, &manifest, anchor.as_deref()) {
                    Ok(files) => must_read.extend(files),
                    Err(error) => self.warn(format!(
                        "{}, so that part of the toolshed's scope is left out; {}",
                        error.cause(),
                        error.hint()
                    )),
                }
            }
            manifest
                .files
                .reference_only
                .extend(self.routed(feature, &manifest.agent)?.1);
        }
        manifest.files.reference_only = self.all_placed(&manifest.files.reference_only)?;
        manifest.files.must_not_touch = self.all_placed(&manifest.files.must_not_touch)?;
        (manifest.files.must_read, manifest.context_scope) =
            (Some(must_read.into_iter().collect()), Vec::new());
        Ok(manifest)
    }

    /// The files that a scope token, or a toolshed's folder, stands for.
    fn scope(
        &self,
        token: &str,
        feature: &str,
        manifest: &Manifest,
        anchor: Option<&str>,
    ) -> Result<Vec<String>> {
        let project = &self.ledger.project;
        let failing = || {
            anchor.ok_or_else(|| {
                Error::refused(
                    format!("`{token}` needs to know the failing file"),
                    "give --failing-file, or `failing_file` in the manifest",
                )
            })
        };
        match token {
            FAILING => Ok(vec![failing()?.to_owned()]),
            IMPORTS => {
                let failing = failing()?;
                project.imports_of(failing).ok_or_else(|| {
                    Error::refused(
                        format!("the imports of {failing} cannot be followed"),
                        "give a TypeScript, JavaScript, Python, Rust or Go file that exists",
                    )
                })
            }
            TESTS => Ok(project
                .files_in(".")
                .into_iter()
                .filter(|path| is_test_file(path))
                .collect()),
            UNDER_TEST => {
                let meant = |file: &str| {
                    if is_test_file(file) {
                        project.source_under_test(file)
                    } else {
                        Some(file.to_owned())
                    }
                };
                let source = manifest
                    .source_file
                    .clone()
                    .or_else(|| anchor.and_then(meant));
                Ok(vec![source.ok_or_else(|| {
                    Error::refused(
                        format!("`{token}` needs to know the source file"),
                        "give --source-file, or `source_file` in the manifest",
                    )
                })?])
            }
            TASK => self
                .routed(feature, &manifest.agent)
                .map(|(files, _)| files),
            glob if is_glob(glob) && project.readable(glob).is_none() => Ok(project
                .files_in(".")
                .into_iter()
                .filter(|path| covers(glob, path))
                .collect()),
            folder => Ok(project.files_in(folder)),
        }
    }

    pub(super) fn amended(
        &self,
        mut manifest: Manifest,
        amendment: &Amendment,
    ) -> Result<Manifest> {
        let (before, files) = (manifest.clone(), &mut manifest.files);
        let [must_read, reference_only, writable] = [
            &amendment.must_read,
            &amendment.reference_only,
            &amendment.allow_write,
        ]
        .map(|paths| self.all_placed(paths));
        let writable = writable?;
        let is_freed = |path: &String| {
            writable
                .iter()
                .any(|freed| covers(freed, path.trim_end_matches('/')))
        };
        let freed: Vec<_> = files
            .reference_only
            .extract_if(.., |path| is_freed(path))
            .collect();
        files.must_not_touch.retain(|path| !is_freed(path));
        let still_denied = |path: &&String| {
            files
                .must_not_touch
                .iter()
                .chain(&files.reference_only)
                .any(|denied| covers(denied, path))
        };
        let exceptions: Vec<_> = writable.iter().filter(still_denied).cloned().collect();
        let add = |list: &mut Vec<String>, more: Vec<String>| {
            *list = list
                .drain(..)
                .chain(more)
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect()
        };
        add(&mut files.may_write, exceptions);
        add(
            files.must_read.get_or_insert_default(),
            [must_read?, freed].concat(),
        );
        add(&mut files.reference_only, reference_only?);
        add(
            manifest.skills.get_or_insert_default(),
            amendment.skills.clone(),
        );
        manifest.token_budget = amendment.token_budget.or(manifest.token_budget);
        if manifest == before {
            return Err(Error::usage(
                "that changes nothing in the manifest",
                "give --must-read, --reference-only, --allow-write, --skills or --token-budget",
            ));
        }
        manifest.check().map(|()| manifest)
    }

    /// Checks the manifest against the project.
    pub(super) fn terms(&mut self, feature: &str, manifest: Manifest) -> Result<Terms> {
        let (project, files) = (&self.ledger.project, &manifest.files);
        let missing: Vec<_> = manifest
            .must_read()
            .iter()
            .filter(|path| project.estimate_tokens(path).is_none())
            .collect();
        if !missing.is_empty() {
            return Err(Error::refused(
                format!("the must-read {} cannot be found", listed(missing)),
                "correct the path, or leave out a file that the agent is to create",
            ));
        }
        let absent = |path: &&String| !is_glob(path) && project.readable(path).is_none();
        if let Some(list) = files
            .must_not_touch
            .iter()
            .filter(absent)
            .find(|path| path.contains(','))
        {
            return Err(Error::refused(
                format!("`{list}` is taken as one path, and there is none like it"),
                "give each path by itself",
            ));
        }
        for path in files.reference_only.iter().filter(absent) {
            self.warn(format!("the reference {path} does not exist"));
        }
        let is_file = |path: &&String| project.readable(path).is_some_and(|path| path.is_file());
        let skills: Vec<_> = manifest
            .skills()
            .iter()
            .filter_map(|name| project.skill_file(name))
            .collect();
        let reading: IndexSet<_> = manifest
            .must_read()
            .iter()
            .chain(files.reference_only.iter().filter(is_file))
            .chain(&skills)
            .collect();
        let sizes: Vec<_> = reading
            .iter()
            .map(|path| (path.as_str(), project.estimate_tokens(path).unwrap_or(0)))
            .collect();
        let (estimated_tokens, budget) = (
            sizes.iter().map(|(_, tokens)| tokens).sum(),
            manifest.token_budget.unwrap_or_default(),
        );
        if estimated_tokens > budget {
            return Err(Error::refused(
                format!(
                    "the reading list comes to about {estimated_tokens} tokens, over the token budget of {budget}; the largest files are {}",
                    largest(sizes.into_iter())
                ),
                format!("name fewer files, or give --token-budget {estimated_tokens}"),
            ));
        }
        let with_targets = |lists: [&[String]; 2]| {
            let spellings = lists.into_iter().flatten().flat_map(|path| {
                [
                    path.trim_end_matches('/').to_owned(),
                    project
                        .target(&project.root, path, self.ledger.store.dir())
                        .real,
                ]
            });
            spellings.collect::<IndexSet<_>>().into_iter().collect()
        };
        let scoped = role::Role::new(&manifest.agent).scope("dispatch_id");
        let context = self
            .ask(|snapshot| Ok(role::path_for(&snapshot.state, feature, &scoped)))?
            .replace("-dispatch_id.md", "-<dispatch_id>.md");
        let writes = WriteRules {
            own: with_targets([&[context], &files.may_write]),
            allowed: vec![".".to_owned()],
            denied: with_targets([&files.must_not_touch, &files.reference_only]),
        };
        let allowance = Allowance {
            reads: with_targets([manifest.must_read(), &files.reference_only]),
            writes,
        };
        let inputs = reading
            .iter()
            .filter_map(|path| project.hash_path(path))
            .collect();
        Ok(Terms {
            estimated_tokens,
            inputs,
            allowance,
            manifest,
        })
    }
}
