//! Masking secrets, and redacting what is stored already.

use crate::support::{JSONL, Project, TABLE, VIEW};

const PLAIN: &str = "hunter2 \"Zebra\"";

#[track_caller]
fn assert_nowhere(project: &Project, text: &str) {
    for (name, bytes) in project.at("..").files("") {
        let searched = format!("{name}{}", String::from_utf8_lossy(&bytes)).to_lowercase();
        assert!(!searched.contains(&text.to_lowercase()), "it is in {name}");
    }
}

#[test]
fn a_key_reaches_no_file_and_no_name() {
    let project = Project::with_git();
    project.put(JSONL, "");
    let random = "q7Zr2LmX9cVb4NwK8sTd1YhF6gJp3AeU";
    let key = format!("sk-{random}");

    let write = format!(
        "write --task 'Use {key}' --notes 'line\n{key}' --next-steps {key} --also-progress-log"
    );
    project.ok(&write).says("secret").omits(random);

    project.ok("index create i");
    for command in [
        "remember @",
        "role write r --feature f --status completed --findings @",
        "journal create j @",
        "index add-output i A p '{\"k\": \"@\"}'",
    ] {
        project.ok(&command.replace('@', &key)).says("secret");
    }

    // A name cannot be masked, so it is refused.
    for command in [
        "write --task T --feature @",
        "index create @",
        "role write @ --feature f --status completed",
    ] {
        project
            .run(&command.replace('@', &key))
            .exits(1)
            .says("looks like a secret")
            .omits(random);
    }

    let note = format!("# Rotate {key}\nhttps://me:{random}@host/");
    let imported = project.pipe("import - --json", note).says("secret").json();
    project
        .ok(&format!("show {} --source", imported["files"][0]["hash"]))
        .prints("# Rotate [masked]\nhttps://me:[masked]@host/");

    project
        .put(VIEW, format!("# Typed {key}"))
        .put(TABLE, &key)
        .ok("write --task T --also-progress-log");

    // A search builds an index, which is one more file to hold it.
    project.ok("recall use");
    assert_nowhere(&project, &random[..12]);
}

#[test]
fn config_adds_patterns_or_turns_masking_off() {
    let project = Project::new();
    let write = "write --task T --notes 'pin=1234 https://a:b@c'";

    project
        .put(".handoff/config.toml", r"secrets.patterns = ['pin=(\d+)']")
        .ok(write);
    assert_eq!(
        project.json("resume")["notes"],
        "pin=[masked] https://a:[masked]@c"
    );

    project
        .put(".handoff/config.toml", "secrets.enabled = false")
        .ok(write)
        .omits("warning");
    assert_eq!(project.json("resume")["notes"], "pin=1234 https://a:b@c");

    project
        .put(".handoff/config.toml", "secrets.patterns = ['(']")
        .run(write)
        .exits(1)
        .says("no valid regex");
}

/// A project with [`PLAIN`] in six events, a displaced file and the views of two worktrees.
fn leaky() -> Project {
    let project = Project::with_git();
    project.git("worktree add -q -b side ../side");
    project
        .put(TABLE, format!("My plan: {PLAIN}"))
        .put(JSONL, "");

    let write = format!(
        "write --task T --next-steps '{PLAIN}' --decisions 'Keep {PLAIN}' --also-progress-log"
    );
    project.ok(&write);
    project.at("../side").put(JSONL, "").ok(&write);

    project.ok("index create t");
    for command in [
        "remember '@'",
        "recall zebra",
        "role write r --feature t --status completed --findings '@'",
        "journal create t '@'",
        "index add-output t A 'out/@'",
    ] {
        project.ok(&command.replace('@', PLAIN));
    }

    project.ok("write --task T --notes Innocent --decisions Stays");
    project
}

#[test]
fn redacting_a_text_removes_it_from_every_file_of_ours() {
    let project = leaky();
    project.put("mine.txt", PLAIN);

    project
        .pipe("redact --text -", format!("{PLAIN}\n"))
        .exits(0)
        .prints("Redacted 6 events")
        .prints("the file mine.txt")
        .prints("git history")
        .omits("Zebra");

    project.remove("mine.txt");
    assert_nowhere(&project, "zebra");
    project.ok("verify").omits("note");
    project.ok("resume").prints("Innocent").prints("Stays");
    project.ok("render --check");

    project
        .at("../side")
        .ok("write --task T --also-progress-log")
        .omits("recorded 1");

    project.git("clean -fdxq");
    project.ok("verify");
    assert_nowhere(&project, "zebra");
}

#[test]
fn redacting_an_event_names_others_with_its_text() {
    let project = Project::new();
    let first = project.record("write --task T --status blocked --notes 'Something private'");
    let second = project.record("write --feature t --update");

    project
        .run(&format!("redact {first}"))
        .exits(2)
        .says("--reason");
    project
        .ok(&format!("redact {first} --reason Private"))
        .prints(&second[..12]);

    project.ok(&format!("show {first}")).prints("redacted");
    project
        .ok(&format!("resume --at {first}"))
        .prints("blocked")
        .omits("Something");
}

#[cfg(target_os = "linux")]
#[test]
fn a_redaction_that_dies_at_any_step_loses_nothing_else_and_can_be_finished() {
    let redact = format!("redact --text '{PLAIN}'");
    let mut deaths = 0;
    let mut deaths_before_erasing = 0;

    loop {
        let project = leaky();
        let dying = crate::faults::failing(&project, "none").with_env("DIE_AT_RENAME", deaths + 1);
        let run = dying.run(&redact);
        if run.code == 0 {
            break;
        }
        run.exits(137);
        deaths += 1;

        // The text is hidden at once, and `verify` tells of it for as long as the log holds it.
        let report = project.ok("verify");
        if project.read(&project.log_file()).contains("Zebra") {
            report.prints("hidden but still on disk");
            deaths_before_erasing += 1;
        }
        project.ok("log --json").omits("Zebra");

        project.ok("write --feature t --update");
        project.ok(&redact);

        project.ok("verify").omits("still on disk");
        project.ok("resume").prints("Innocent");
        assert_nowhere(&project, "zebra");
    }

    assert!(deaths >= 5, "{deaths}");
    assert!(deaths_before_erasing > 0);
}

#[test]
fn a_reason_does_not_keep_what_it_withdraws() {
    let project = Project::new();
    let hash = project.record("write --task Deploy --notes 'log in with my_pass_77 as usual'");

    project.ok(&format!("redact {hash} --reason 'leaked my_pass_77.'"));

    project
        .ok("log")
        .prints("leaked [redacted].")
        .omits("my_pass_77");
}
