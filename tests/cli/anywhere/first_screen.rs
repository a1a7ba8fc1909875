//! What a newcomer reads and types.

use crate::support::Project;
use crate::support::help::subcommands_in;

#[test]
fn help_opens_with_ten_commands_and_lists_every_other_once() {
    let project = Project::new();
    let help = project.ok("--help").out;

    let (_, first) = help.split_once("Commands:\n").unwrap();
    let (first, _) = first.split_once("\n\n").unwrap();
    assert_eq!(first.lines().count(), 10);

    // Completions come from the parser's own list.
    let completions = project.ok("completions bash").out;
    let mut all: Vec<_> = completions
        .lines()
        .filter_map(|it| it.trim().strip_prefix("handoff,")?.strip_suffix(')'))
        .collect();
    all.retain(|name| *name != "help");
    let mut listed = subcommands_in(&help);
    all.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, all);
}

#[test]
fn the_feature_may_be_given_as_a_flag() {
    let project = Project::new();
    project.ok("index create --feature billing --context-files a.md");
    project.ok("--feature billing index add-output coder out.md '{\"k\":1}'");
    project.ok("index add-files --feature=billing --reference-files b.rs");
    project.ok("index get-context --feature billing reviewer");
    assert_eq!(
        project.json("index show --feature billing"),
        project.json("index show billing")
    );
    project
        .ok("index show billing --feature billing")
        .prints("out.md")
        .prints("b.rs");

    let id = project.json("journal create --feature billing 'Bill people'")["sessionId"].take();
    project.ok("journal decide --feature billing Cents 'No floats'");
    project.ok(&format!("journal decide {id} Monthly --feature billing"));
    let journal = project.json("journal load --feature billing");
    assert_eq!(journal["decisions"][0]["rationale"], "No floats");
    assert_eq!(journal["decisions"][1]["decision"], "Monthly");
}

#[test]
fn times_are_read_as_people_type_them() {
    // Midnight before Friday, 13 March 2026.
    const FRIDAY: u64 = 1_773_360_000;
    let project = Project::new();
    let after =
        |hours: u64| project.with_env("HANDOFF_TEST_NOW", (FRIDAY + hours * 3600) * 1_000_000);
    for hours in [11, 13, 24 + 10] {
        after(hours).ok(&format!("remember 'At {hours}'"));
    }

    let now = after(24 + 15);
    for (since, count) in [
        ("yesterday", 3),
        ("yesterday 12:00", 2),
        ("Yesterday at 12pm", 2),
        ("friday noon", 2),
        ("last saturday", 3),
        ("saturday", 1),
        ("today 9:30am", 1),
        ("10:30", 0),
    ] {
        let events = now
            .ok(&format!("log --json --since '{since}'"))
            .json_lines();
        assert_eq!(events.len(), count, "{since}");
    }
    now.run("log --since 'yesterday 25:00'")
        .exits(2)
        .says("is not a time");
}

#[test]
fn the_variable_names_the_feature_where_a_word_is_missing() {
    let project = Project::new().with_env("HANDOFF_FEATURE", "billing");
    project.ok("index create --context-files a.md");
    project.ok("index create search --context-files b.md");

    project.ok("index show").prints("a.md");
    project.ok("index show search").prints("b.md");
    project.ok("journal create 'Bill people'");
    project.ok("journal load billing").prints("Bill people");
}
