//! Role contexts.

use handoff_ledger::{Ledger, NewRoleContext, Role};
use proptest::prelude::*;
use serde_json::json;

use crate::round_trip::awkward_list;
use crate::support::{Project, assert_contains, assert_fields, seeded};

const FILE: &str = "tasks/shop/.context/analyst-context.md";
const ASK: &str = "role write analyst --status clarification_needed \
    --completed-steps 'Read the cart' --findings Cents --questions 'Which port?' 'Which host?'";

fn shop() -> Project {
    Project::new().with_env("HANDOFF_FEATURE", "shop")
}

#[test]
fn a_first_start_has_no_context_and_leaves_no_file() {
    let project = shop();

    project.ok("role show analyst").prints("no context yet");
    assert_eq!(project.json("role show analyst")["exists"], false);
    assert!(project.files("").is_empty());
}

#[test]
fn steps_accumulate_and_the_file_has_every_section() {
    let project = shop();
    let first = project.record(
        "role write analyst --status in_progress --completed-steps One --findings Cents \
         --assumptions UTC",
    );
    project.ok("role write analyst --status completed --completed-steps One Two --assumptions");

    let expected = "# Analyst Context\n\n\
        ## Status\ncompleted\n\n\
        ## Completed Steps\n- One\n- Two\n\n\
        ## Findings\n- Cents\n\n\
        ## Assumptions\n*(none)*\n\n\
        ## Pending Questions\n*(none)*\n\n\
        ## User Answers\n*(none)*\n\n\
        <!-- handoff-ledger";
    let text = project.read(FILE);
    assert!(text.starts_with(expected), "{text}");

    assert_eq!(
        project.json(&format!("role show analyst --at {first}"))["completed_steps"],
        json!(["One"])
    );
    project.assert_views_come_back(&[FILE]);
}

#[test]
fn questions_go_with_clarification_needed() {
    let project = shop();

    project
        .run("role write analyst --status clarification_needed")
        .exits(1)
        .says("--questions");
    project
        .run("role write analyst --status completed --questions Why")
        .exits(1)
        .says("clarification_needed");
    project
        .run("role write analyst --status completed --task-dir ../out")
        .exits(1)
        .says("outside");

    assert!(project.files("").is_empty());
}

#[test]
fn the_task_folder_names_the_feature_and_is_remembered() {
    let project = Project::new();
    project.ok("role write reviewer --scope tests --status completed --task-dir work/T-7/");
    project.ok("role write Рецензент --status completed --feature T-7");

    assert!(project.views().into_keys().eq([
        "work/T-7/.context/reviewer-context-tests.md",
        "work/T-7/.context/Рецензент-context.md"
    ]));
    project.ok("role list").prints("reviewer:tests");
    project
        .ok("role show reviewer --feature T-7")
        .prints("no context yet");
    project.run("role show reviewer").exits(2).says("--feature");
}

#[test]
fn questions_are_shown_until_a_command_answers_them() {
    let project = shop();
    let hash = project.record(ASK);

    project.run("resume").exits(1).says("Which port?");
    project.ok("write --task Shop");
    project.ok("resume").prints("analyst: Which port?");
    project.ok("status").prints("analyst asks: Which port?");

    project.ok(&format!("answer {}-q1 8080", &hash[..8]));
    project
        .ok("role show analyst")
        .quietly()
        .prints("Which port? → 8080");
    assert_contains(
        &project.read(FILE),
        "## Pending Questions\n- Which host?\n\n## User Answers\n- Which port? → 8080\n",
    );
    project.ok("status").omits("port");
}

