//! The rules that turn a manifest into terms: its defaults, its budget and what the guard allows.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::{Allowance, Manifest, Terms, default_budget};
use crate::error::{Error, Result};
use crate::model::State;
use crate::model::guard::WriteRules;
use crate::model::handoff::FileHash;
use crate::model::messages::Messages;
use crate::model::role::{self, Role};
use crate::text::listed;

/// How many files are named when a reading list is over its budget.
const LARGEST_SHOWN: usize = 3;

/// What the project offers for the parts that a manifest leaves out.
#[derive(Default)]
pub struct Defaults {
    /// The budget that the configuration gives the agent, else its toolshed's.
    pub token_budget: Option<u64>,
    /// The toolshed's skills.
    pub skills: Vec<String>,
}

/// Fills in the budget and the skills, and checks all that needs no look at the project.
pub fn apply_defaults(manifest: &mut Manifest, defaults: Defaults) -> Result<()> {
    let budget = manifest
        .token_budget
        .or(defaults.token_budget)
        .unwrap_or_else(|| default_budget(&manifest.agent));
    manifest.token_budget = Some(budget);

    let entries = match manifest.skills.take() {
        Some(given) => given,
        None => Manifest::first_skills(defaults.skills),
    };
    let skills = entries
        .iter()
        .flat_map(|entry| entry.split(','))
        .map(|name| name.trim().to_owned())
        .filter(|name| !name.is_empty())
        .collect();
    manifest.skills = Some(skills);

    manifest.check()
}

/// How many tokens a kind of agent is meant to read.
pub struct RoleBudget {
    pub tokens: u64,
    /// Whether a manifest that gives it more is refused.
    pub is_hard_cap: bool,
}

/// A manifest can give itself any budget, which would otherwise lift the role's in silence.
pub fn check_role_budget(
    manifest: &Manifest,
    role: &RoleBudget,
    messages: &mut Messages,
) -> Result<()> {
    let budget = manifest.token_budget.unwrap_or_default();
    if budget <= role.tokens {
        return Ok(());
    }

    let agent = &manifest.agent;
    let excess = format!(
        "a token budget of {budget} is over {agent}'s budget of {}",
        role.tokens
    );
    if role.is_hard_cap {
        return Err(Error::refused(
            format!("{excess}, which is a hard cap"),
            format!("split the task, or change [roles.{agent}] in .handoff/config.toml"),
        ));
    }
    messages.warn(excess);
    Ok(())
}

/// What was observed of the paths that a manifest names.
#[derive(Default)]
pub struct ReadingEvidence {
    /// The must-read files, the references that are files, and the skills' files, each with its
    /// estimated tokens. There is no estimate where nothing can be read.
    pub reading_list: IndexMap<String, Option<u64>>,
    /// The references and protected paths that are no globs, and do not exist.
    pub absent: HashSet<String>,
}

/// The estimated tokens of the reading list. Refuses a list that is incomplete or over budget.
pub fn check_reading_list(
    manifest: &Manifest,
    evidence: &ReadingEvidence,
    messages: &mut Messages,
) -> Result<u64> {
    let missing: Vec<_> = manifest
        .must_read()
        .iter()
        .filter(|path| !matches!(evidence.reading_list.get(*path), Some(Some(_))))
        .collect();
    if !missing.is_empty() {
        return Err(Error::refused(
            format!("the must-read {} cannot be found", listed(missing)),
            "correct the path, or leave out a file that the agent is to create",
        ));
    }

    // A list that was given as one path would protect none of its files.
    for path in &manifest.files.must_not_touch {
        if path.contains(',') && evidence.absent.contains(path) {
            return Err(Error::refused(
                format!("`{path}` is taken as one path, and there is none like it"),
                "give each path by itself",
            ));
        }
    }

    for path in &manifest.files.reference_only {
        if evidence.absent.contains(path) {
            messages.warn(format!("the reference {path} does not exist"));
        }
    }

    let tokens: u64 = evidence.reading_list.values().flatten().sum();
    let budget = manifest.token_budget.unwrap_or_default();
    if tokens > budget {
        let sizes = evidence
            .reading_list
            .iter()
            .map(|(path, tokens)| (path.as_str(), tokens.unwrap_or(0)));
        return Err(Error::refused(
            format!(
                "the reading list comes to about {tokens} tokens, over the token budget of \
                 {budget}; the largest files are {}",
                largest_files(sizes)
            ),
            format!("name fewer files, or give --token-budget {tokens}"),
        ));
    }

    Ok(tokens)
}

/// Names the few files with the most tokens, as in `a.rs (900), b.rs (40)`.
pub fn largest_files<'a>(sizes: impl Iterator<Item = (&'a str, u64)>) -> String {
    let mut sizes: Vec<_> = sizes.collect();
    sizes.sort_by_key(|(path, tokens)| (Reverse(*tokens), *path));
    sizes.dedup();

    let named: Vec<_> = sizes
        .iter()
        .take(LARGEST_SHOWN)
        .map(|(path, tokens)| format!("{path} ({tokens})"))
        .collect();
    named.join(", ")
}

/// The agent's role context, which it may always write. The dispatch has no id until its event is
/// sealed, so the path holds a placeholder for it.
pub fn role_context_path(state: &State, feature: &str, agent: &str) -> String {
    let role = Role::new(agent).scope("dispatch_id");
    role::path_for(state, feature, &role).replace("-dispatch_id.md", "-<dispatch_id>.md")
}

/// What was observed for a manifest that has passed [`check_reading_list`].
#[derive(Default)]
pub struct TermsEvidence {
    pub estimated_tokens: u64,
    /// What the files of the reading list hold.
    pub inputs: Vec<FileHash>,
    /// Where each path of the manifest, and the role context, leads once symlinks are followed.
    pub real_paths: HashMap<String, String>,
}

pub fn decide_terms(manifest: Manifest, role_context: String, evidence: TermsEvidence) -> Terms {
    let files = &manifest.files;
    let real_paths = &evidence.real_paths;

    let writes = WriteRules {
        own: with_real_paths(&[role_context], &files.may_write, real_paths),
        allowed: vec![".".to_owned()],
        denied: with_real_paths(&files.must_not_touch, &files.reference_only, real_paths),
    };
    let optional = [&files.reference_only[..], &files.may_read].concat();
    let reads = with_real_paths(manifest.must_read(), &optional, real_paths);

    Terms {
        manifest,
        estimated_tokens: evidence.estimated_tokens,
        inputs: evidence.inputs,
        allowance: Allowance { reads, writes },
    }
}

/// Joins two lists, giving each path in both spellings, so that a symlink evades no rule.
fn with_real_paths(
    first: &[String],
    second: &[String],
    real_paths: &HashMap<String, String>,
) -> Vec<String> {
    let mut spellings = IndexSet::new();
    for path in first.iter().chain(second) {
        spellings.insert(path.trim_end_matches('/').to_owned());
        if let Some(real) = real_paths.get(path) {
            spellings.insert(real.clone());
        }
    }
    spellings.into_iter().collect()
}
