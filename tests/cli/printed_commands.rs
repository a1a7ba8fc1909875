//! Every command that we print works as printed, whatever the feature is called.

use std::collections::BTreeSet;

use regex::Regex;

use crate::hooks::{context, hook};
use crate::support::{Project, Run};

const NAMES: [&str; 13] = [
    "it's",
    "a\"b",
    "$(touch PWNED)",
    "`touch PWNED`",
    "-rf",
    "--help",
    "a  b;c",
    "=1+1",
    "a|b",
    "~",
    "../up",
    "!x",
    "x\\",
];

/// Commands that between them print most of our hints. `NAME` stands for the feature's name.
const STORY: [&str; 19] = [
    "write --feature=NAME --task T --status blocked --open-questions q --key-files gone.txt",
    "resume",
    "status",
    "index add-output -- NAME A x.md",
    "index create -- NAME",
    "index create -- NAME",
    "index remove -- NAME absent.md",
    "index get-context --session-id s --prompt -- NAME Coder",
    "role show --feature=NAME analyst",
    "feature start -- NAME",
    "feature new --title t -- NAME",
    "feature new --title t -- NAME",
    "stage start design --feature=NAME",
    "feature start -- NAME",
    "stage start build",
    "stage cancel build",
    "stage prompt design",
    "feature close -- NAME",
    "dispatch new --feature=NAME --agent coder --task x --success-criteria ok",
];

/// The commands in a text: between backticks, or from `handoff` to the end of a line.
fn commands_in(text: &str) -> BTreeSet<String> {
    let in_backticks = Regex::new(r"`(handoff (?:'[^']*'|\\.|[^`'])*)`").unwrap();
    let to_the_end = Regex::new(r"(?m)(?:^\s*|: )(handoff [a-z]+ .*)$").unwrap();

    let found = in_backticks
        .captures_iter(text)
        .chain(to_the_end.captures_iter(text));
    found.map(|found| found[1].to_owned()).collect()
}

/// The arguments that a real shell gives to `handoff`.
fn arguments_by_the_shell(project: &Project, command: &str) -> Vec<String> {
    let script = format!("handoff() {{ printf '%s\\0' \"$@\"; }}; {command}");
    let run = Run::of(project.program("sh").args(["-c", &script]), b"").exits(0);
    run.out.split_terminator('\0').map(str::to_owned).collect()
}

#[test]
fn printed_commands_name_the_feature_and_are_understood() {
    for name in NAMES {
        let project = Project::with_git();
        project.ok("workflow init");
        let word = format!("'{}'", name.replace('\'', r"'\''"));

        let mut printed = String::new();
        for step in STORY {
            let run = project.run(&step.replace("NAME", &word));
            printed += &(run.out + &run.err);
        }

        let mut naming = 0;
        for command in commands_in(&printed) {
            let arguments = arguments_by_the_shell(&project, &command);
            let is_the_name = |argument: &String| argument.trim_start_matches("--feature=") == name;
            let takes_a_name =
                command.contains("--feature") || command.starts_with("handoff index");
            if !arguments.iter().any(is_the_name) {
                assert!(!takes_a_name, "`{command}` has lost {name}");
                continue;
            }

            naming += 1;
            let mut handoff = project.program(env!("CARGO_BIN_EXE_handoff"));
            let run = Run::of(handoff.args(&arguments), b"");
            assert_ne!(run.code, 2, "{command}\n{}", run.err);
            assert!(!run.out.contains("Usage:"), "{command}");
        }
        assert!(naming >= 12, "{name}: {naming} commands in\n{printed}");
        assert!(!project.path("PWNED").exists());
    }
}

#[test]
fn a_receipt_has_no_line_of_the_users() {
    let project = Project::new();
    project.ok("index create f");
    project
        .ok("index add-output f A 'x\n- INJECTED'")
        .omits("\n- INJECTED");
}

#[test]
fn spaces_round_an_agents_name_are_dropped() {
    let project = Project::with_git();
    let manifest = r#"{"agent": " coder ", "task": "t", "success_criteria": "s"}"#;
    project
        .pipe("dispatch new --feature f --from -", manifest)
        .prints("You are coder. ")
        .prints("handoff role write coder ");
}

#[test]
fn a_subagents_cut_context_ends_with_a_command_that_shows_it_all() {
    let project = Project::with_git();
    let files: Vec<_> = (0..200)
        .map(|number| format!("docs/coding-standards-security-{number}.md"))
        .collect();
    project.ok("write --feature f --task T");
    project.ok(&format!(
        "index create f --context-files {}",
        files.join(" ")
    ));

    let fields = serde_json::json!({"agent_id": "a", "agent_type": "CoderAgent"});
    let text = context(hook(&project, "SubagentStart", fields));

    let (_, command) = text.rsplit_once("See all: handoff ").unwrap();
    project.ok(command.trim()).prints(&files[199]);
}