#[test]
fn answers_typed_into_the_file_reach_the_role_once() {
    let project = shop();
    project.ok(ASK);

    let heading = "## User Answers\n*(none)*";
    project.edit(FILE, heading, &format!("{heading}\n- Which host? db1"));
    project
        .ok("role show analyst")
        .prints("Which host? → db1")
        .prints("Which port? [");

    // A line that names no question answers the only one that is left.
    project
        .edit(FILE, "db1", "db1\n- 8080")
        .edit(FILE, "\n", "\r\n");
    project.ok("status").omits("Which");

    project
        .ok("role write analyst --status completed")
        .quietly();
    let context = project.json("role show analyst");
    assert_eq!(context["answers"].as_array().unwrap().len(), 2);
    assert_eq!(context["answers"][1]["question"], "Which port?");
    assert_eq!(project.events().len(), 4);
    assert_eq!(project.displaced(), "");
}

#[test]
fn a_file_that_strays_from_the_layout_loses_nothing() {
    let project = shop();
    project.put(
        FILE,
        "# Контекст аналитика\n\n**Status:** completed — ждёт ревью\n\n\
         ### Findings\n1. Суммы в копейках\n\n## Риски\nМиграция\n",
    );
    project.put(
        "tasks/shop/.context/orchestrator-context.md",
        "[2026-01-02 10:00] START: приняли задачу\n[2026-01-02 10:05] PHASE: анализ\n",
    );

    let contexts = project.json("role list --feature shop");
    assert_fields(
        &contexts[0],
        json!({"status": "completed", "findings": ["Суммы в копейках"]}),
    );

    project.ok("role write analyst --status completed --completed-steps Ещё");
    for words in ["ждёт ревью", "Миграция", "Контекст аналитика", "копейках"]
    {
        assert_contains(&project.read(FILE), words);
    }
    project.ok("role show orchestrator").prints("PHASE: анализ");
}

#[test]
fn a_context_comes_from_its_file_or_its_json() {
    let project = shop();
    project.ok(ASK);

    for document in [
        project.read(FILE),
        project.ok("role show analyst --json").out,
    ] {
        let other = shop();
        other.pipe("role write analyst --from -", document).exits(0);

        // The stamps differ, as they name different events.
        assert_eq!(
            other.read(FILE).split("<!--").next(),
            project.read(FILE).split("<!--").next()
        );
    }
}

#[test]
fn the_language_reaches_prompts_and_stray_prose_is_named() {
    let project = shop();
    project.put(".handoff/config.toml", "language = 'ru'");
    let write = |finding: &str| {
        project.ok(&format!(
            "role write a --status completed --findings '{finding}'"
        ))
    };

    write("Класс InvoiceExporter в src/export/invoice_exporter.rs").quietly();
    write("The totals are stored as whole cents").says("Russian");
    write(&format!("Вот:\n{}", "x += 1;\n".repeat(20))).says("pasted");

    project.ok("write --task Счёт");
    for command in ["role show a", "role show b", "resume"] {
        project.ok(command).prints("in Russian (ru)");
    }
}

/// Another project that has only the file must read the same context from it.
fn assert_survives_its_file(new: &NewRoleContext) {
    let role = Role::new("analyst").feature("shop");
    let project = Project::new();
    let ledger = Ledger::open(&project.root).unwrap();
    ledger.write_role_context(&role, new).unwrap();

    let clone = Project::new();
    clone.put(FILE, project.read(FILE));

    let ours = ledger.role_context(&role).unwrap();
    let theirs = Ledger::open(&clone.root)
        .unwrap()
        .role_context(&role)
        .unwrap();
    assert_eq!(ours.status, theirs.status);
    assert_eq!(ours.completed_steps, theirs.completed_steps);
    assert_eq!(ours.findings, theirs.findings);
    assert_eq!(ours.assumptions, theirs.assumptions);
    assert_eq!(ours.questions, theirs.questions);
    assert_eq!(ours.sections, theirs.sections);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_context_survives_its_file(lists in prop::array::uniform4(awkward_list())) {
        let [steps, findings, assumptions, questions] = lists;
        let new = NewRoleContext::new()
            .completed_steps(steps)
            .findings(findings)
            .assumptions(assumptions)
            .questions(questions);

        assert_survives_its_file(&new);
    }
}
