//! Notes as people and their agents really write them, and what the next agent is told of them.

mod ages;
mod briefs;
mod edits;
mod families;
mod fields;
mod files;

use serde_json::Value;

use crate::support::Project;

/// A repository that holds the note, uncommitted, and has imported it.
fn imported(path: &str, text: &str) -> Project {
    let project = Project::with_git();
    project
        .put(path, text)
        .ok(&format!("import {path}"))
        .quietly();
    project
}

fn read_as(path: &str, text: &str) -> Value {
    imported(path, text).json("resume")
}

fn read(text: &str) -> Value {
    read_as("HANDOFF.md", text)
}

fn commit_on(project: &Project, day: &str, subject: &str) {
    let time = format!("{day}T10:00:00Z");
    project.with_env("GIT_AUTHOR_DATE", time).commit(subject);
}
