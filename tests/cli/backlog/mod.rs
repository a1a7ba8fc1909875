//! What is ready, who holds it, and tickets from other trackers.

#[cfg(unix)]
mod claims;
mod ready;
mod trackers;

use serde_json::Value;

use crate::support::Project;

/// The ids of the tickets that can start, in order and between spaces.
fn ready_ids(project: &Project) -> String {
    let found = project.json("ready --all");
    let tickets = found["ready"].as_array().unwrap().iter();
    let ids: Vec<_> = tickets.map(|it| it["id"].as_str().unwrap()).collect();
    ids.join(" ")
}

#[track_caller]
fn blocked(project: &Project, id: &str) -> Value {
    let found = project.json("ready --all");
    let mut tickets = found["blocked"].as_array().unwrap().iter();
    let ticket = tickets.find(|ticket| ticket["id"] == id);
    ticket
        .unwrap_or_else(|| panic!("{id} is not blocked: {found:#}"))
        .clone()
}

fn with_tickets(tickets: &[&str]) -> Project {
    let project = Project::with_git();
    project.put(".handoff/config.toml", "");
    project.put(".gitignore", ".claude/\n").commit("Set up");

    for ticket in tickets {
        project.ok(&format!("feature new {ticket}"));
    }
    project
}
