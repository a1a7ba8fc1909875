//! What is seen of sessions, and what the next one is told of it.

mod asking;
mod formats;
pub mod host;
mod overlaps;
mod privacy;
mod recovery;

use serde_json::Value;

use crate::support::Project;

const REQUEST: &str = "Make the CSV export quote commas. Do not add a dependency.";

/// A repository in which hooks are at work, and nothing has been recorded.
pub fn set_up() -> Project {
    let project = Project::with_git();
    project.put(".handoff/config.toml", "");
    project.put(".gitignore", ".claude/\n").commit("Set up");
    project
}

fn recovered(project: &Project) -> Value {
    project.json("resume")["recovered"].take()
}
