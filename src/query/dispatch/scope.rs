//! Resolves the paths and scope tokens of a manifest to the project's files.

use indexmap::IndexSet;

use crate::error::{Error, Result};
use crate::model::dispatch::Manifest;
use crate::model::index::{self, routing};
use crate::model::messages::Messages;
use crate::model::patterns::Pattern;
use crate::project::Project;
use crate::project::hint::is_glob;
use crate::project::scope::is_test_file;
use crate::store::Snapshot;

const FAILING_FILE: &str = "failing-file-only";
const DIRECT_IMPORTS: &str = "direct-imports-one-level";
const TEST_FILES: &str = "test-files";
const SOURCE_UNDER_TEST: &str = "source-file-under-test";
const TASK_SPECIFIC: &str = "task-specific";
/// The one folder that is also a token, and so stands for the files in it.
const SOURCES: &str = "src/";

const TEST_PLACES: [&str; 6] = [
    "**/tests/",
    "**/__tests__/",
    "*.test.*",
    "*.spec.*",
    "*_test.*",
    "test_*",
];

const TOKENS: [&str; 6] = [
    FAILING_FILE,
    DIRECT_IMPORTS,
    TEST_FILES,
    SOURCE_UNDER_TEST,
    TASK_SPECIFIC,
    SOURCES,
];

/// A typed path as the guard will match it: from the project's top.
fn project_path(project: &Project, typed: &str) -> Result<String> {
    let trimmed = typed.trim();
    let path = match project.locate(trimmed) {
        Some(path) if !trimmed.is_empty() => path,
        _ => {
            return Err(Error::refused(
                format!("`{typed}` is not a path in the project"),
                "give a path from the project's top",
            ));
        }
    };

    if typed.ends_with('/') && path != "." {
        Ok(path + "/")
    } else {
        Ok(path)
    }
}

/// Each typed path from the project's top, and none twice.
pub(super) fn project_paths(project: &Project, typed: &[String]) -> Result<Vec<String>> {
    let mut paths = IndexSet::new();
    for path in typed {
        paths.insert(project_path(project, path)?);
    }
    Ok(paths.into_iter().collect())
}

/// Leaves only paths from the project's top in the manifest's lists. A manifest that names
/// nothing to read gets the files of the toolshed's scope, and what the context index routes to its
/// agent. The folders of that scope are where any manifest's agent may read.
pub(super) fn resolve_files(
    snapshot: &Snapshot,
    project: &Project,
    feature: &str,
    manifest: &mut Manifest,
    toolshed_scope: &[String],
    messages: &mut Messages,
) -> Result<()> {
    let names_nothing = manifest.files.must_read.is_none() && manifest.context_scope.is_empty();

    let mut entries = manifest.files.must_read.take().unwrap_or_default();
    entries.append(&mut manifest.context_scope);
    let (tokens, named): (Vec<_>, Vec<_>) = entries
        .into_iter()
        .partition(|entry| TOKENS.contains(&entry.as_str()));
    let named = project_paths(project, &named)?;
    let mut must_read: IndexSet<_> = named.iter().cloned().collect();

    let focus = [&mut manifest.failing_file, &mut manifest.source_file];
    for path in focus.into_iter().flatten() {
        // One that lies outside is kept as typed, to be refused as a must-read that is not found.
        if let Ok(inside) = project_path(project, path) {
            *path = inside;
        }
        must_read.insert(path.clone());
    }

    let failing_file = manifest.failing_file.as_ref().or(named.first());
    let scope = Scope {
        snapshot,
        project,
        feature,
        agent: &manifest.agent,
        failing_file: failing_file.map(String::as_str),
        source_file: manifest.source_file.as_deref(),
    };
    for token in &tokens {
        must_read.extend(scope.files_of(token, messages)?);
    }

    let files = &mut manifest.files;
    files.may_read = project_paths(project, &files.may_read)?;
    let mut toolshed_files = Vec::new();
    for entry in toolshed_scope {
        match places_to_read(project, entry) {
            Some(places) => files.may_read.extend(places),
            None => toolshed_files.push(entry.clone()),
        }
    }

    if names_nothing {
        must_read.extend(scope.files_of_toolshed(&toolshed_files, messages));

        let routed = scope.routed(messages)?;
        must_read.extend(routed.to_read);
        files.reference_only.extend(routed.references);
    }

    files.must_read = Some(must_read.into_iter().collect());
    files.reference_only = project_paths(project, &files.reference_only)?;
    files.must_not_touch = project_paths(project, &files.must_not_touch)?;
    Ok(())
}

