//! Set up once, and used where people really work: in subfolders, submodules, worktrees and odd clones.

mod clones;
mod first_screen;
mod mcp;
mod plugins;
mod projects;
mod sessions;
mod setups;

use serde_json::{Value, json};

use crate::support::{Project, Run};

fn home() -> Project {
    Project::new().at("..")
}

/// A repository in a folder of the home folder, with one commit.
fn repository(home: &Project, name: &str) -> Project {
    home.put(&format!("{name}/src/a.rs"), "a\n");
    let project = home.at(name);
    project.git("init -q -b main");
    project.commit("Start");
    project
}

/// Sends Claude Code's payload for the session `s1` to a hook with these flags.
fn send(project: &Project, flags: &str, event: &str, mut fields: Value) -> Run {
    fields["hook_event_name"] = json!(event);
    fields["cwd"] = json!(project.root);
    if fields.get("session_id").is_none() {
        fields["session_id"] = json!("s1");
    }

    let run = project.pipe(&format!("hook claude {flags}"), fields.to_string());
    run.exits(0).quietly()
}

fn file_call(tool: &str, path: impl serde::Serialize) -> Value {
    json!({"tool_name": tool, "tool_input": {"file_path": path}})
}

fn in_claudes_shell(project: &Project, session: &str) -> Project {
    let project = project.with_env("CLAUDECODE", 1);
    project.with_env("CLAUDE_CODE_SESSION_ID", session)
}

/// Binds the session `s1` to a dispatch that must keep out of `forbidden/`.
fn bind_to_a_dispatch(project: &Project) {
    let made = project.json(
        "dispatch new --agent coder --task Work --success-criteria Done --must-not-touch forbidden/ \
         --reference-only src/a.rs",
    );
    let claim = format!("handoff dispatch claim {}", made["id"].as_str().unwrap());
    let call = json!({"tool_name": "Bash", "tool_input": {"command": claim}});
    send(project, "", "PreToolUse", call);
}
