//! Observes the project for a manifest: its toolshed, and the files that it names.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;

use super::scope::resolve_files;
use crate::error::Result;
use crate::model::dispatch::terms::{self, Defaults, ReadingEvidence, RoleBudget, TermsEvidence};
use crate::model::dispatch::{Manifest, Terms, default_budget};
use crate::model::messages::Messages;
use crate::project::Project;
use crate::project::hint::is_glob;
use crate::project::scope::Toolshed;
use crate::project::special_files::refuse_special_file;
use crate::store::Snapshot;

/// The terms of a new dispatch, from its manifest as it was given.
pub fn new_terms(
    snapshot: &Snapshot,
    project: &Project,
    store_dir: &Path,
    feature: &str,
    given: &Manifest,
    messages: &mut Messages,
) -> Result<Terms> {
    let mut manifest = given.clone();
    // A host names its subagent without spaces around it, and so do the toolsheds and the config.
    manifest.agent = given.agent.trim().to_owned();
    if let Some(verifier) = &mut manifest.verification_agent {
        *verifier = verifier.trim().to_owned();
    }

    let toolshed = choose_toolshed(project, &mut manifest, messages)?;

    let route = project.config.roles.get(&manifest.agent);
    let configured_budget = route.and_then(|route| route.token_budget);
    let defaults = Defaults {
        token_budget: configured_budget.or(toolshed.token_budget),
        skills: toolshed.skills,
    };
    terms::apply_defaults(&mut manifest, defaults)?;

    let scope = &toolshed.context_scope;
    resolve_files(snapshot, project, feature, &mut manifest, scope, messages)?;

    observe_terms(snapshot, project, store_dir, feature, manifest, messages)
}

/// Finds the manifest's toolshed, or an empty one, and names it and its agent in the manifest.
fn choose_toolshed(
    project: &Project,
    manifest: &mut Manifest,
    messages: &mut Messages,
) -> Result<Toolshed> {
    let found = project.toolshed(manifest.toolshed.as_deref(), &manifest.agent)?;
    let Some((name, toolshed)) = found else {
        if let Some(named) = &manifest.toolshed {
            messages.warn(format!(
                "the project defines no toolsheds, so `{named}` adds nothing"
            ));
        }
        return Ok(Toolshed::default());
    };

    manifest.toolshed = Some(name);
    if manifest.agent.is_empty() {
        manifest.agent = toolshed.agent.clone().unwrap_or_default();
    }
    Ok(toolshed)
}

/// The terms of a manifest whose defaults and scope tokens are resolved.
pub(super) fn observe_terms(
    snapshot: &Snapshot,
    project: &Project,
    store_dir: &Path,
    feature: &str,
    manifest: Manifest,
    messages: &mut Messages,
) -> Result<Terms> {
    for path in manifest.must_read() {
        refuse_special_file(&project.root, "must-read", path)?;
    }

    terms::check_role_budget(&manifest, &role_budget(project, &manifest), messages)?;

    let reading = ReadingEvidence {
        reading_list: reading_list(project, &manifest),
        absent: absent_paths(project, &manifest),
    };
    let estimated_tokens = terms::check_reading_list(&manifest, &reading, messages)?;

    let role_context = terms::role_context_path(&snapshot.state, feature, &manifest.agent);
    let mut real_paths = HashMap::new();
    for path in manifest.paths().chain([&role_context]) {
        let target = project.target(&project.root, path, store_dir);
        real_paths.insert(path.clone(), target.real);
    }

    let inputs = reading
        .reading_list
        .keys()
        .filter_map(|path| project.hash_path(path))
        .collect();

    let evidence = TermsEvidence {
        estimated_tokens,
        inputs,
        real_paths,
    };
    Ok(terms::decide_terms(manifest, role_context, evidence))
}

fn role_budget(project: &Project, manifest: &Manifest) -> RoleBudget {
    let route = project.config.roles.get(&manifest.agent);
    let of_toolshed = || {
        let found = project.toolshed(manifest.toolshed.as_deref(), &manifest.agent);
        let (_name, toolshed) = found.ok().flatten()?;
        toolshed.token_budget
    };

    let configured = route.and_then(|route| route.token_budget);
    let tokens = configured.or_else(of_toolshed);
    RoleBudget {
        tokens: tokens.unwrap_or_else(|| default_budget(&manifest.agent)),
        is_hard_cap: route.is_some_and(|route| route.hard_cap),
    }
}

fn reading_list(project: &Project, manifest: &Manifest) -> IndexMap<String, Option<u64>> {
    let mut paths = manifest.must_read().to_vec();

    // A folder or a glob among the references is there to be consulted, not read whole.
    for path in &manifest.files.reference_only {
        if project.readable(path).is_some_and(|real| real.is_file()) {
            paths.push(path.clone());
        }
    }

    let skills = manifest.skills().iter();
    paths.extend(skills.filter_map(|name| project.skill_file(name)));

    let mut list = IndexMap::new();
    for path in paths {
        list.entry(path)
            .or_insert_with_key(|path| project.estimate_tokens(path));
    }
    list
}

fn absent_paths(project: &Project, manifest: &Manifest) -> HashSet<String> {
    let files = &manifest.files;
    let paths = files.must_not_touch.iter().chain(&files.reference_only);

    paths
        .filter(|path| !is_glob(path) && project.readable(path).is_none())
        .cloned()
        .collect()
}
