//! The tree of commands, as the binary's help gives it.

use super::Project;

/// The names that a help page lists under `Commands:` and in the groups after that, without `help` itself.
pub fn subcommands_in(help: &str) -> Vec<&str> {
    let ends_the_groups = |line: &str| line.ends_with("ptions:") || line == "Arguments:";

    help.lines()
        .skip_while(|line| *line != "Commands:")
        .take_while(|line| !ends_the_groups(line))
        .filter(|line| line.starts_with("  "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect()
}

/// What `handoff COMMAND -h` prints.
pub struct HelpPage {
    /// The words after `handoff`, such as `feature list`. It is empty for the first page.
    pub command: String,
    pub text: String,
}

/// Every command's page, each followed by those of its subcommands.
pub fn help_pages() -> Vec<HelpPage> {
    pages_from(&Project::new(), "")
}

fn pages_from(project: &Project, command: &str) -> Vec<HelpPage> {
    let text = project.ok(&format!("{command} -h")).out;

    let mut pages = vec![HelpPage {
        command: command.trim_start().to_owned(),
        text: text.clone(),
    }];
    for name in subcommands_in(&text) {
        pages.extend(pages_from(project, &format!("{command} {name}")));
    }
    pages
}
