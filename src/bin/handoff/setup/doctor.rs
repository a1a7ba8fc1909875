//! Checks what lies outside the ledger: the PATH, each host's wiring, and the hooks' faults.

use std::env;
use std::path::{Path, PathBuf};

use handoff_ledger::Finding;

use super::detect::is_on_path;
use super::edit::Edit;
use super::exclusions::{is_tracked, main_worktree};
use super::part::Goal;
use super::plan::{Plan, is_set_up_locally, wired_at};
use super::scope::{Scope, Site};
use crate::host::Host;
use crate::{fault_log, found_file};

const SHOWN_FAULTS: usize = 5;
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const CLAUDE_LOCAL_SETTINGS: &str = ".claude/settings.local.json";

pub fn findings(root: &Path) -> Vec<Finding> {
    let site = if is_set_up_locally(root) && !has_shared_claude_hooks(root) {
        Site::local(root)
    } else {
        Site::project(root)
    };
    // In the home folder, a project's settings are the user's.
    let user = Site::user().filter(|user| user.root != root);

    let wired = wired_at(&site);
    let wired_for_all = user.as_ref().map(wired_at).unwrap_or_default();
    let mut findings = Vec::new();

    if !wired.is_empty() || !wired_for_all.is_empty() {
        findings.extend(path_finding());
    }
    for host in Host::ALL {
        check_wiring(&site, host, &wired, &mut findings);
    }
    if wired.contains(&Host::Codex) {
        check_codex_approval(&site, &mut findings);
    }

    if let Some(user) = &user {
        for host in &wired_for_all {
            check_wiring(user, *host, &wired_for_all, &mut findings);
        }
        if wired_for_all.contains(&Host::Codex) {
            check_codex_approval(user, &mut findings);
        }
    }

    if wired.contains(&Host::Claude) {
        check_claude_runs_hooks(root, &mut findings);
    }
    for path in [fault_log::path(root), fault_log::former_path(root)] {
        check_fault_log(&path, &mut findings);
    }

    findings
}

fn has_shared_claude_hooks(root: &Path) -> bool {
    found_file::read(&root.join(CLAUDE_SETTINGS)).is_ok_and(|text| text.contains("handoff hook "))
}

pub fn path_finding() -> Option<Finding> {
    let program = env::current_exe().unwrap_or_default();
    if is_fetched_for_one_run(&program) {
        return Some(Finding::new(
            "this `handoff` was fetched for one run, so hosts cannot run it",
            "install it, with `uv tool install` or `npm install --global`",
        ));
    }
    if is_on_path("handoff") {
        return None;
    }

    let folder = program.parent().unwrap_or(&program);
    Some(Finding::new(
        "`handoff` is not on the PATH, so hosts cannot run it",
        format!("add {} to the PATH", folder.display()),
    ))
}

/// npx and uvx keep what they fetch in folders of these names.
fn is_fetched_for_one_run(program: &Path) -> bool {
    program
        .iter()
        .any(|part| part == "_npx" || part == "archive-v0")
}

fn check_wiring(site: &Site, host: Host, wired: &[Host], findings: &mut Vec<Finding>) {
    let plan = Plan::for_host(site, host, Goal::Install);
    let run_setup = format!("run `handoff setup {}{}`", host.name(), site.flag());

    for refusal in &plan.refused {
        let fix = format!("correct that file, then {run_setup}");
        findings.push(Finding::new(refusal, fix));
    }

    if !wired.contains(&host) {
        return;
    }
    for edit in &plan.edits {
        let mut message = format!("{} lacks some of our wiring", edit.path);
        if adds_the_hook_for_prompts(edit) {
            message += "; with it, more is recovered of a session that is cut off";
        }

        if site.scope == Scope::Local && is_tracked(&site.root, &edit.path) {
            let fix = format!(
                "git tracks it, so run `handoff setup {} --user`",
                host.name()
            );
            findings.push(Finding::new(message, fix));
        } else {
            findings.push(Finding::new(message, &run_setup));
        }
    }
}

/// Whether the edit adds the hook for the user's prompts. A set-up that lacks it lacks the other
/// hooks that feed trails too.
fn adds_the_hook_for_prompts(edit: &Edit) -> bool {
    let mentions = |text: &Option<String>| {
        let text = text.as_deref().unwrap_or_default();
        text.matches("UserPromptSubmit").count() + text.matches("BeforeAgent").count()
    };
    mentions(&edit.after) > mentions(&edit.before)
}

/// Codex names the hooks' file in its own config once for each hook that the user has approved.
fn check_codex_approval(site: &Site, findings: &mut Vec<Finding>) {
    let hooks_file = site.in_folder_of(Host::Codex, "hooks.json");
    // If this file cannot be read, the check of the wiring has said so.
    let hooks = found_file::read(&site.root.join(&hooks_file)).unwrap_or_default();
    let ours = hooks.matches("handoff hook ").count();

    let config = match Site::user() {
        Some(user) => {
            let path = user.in_folder_of(Host::Codex, "config.toml");
            read_or_report(&user.root.join(path), findings)
        }
        None => String::new(),
    };
    // On Windows the config has backslashes, which some kinds of TOML string double.
    let with_slashes = |text: &str| text.replace(r"\\", "/").replace('\\', "/");
    let config = with_slashes(&config);

    // In a linked worktree, Codex goes by the file's path in the main one.
    let mut roots = vec![site.root.clone()];
    if site.scope != Scope::User {
        roots.extend(main_worktree(&site.root));
    }
    let approvals_for = |root: &PathBuf| {
        let path = with_slashes(&root.join(&hooks_file).to_string_lossy());
        config.matches(&path).count()
    };

    let approved = roots.iter().map(approvals_for).max().unwrap_or(0);
    if approved < ours {
        findings.push(Finding::new(
            "Codex has not approved these hooks, so it skips them",
            "open /hooks in Codex, and approve each",
        ));
    }
}

fn check_claude_runs_hooks(root: &Path, findings: &mut Vec<Finding>) {
    // If the shared settings cannot be read, the check of the wiring has said so.
    let shared = found_file::read(&root.join(CLAUDE_SETTINGS)).unwrap_or_default();
    let local = read_or_report(&root.join(CLAUDE_LOCAL_SETTINGS), findings);

    for (name, text) in [(CLAUDE_SETTINGS, shared), (CLAUDE_LOCAL_SETTINGS, local)] {
        let without_spaces: String = text.split_whitespace().collect();
        if without_spaces.contains(r#""disableAllHooks":true"#) {
            findings.push(Finding::new(
                format!("{name} turns all hooks off"),
                "remove disableAllHooks from it",
            ));
        }
    }
}

fn check_fault_log(path: &Path, findings: &mut Vec<Finding>) {
    let log = read_or_report(path, findings);

    let fix = format!("see to it, then delete {}", path.display());
    for line in log.lines().rev().take(SHOWN_FAULTS) {
        findings.push(Finding::new(format!("a hook met a fault at {line}"), &fix));
    }
}

/// The text of a file that need not exist. A FIFO or a device in its place is a finding.
fn read_or_report(path: &Path, findings: &mut Vec<Finding>) -> String {
    if found_file::is_special(path) {
        findings.push(Finding::new(
            format!("{}: {}", path.display(), found_file::NOT_REGULAR),
            "remove it, or put a regular file in its place",
        ));
    }
    found_file::read(path).unwrap_or_default()
}