/// Where an entry of a toolshed's scope lets the agent read, unless it names files to read. A
/// toolshed serves many tasks, and no one of them needs all of a folder or every test.
fn places_to_read(project: &Project, entry: &str) -> Option<Vec<String>> {
    if entry == TEST_FILES {
        return Some(TEST_PLACES.map(str::to_owned).into());
    }

    let path = project.relative(&project.root, entry)?;
    if entry.ends_with('/') || project.root.join(&path).is_dir() {
        return Some(vec![format!("{path}/")]);
    }
    None
}

/// All that a scope token can refer to.
struct Scope<'a> {
    snapshot: &'a Snapshot,
    project: &'a Project,
    feature: &'a str,
    agent: &'a str,
    /// The manifest's failing file, else the first file that it names.
    failing_file: Option<&'a str>,
    source_file: Option<&'a str>,
}

/// What the context index routes to an agent, as far as it exists.
#[derive(Default)]
struct Routed {
    to_read: Vec<String>,
    references: Vec<String>,
}

impl Scope<'_> {
    /// The files that a scope token, or a toolshed's file or glob, stands for.
    fn files_of(&self, entry: &str, messages: &mut Messages) -> Result<Vec<String>> {
        match entry {
            FAILING_FILE => Ok(vec![self.require_failing_file(entry)?.to_owned()]),
            DIRECT_IMPORTS => self.direct_imports(),
            TEST_FILES => Ok(self.files_where(is_test_file)),
            SOURCE_UNDER_TEST => Ok(vec![self.source_under_test()?]),
            TASK_SPECIFIC => Ok(self.routed(messages)?.to_read),
            glob if is_glob(glob) && self.project.readable(glob).is_none() => {
                let pattern = Pattern::new(glob);
                Ok(self.files_where(|path| pattern.covers(path)))
            }
            folder => Ok(self.project.files_in(folder)),
        }
    }

    /// The user did not ask for these entries, so one that cannot be resolved is only a warning.
    fn files_of_toolshed(&self, entries: &[String], messages: &mut Messages) -> Vec<String> {
        let mut files = Vec::new();
        for entry in entries {
            match self.files_of(entry, messages) {
                Ok(more) => files.extend(more),
                Err(error) => messages.warn(format!(
                    "{}, so that part of the toolshed's scope is left out; {}",
                    error.cause(),
                    error.hint()
                )),
            }
        }
        files
    }

    fn files_where(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let mut files = self.project.files_in(".");
        files.retain(|path| is_wanted(path));
        files
    }

    fn require_failing_file(&self, token: &str) -> Result<&str> {
        self.failing_file.ok_or_else(|| {
            Error::refused(
                format!("`{token}` needs to know the failing file"),
                "give --failing-file, or `failing_file` in the manifest",
            )
        })
    }

    fn direct_imports(&self) -> Result<Vec<String>> {
        let failing = self.require_failing_file(DIRECT_IMPORTS)?;

        self.project.dependencies_of(failing).ok_or_else(|| {
            Error::refused(
                format!("the imports of {failing} cannot be followed"),
                "give a TypeScript, JavaScript, Python, Rust or Go file that exists",
            )
        })
    }

    fn source_under_test(&self) -> Result<String> {
        if let Some(named) = self.source_file {
            return Ok(named.to_owned());
        }

        let source = match self.failing_file {
            Some(test) if is_test_file(test) => self.project.source_under_test(test),
            Some(source) => Some(source.to_owned()),
            None => None,
        };
        source.ok_or_else(|| {
            Error::refused(
                format!("`{SOURCE_UNDER_TEST}` needs to know the source file"),
                "give --source-file, or `source_file` in the manifest",
            )
        })
    }

    fn routed(&self, messages: &mut Messages) -> Result<Routed> {
        let state = &self.snapshot.state;
        let Some(head) = index::find(state, self.feature) else {
            return Ok(Routed::default());
        };

        let (route, _) = routing::route_for(&self.project.config.roles, self.agent);
        let (context, _) = routing::route(state, &head, self.agent, &route, false)?;

        let mut to_read = self.existing(&context.context_files, messages);
        to_read.extend(self.existing(&context.agent_outputs, messages));
        Ok(Routed {
            to_read,
            references: self.existing(&context.reference_files, messages),
        })
    }

    fn existing(&self, routed: &[String], messages: &mut Messages) -> Vec<String> {
        let project = self.project;
        let mut existing = Vec::new();

        for name in routed {
            match project.relative(&project.root, name) {
                Some(path) if project.readable(&path).is_some() => existing.push(path),
                _ => messages.warn(format!(
                    "the index routes {name} to {}, but it is missing from the project",
                    self.agent
                )),
            }
        }
        existing
    }
}
