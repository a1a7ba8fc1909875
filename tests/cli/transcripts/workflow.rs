//! A feature's way through stages and gates.

use super::recorder::{Transcript, check_text_and_json};
use crate::workflow::WORKFLOW;

/// A workflow with one stage of each kind.
pub const SHORT_WORKFLOW: &str = "\
writable: [work/]
product: '*'
stages:
  - name: build
    owner: implementer
    input: [README.md]
    output: [work/<feature_id>/build.md]
  - name: review_gate
    owner: reviewer
    input: [work/<feature_id>/build.md]
    output: [work/<feature_id>/review.json]
  - name: close
    owner: leader
    input: [work/<feature_id>/review.json]
    output: [work/<feature_id>/close.md]
";

/// Commits the short workflow, and starts the feature F-1.
pub fn start_feature(story: &mut Transcript) {
    story.put(WORKFLOW, SHORT_WORKFLOW);
    story.commit("Add the workflow");
    story.prepare("feature new F-1 --title 'Export invoices' --description 'As CSV, by month'");
    story.prepare("feature start F-1");
}

fn show_views(story: &mut Transcript) {
    story.cat("backlog/features.json");
    story.cat("work/current.md");
    story.cat("work/history.md");
    story.cat("work/runtime-status.json");
}

#[test]
fn starter() {
    check_text_and_json("workflow-starter", |story| {
        story.start_repository();
        story.run("workflow check");
        story.run("stage list");

        story.heading("The starter, over a backlog that was kept by hand");
        story.put(
            "backlog/features.json",
            r#"[{"id": "F-0", "title": "Old idea", "status": "pending", "priority": 2}]"#,
        );
        story.put("work/current.md", "# Ours\n\nAsk Maria first.\n");
        story.run("workflow init");
        story.run("workflow init");
        story.run("workflow check");
        story.run("stage list");
        story.commit("Add the workflow");

        story.heading("A feature starts");
        story.run("feature new F-1 --title 'Export invoices'");
        story.run("stage start design --feature F-1");
        story.run("feature start F-1");
        story.run("feature start F-0");
        story.run("stage prompt design");
        story.edit("work/current.md", "Ask Maria first.", "Ask Maria or Tom.");
        story.run("stage start design");
        show_views(story);

        story.heading("Mistakes in the workflow");
        story.edit(WORKFLOW, "    output:", "    ouput:");
        story.run("workflow check");
        story.run("stage list");
    });
}

fn build_with_setbacks(story: &mut Transcript) {
    story.heading("Stages go in order, and belong to their owners");
    story.run("stage start review_gate");
    story.run("stage start biuld");
    story.run("stage start build --role reviewer");
    story.run("stage finish build");
    story.run("stage allows --write src/export.py");
    story.run("stage start build --role implementer");
    story.run("stage allows --write src/export.py");
    story.run("stage allows --write .git/config");
    story.run("stage allows --read README.md");
    story.run("stage finish build");

    story.heading("The build is blocked, called off, and then finished");
    story.run("stage block build --needs work/sample.csv --reason 'No sample'");
    story.run("status");
    story.run("stage start build");
    story.run("stage cancel build --reason 'Wait for the sample'");
    story.put("work/sample.csv", "id,total\n");
    story.run("stage start build");
    story.edit("src/export.py", "return rows", "return ','.join(rows)");
    story.put("work/F-1/build.md", "Joined the rows.\n");
    story.run("stage finish build");
    story.run("stage list");
}

