//! Questions about what happened: filters, `diff`, `why`, `status` and the report.

use std::io::{BufRead, BufReader};
use std::iter::repeat_n;
use std::process::Stdio;

use serde_json::json;

use crate::support::forge::Chain;
use crate::support::{Project, assert_contains, assert_fields, field_of_each};

/// The feature of each event that the filter lets through.
fn found(project: &Project, filter: &str) -> Vec<String> {
    let events = project.ok(&format!("log --json {filter}")).json_lines();
    field_of_each(&events.into(), "feature")
}

#[test]
fn each_filter_finds_its_events_and_no_others() {
    let project = Project::with_git();
    project
        .ok("write --feature a --task 'Retry the webhooks' --key-files '`src/lib/a.rs:3` — why'");
    let first = project.git("rev-parse --short HEAD");

    project.git("checkout -qb side");
    project.commit("More");
    project.ok("role write reviewer --feature b --status completed \
         --findings 'Счета выгружены' '请求超时了'");
    assert_eq!(found(&project, "--role reviewer"), ["b"]);

    project.ok("index create c --context-files src/library/b.rs");

    for (filter, features) in [
        ("--branch side", &["c", "b"][..]),
        (&format!("--commit {}", first.trim()), &["a"]),
        ("--commit HEAD --type index", &["c"]),
        ("--path src/lib", &["a"]),
        ("--path ./src/", &["c", "a"]),
        ("--grep 'WEBHOOK retrying'", &["a"]),
        ("--grep 'webhook absent'", &[]),
        ("--grep счет", &["b"]),
        ("--grep 超时", &["b"]),
        ("--grep '\" OR *'", &[]),
        ("--path src --since 1h --feature c", &["c"]),
        ("--path src --until yesterday", &[]),
    ] {
        assert_eq!(found(&project, filter), features, "{filter}");
    }
    assert_eq!(found(&project.at("src"), "--path ./library/b.rs"), ["c"]);
}

#[test]
fn the_index_follows_late_events_redactions_and_its_own_damage() {
    let project = Project::new();
    let hash = project.record("write --feature new --task 'Common word'");
    assert_eq!(found(&project, "--grep common"), ["new"]);

    // Older events arrive after the index was filled.
    let mut chain = Chain::new(1);
    let lines = chain.lines(
        "memory.saved",
        "old",
        repeat_n(json!({"text": "common"}), 700),
    );
    project.put(&chain.file(), lines);
    assert_eq!(found(&project, "--grep common").len(), 701);
    assert_eq!(found(&project, "--grep common -n 2"), ["new", "old"]);
    assert_eq!(found(&project, "--grep common --at 2024-01-01").len(), 700);

    project.damage_search_indexes();
    assert_eq!(found(&project, "--grep word"), ["new"]);

    project.ok(&format!("redact {hash} --reason Private"));
    assert!(found(&project, "--grep word").is_empty());
}

#[test]
fn follow_prints_what_comes() {
    let project = Project::new();
    project.ok("remember 'apples before'");

    let mut follower = project
        .command("log --follow --grep apples")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let first = lines.next().unwrap().unwrap();

    project.ok("remember pears");
    project.ok("remember 'apples after'");
    let second = lines.next().unwrap().unwrap();
    follower.kill().unwrap();
    follower.wait().unwrap();

    assert_contains(&first, "apples before");
    assert_contains(&second, "apples after");
}

#[test]
fn no_cell_of_the_csv_is_a_formula() {
    let project = Project::new();
    project.ok("write --feature '=cmd()' --actor @me --task 'a \"b\",\nc'");

    let csv = project.ok("log --format csv").out;

    assert_contains(&csv, r#","'=cmd()","'@me","#);
    assert_contains(&csv, r#"a ""b"", c"#);
    assert_eq!(csv.lines().count(), 2);
}

#[test]
fn diff_gives_what_changed_between_two_points() {
    let project = Project::new();
    let first = project.record("write --feature f --task Export --next-steps Kept Dropped");
    project.run("diff").exits(1).says("not two handoffs");

    project.ok("role write qa --feature f --status completed --findings Fine");
    project.ok("write --feature f --status blocked --next-steps Kept Added");
    project.ok("remember Later");

    project
        .ok("diff")
        .prints("- Dropped\n    + Added")
        .prints("- in_progress\n    + blocked")
        .prints("roles.qa.findings")
        .omits("Kept")
        .omits("Later");
    project.ok(&format!("diff {first} now")).prints("Later");
    project.ok("diff yesterday --feature f").prints("+ Kept");
    assert_eq!(
        project.json(&format!("diff {first} {first}"))["changes"],
        json!([])
    );
}

#[test]
fn why_traces_a_file_through_stages_and_gates() {
    let project = crate::stages::approved();
    project.ok("stage start design");
    project
        .put("work/artifacts/F-1/architect.md", "Another design.")
        .ok("stage finish design");
    project.ok("stage start build");
    project
        .put("src/app.py", "print(3)\n")
        .put("work/artifacts/F-1/implementer.md", "Again.")
        .ok("stage finish build");

    project
        .ok("why src/app.py")
        .prints("by implementer in stage build")
        .prints("by architect in stage design")
        .prints("in qa_gate of F-1, but not as it is now")
        .prints("Nothing upstream");

    project.put("spec/tech.md", "Changed.");
    let why = project.json("why src/app.py");
    assert_fields(
        &why,
        json!({"state": "unchanged", "upstream_changed": true}),
    );
    assert_eq!(why["inputs"][2]["state"], "changed");

    project
        .run("why README.md")
        .exits(1)
        .says("--path README.md");
}

#[test]
fn why_follows_the_index_and_dispatches() {
    let project = crate::dispatch::code();
    project.ok("index create f");
    project.ok("index add-output f ArchitectureAnalyzer style.css");
    project.ok("index add-output f StoryMapper src/b.ts");

    let id = crate::dispatch::dispatch(&project, "--feature f --must-read src/b.ts src/a.ts");
    project
        .put("src/a.ts", "Done.")
        .ok(&format!("dispatch return {id} --files src/a.ts"));
    project.ok("write --feature f --task T --artifacts src/a.ts");

    project
        .ok("why src/a.ts")
        .prints(&format!("by coder in dispatch {id}"))
        .prints("by StoryMapper")
        .prints("by ArchitectureAnalyzer")
        .prints("Nothing upstream");
}

#[test]
fn status_shows_all_that_waits() {
    let project = crate::stages::approved();
    project.ok(
        "write --feature F-1 --task Export --key-files src/app.py --open-questions 'Which port?'",
    );
    let id = crate::dispatch::dispatch(&project, "");
    project.put("src/app.py", "print(9)\n");

    project
        .ok("status")
        .prints("Which port?")
        .prints("review_gate is stale")
        .prints("qa_gate stale")
        .prints("src/app.py is changed")
        .prints(&id);
}

#[test]
fn a_report_states_its_window_and_the_damage() {
    let project = Project::new();
    let mut chain = Chain::new(1);
    let lines = chain.lines(
        "memory.saved",
        "f",
        repeat_n(json!({"text": "</script>"}), 2100),
    );
    project.put(&chain.file(), lines + "damage\n");

    project
        .ok("report -o r.html")
        .prints("the latest 2000 events; the ledger is damaged");

    // The page has two scripts of its own, and recorded text closes no more.
    assert_eq!(project.read("r.html").matches("</script>").count(), 2);
}
