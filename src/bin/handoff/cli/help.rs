//! The first screen of help: the commands that most people need, then the rest in groups.

use std::fmt::Write;

use clap::Command;

/// A command that is in no group is listed in the last.
const GROUPS: [(&str, &[&str]); 7] = [
    (
        "Commands",
        &[
            "setup", "resume", "write", "status", "check", "import", "remember", "answer", "log",
            "doctor",
        ],
    ),
    (
        "Backlog and gates",
        &["ready", "feature", "workflow", "stage"],
    ),
    (
        "Subagents and their context",
        &["dispatch", "role", "index", "journal", "progress"],
    ),
    (
        "Looking back",
        &["recall", "drift", "show", "diff", "why", "report", "replay"],
    ),
    (
        "Putting things right",
        &["undo", "forget", "redact", "render", "repair"],
    ),
    ("Sharing and proof", &["sync", "verify", "checkpoint"]),
    ("Hosts and shells", &[]),
];

/// The command with its subcommands in groups, which clap cannot do itself.
pub fn with_groups(command: Command) -> Command {
    let heading = *command.get_styles().get_header();
    let literal = *command.get_styles().get_literal();

    let mut listing = String::new();
    for (title, names) in GROUPS {
        let _ = writeln!(listing, "{heading}{title}:{heading:#}");
        for subcommand in members(&command, names) {
            let name = subcommand.get_name();
            let about = subcommand.get_about().unwrap_or_default();
            let _ = writeln!(listing, "  {literal}{name:12}{literal:#}  {about}");
        }
        listing.push('\n');
    }

    command.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n\
         {listing}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

fn members<'a>(command: &'a Command, names: &[&str]) -> Vec<&'a Command> {
    if !names.is_empty() {
        let named = names
            .iter()
            .filter_map(|name| command.find_subcommand(name));
        return named.collect();
    }

    let is_grouped = |name: &str| GROUPS.iter().any(|(_, names)| names.contains(&name));
    let all = command.get_subcommands();
    all.filter(|it| !is_grouped(it.get_name())).collect()
}
