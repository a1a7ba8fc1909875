//! Workflows, the backlog and its views.

use serde_json::json;

use crate::support::{Project, assert_contains, assert_lacks};

pub const WORKFLOW: &str = "harness/workflow.stages.yml";
const BACKLOG: &str = "backlog/features.json";
const VIEWS: [&str; 4] = [
    BACKLOG,
    "work/current.md",
    "work/history.md",
    "work/runtime-status.json",
];

/// A repository with the starter workflow, and F-1 in progress.
pub fn started() -> Project {
    let project = Project::with_git();
    project.put("src/app.py", "print(1)\n").ok("workflow init");
    project.commit("Add the workflow");
    project.ok("feature new F-1 --title 'Export invoices'");
    project.ok("feature start F-1");
    project
}

#[test]
fn init_is_safe_to_run_again_and_says_that_closing_pushes() {
    let project = Project::new();
    project
        .put("AGENTS.md", "Ours.\n")
        .ok("workflow init")
        .prints("kept AGENTS.md")
        .prints("--no-push")
        .quietly();

    project.put("spec/tech.md", "Rust.\n");
    let before = project.views();
    assert_eq!(project.json("workflow init")["created"], json!([]));
    assert_eq!(project.views(), before);
    project.ok("workflow check").prints("ok: 6 stages");
}

#[test]
fn a_mistake_has_a_line_and_a_column() {
    for (text, place, fault) in [
        (
            "- name: a\n  owner: b\n  ouput: [x]\n",
            "line 3, column 3",
            "ouput",
        ),
        ("stages:\n  - name: a\n", "line 2", "owner"),
        (
            "- {name: a, owner: b}\n- {name: a, owner: b}\n",
            "line 2, column 10",
            "already",
        ),
        (
            "- name: a_gate\n  owner: b\n",
            "line 1, column 9",
            "no output",
        ),
        (
            "- name: a\n  owner: b\n  output: [../x]\n",
            "line 3",
            "outside",
        ),
        (
            "- name: a\n  owner: b\n  output: x/<feature>.md\n",
            "line 3",
            "placeholder",
        ),
        ("- name: a\n  owner: [\n", "line", "unclosed bracket"),
        (
            "- {name: review-gate, owner: b}\n",
            "line 1",
            "looks like a gate",
        ),
        ("", "line 1", "no list"),
    ] {
        Project::new()
            .put(WORKFLOW, text)
            .run("workflow check")
            .exits(1)
            .says(place)
            .says(fault);
    }
}

#[test]
fn of_eight_processes_starting_different_features_one_wins() {
    let project = Project::with_git();
    project.ok("workflow init");
    for number in 0..8 {
        project.ok(&format!("feature new F-{number}"));
    }

    let mut codes: Vec<_> = std::thread::scope(|scope| {
        let project = &project;
        let starts: Vec<_> = (0..8)
            .map(|number| {
                scope.spawn(move || project.run(&format!("feature start F-{number}")).code)
            })
            .collect();
        starts
            .into_iter()
            .map(|start| start.join().unwrap())
            .collect()
    });

    codes.sort();
    assert_eq!(codes, [0, 1, 1, 1, 1, 1, 1, 1]);
    assert_eq!(project.read(BACKLOG).matches("in_progress").count(), 1);
}

#[test]
fn each_worktree_has_its_own_feature_in_progress() {
    let project = started();
    project.git("worktree add -q ../other -b other");
    let other = project.at("../other");

    other
        .run("stage start design --feature F-1")
        .exits(1)
        .says("handoff feature start F-1");

    let created = other.json("feature new --title Second");
    other.ok(&format!("feature start {}", created["feature"]));
    assert_contains(&other.read("work/current.md"), "Second");
    assert_lacks(&other.read("work/current.md"), "Export");
}

#[test]
fn only_its_gates_close_a_started_feature() {
    let project = started();

    project
        .ok("write --feature F-1 --task Export --status done")
        .says("only through its gates");
    project.ok("resume").prints("at stage design (architect)");
    project
        .run("feature close F-1")
        .exits(1)
        .says("handoff stage start design --feature F-1");
    project.ok("feature close --idle 0s").prints("Nothing");

    // Editing the backlog's view opens no gate.
    project
        .edit(BACKLOG, "in_progress", "done")
        .edit(BACKLOG, "pending", "approved");
    project
        .run("workflow check")
        .exits(1)
        .prints("has not passed its gates");
    project.run("feature close F-1").exits(1);

    // Nor does taking the gates out of the workflow.
    project.put(WORKFLOW, "- {name: build, owner: me}\n");
    project
        .run("feature close F-1")
        .exits(1)
        .says("has left the workflow");
    project.ok("feature abandon F-1").says("displaced");
}

#[test]
fn an_existing_backlog_and_its_pages_are_kept() {
    let project = Project::with_git();
    project.put("work/current.md", "# Mine\r\nStill true.\r\n");
    project.put("work/history.md", "It began.\n");

    project.put(BACKLOG, "[{\"id\": 1},]");
    project.run("workflow init").exits(1).says("not valid JSON");

    let backlog = json!([
        {
            "id": "F-1", "title": "Old", "status": "done",
            "gates": {"review": true, "qa": true}, "priority": 2,
        },
        {"id": "F-2", "title": "Under way", "status": "in_progress"},
    ]);
    project.put(BACKLOG, backlog.to_string());
    project
        .ok("workflow init")
        .says("imported 2 features")
        .omits("displaced");

    let old = &project.read_json(BACKLOG)["features"][0];
    assert_eq!(old["gates"], json!({"reviewer": true, "qa": true}));
    assert_eq!(old["priority"], 2);
    project
        .run("workflow check")
        .exits(1)
        .prints("`F-1` is done, but its gate `review_gate` is not approved");

    project.edit("work/current.md", "Still true.", "Still true. And more.");
    project.ok("stage start design").quietly();

    let current = project.read("work/current.md");
    assert!(current.starts_with("# Mine\nStill true. And more.\n"));
    assert!(project.read("work/history.md").starts_with("It began."));
    project.assert_views_come_back(&VIEWS);
}

#[test]
fn a_running_stage_on_a_pending_feature_is_rejected() {
    let project = Project::new();
    project.ok("workflow init");
    project.ok("feature new F-1");
    project.put(
        "work/runtime-status.json",
        r#"{"state": "running", "feature_id": "F-1"}"#,
    );

    project.run("workflow check").exits(1).prints("pending");
}

#[test]
fn a_project_without_a_workflow_gets_none_of_its_views() {
    let project = Project::new();

    project.ok("feature new F-1");
    project.ok("feature edit F-1 --title Better");
    project.ok("feature start F-1");
    project.ok("render");

    project
        .ok("feature list")
        .prints("in_progress")
        .prints("Better");
    assert!(project.views().is_empty());
}