fn reject_then_approve(story: &mut Transcript) {
    story.heading("The gate rejects");
    story.run("stage start review_gate");
    story.run("stage allows --write src/export.py");
    story.run("stage allows --read migrations/001.sql");
    story.put("work/F-1/review.json", "Looks fine to me");
    story.run("stage finish review_gate");
    story.put(
        "work/F-1/review.json",
        r#"{"verdict": "rejected", "reason": "Commas are not quoted"}"#,
    );
    story.run("stage finish review_gate");
    show_views(story);
    story.run("stage prompt build");
    story.run("resume");
    story.run("feature close F-1");

    story.heading("The work is redone, and approved");
    story.run("stage start build");
    story.run("stage finish build");
    story.put("work/F-1/build.md", "Quoted the commas.\n");
    story.run("stage finish build");
    story.run("stage start review_gate");
    story.put("work/F-1/review.json", r#"{"verdict": "approved"}"#);
    story.edit("README.md", "small", "large");
    story.run("stage finish review_gate");
    story.edit("README.md", "large", "small");
    story.run("stage finish review_gate");
}

#[test]
fn gates() {
    check_text_and_json("workflow-gates", |story| {
        story.start_repository();
        story.git("init -q --bare -b main ../origin.git");
        story.git("remote add origin ../origin.git");
        story.git("push -q -u origin main");
        start_feature(story);

        build_with_setbacks(story);
        reject_then_approve(story);

        story.heading("A later change makes the approval stale until it is undone");
        story.edit("src/export.py", "','", "';'");
        story.run("stage list");
        story.run("status");
        story.run("stage start close");
        story.run("feature close F-1");
        story.edit("src/export.py", "';'", "','");

        story.heading("The last stage closes, commits and pushes");
        story.run("write --feature F-1 --task 'Export invoices' --status done");
        story.run("resume");
        story.run("stage start close");
        story.put("work/F-1/close.md", "Delivered.\n");
        story.run("stage finish close");
        story.git("log -1 --format=%B --name-only origin/main");
        show_views(story);
        story.run("workflow check");
        story.run("why src/export.py");
        story.run("why work/F-1/review.json");
        story.run("log -n 30");
        story.run("diff 10m");
    });
}

#[test]
fn runners() {
    const AGENT: &str = r#"cat > /dev/null
echo "$HANDOFF_ROLE works on $HANDOFF_STAGE of $HANDOFF_FEATURE"
case $HANDOFF_STAGE in
    review_gate) echo '{"verdict": "pass"}' > work/F-1/review.json ;;
    *) echo Done. > "work/F-1/$HANDOFF_STAGE.md" ;;
esac
"#;

    check_text_and_json("workflow-runners", |story| {
        story.start_repository();
        story.put("agent.sh", AGENT);
        story.put("work/F-1/.keep", "");
        start_feature(story);

        story.heading("Runners that fail");
        story.run("stage run build");
        story.run("stage run build --runner emacs");
        story.run("stage run build -- no-such-program");
        story.run("stage run build -- sh -c 'exit 7'");
        story.run("stage run build -- sh -c true");
        story.run("stage run build --timeout 1s -- sleep 60");
        story.run("stage list");

        story.heading("A runner that does the work");
        story.run("stage run build -- sh agent.sh");
        story.run("workflow run --no-commit -- sh agent.sh");
        story.run("feature close F-1 --no-push");
        story.git("log -1 --format=%B --name-only");
        story.run("log");
    });
}

#[test]
fn backlog() {
    const AGENT: &str = r#"cat > /dev/null
case $HANDOFF_FEATURE:$HANDOFF_STAGE in
    dunning:build) echo half > src/dunning.py; echo "no mail server"; exit 1 ;;
    *:review_gate) echo '{"verdict": "pass"}' > "work/$HANDOFF_FEATURE/review.json" ;;
    *) echo Done. > "work/$HANDOFF_FEATURE/$HANDOFF_STAGE.md" ;;
esac
"#;

    check_text_and_json("workflow-backlog", |story| {
        story.start_repository();
        story.put("agent.sh", AGENT);
        story.put(WORKFLOW, SHORT_WORKFLOW);
        story.commit("Add the workflow");
        story.prepare("feature new export --title 'Export invoices' --description 'As CSV'");
        story.prepare("feature new dunning --title 'Dunning emails' --priority 1");
        story.prepare("feature new fees --title 'Late fees' --after dunning");

        story.heading("What is ready is claimed, and given back");
        story.run("ready");
        story.run("feature edit dunning --after fees");
        story.run("ready --claim");
        story.run("feature park dunning --reason 'Ask about the tone'");
        story.run("resume --feature export");

        story.heading("A night");
        story.run("workflow run --all -- sh agent.sh");
        story.run("status");
        story.run("ready");
    });
}
