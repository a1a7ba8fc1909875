//! Subagents: their manifests, the guard, and what they hand back.

use super::recorder::{check, check_text_and_json};

pub const NEW_DISPATCH: &str = "dispatch new --feature billing --agent bug-hunter \
    --task 'Fix the totals' --success-criteria 'pytest passes' --failing-file src/export.py \
    --scope direct-imports-one-level --must-read src/export.py --reference-only README.md \
    --must-not-touch migrations/ --constraints 'No new packages' --output-format 'A summary' \
    --verification-agent verifier";

#[test]
fn dispatch() {
    check_text_and_json("dispatch", |story| {
        story.start_repository();
        story.prepare("write --feature billing --task Export --constraints 'Keep the API'");
        story.run("dispatch list");

        story.heading("A subagent is dispatched");
        story.run(NEW_DISPATCH);
        let id = story.last_dispatch();
        story.run(format!("dispatch claim {id} --session-id s2"));
        story.run(format!("dispatch allows {id} --read src/money.py"));
        story.run(format!("dispatch allows {id} --read migrations/001.sql"));
        story.run(format!("dispatch allows {id} --write README.md"));
        story.run(format!("dispatch allows {id} --write ../outside"));
        story.run(format!("dispatch verify {id} --verdict approved"));
        story.run("status");

        story.heading("It changes what it must not");
        story.edit("src/money.py", "amount * 100", "round(amount * 100)");
        story.edit("migrations/001.sql", "id int", "id bigint");
        story.put("src/rounding.py", "HALF_UP = True\n");
        story.run(format!(
            "dispatch return {id} --files src/money.py src/export.py"
        ));
        story.run("dispatch list --open");
        story.run("resume");

        story.heading("The manifest is widened, and the work comes back");
        story.run(format!(
            "dispatch amend {id} --allow-write migrations/001.sql \
             --must-read tests/test_export.py --token-budget 50000"
        ));
        story.run(format!(
            "dispatch return {id} --files src/money.py src/rounding.py migrations/001.sql \
             --verification 'pytest: 4 passed'"
        ));
        story.run(format!(
            "dispatch verify {id} --verdict rejected --notes 'No test'"
        ));
        story.run("status");
        story.run(format!(
            "dispatch verify {id} --verdict approved --actor verifier"
        ));
        story.run(format!("dispatch show {id}"));
        story.run(format!("dispatch cancel {id}"));
        story.run("why src/money.py");
        story.run("log");
    });
}

#[test]
fn manifests() {
    check_text_and_json("dispatch-manifests", |story| {
        story.start_repository();
        story.put(".claude/skills/pytest/SKILL.md", "Run pytest -q.\n");
        story.put(
            ".claude/data/toolsheds.json",
            r#"{"toolsheds": {"testing": {"agent": "test-engineer", "skills": ["pytest"],
                "context_scope": ["test-files"], "token_budget": 9000}}}"#,
        );

        story.heading("A manifest in JSON, with a toolshed's defaults");
        story.pipe(
            "dispatch new --from -",
            r#"{"toolshed": "testing", "task": "Test the export", "success_criteria": "Green"}"#,
        );
        let id = story.last_dispatch();
        story.run(format!("dispatch cancel {id} --reason 'Not needed'"));
        story.run(format!("dispatch claim {id}"));
        story.run("dispatch list");

        story.heading("Refusals");
        let start = "dispatch new --agent coder --task Fix";
        story.run(start);
        story.run(format!(
            "{start} --success-criteria Green --must-read src/gone.py"
        ));
        story.run(format!(
            "{start} --success-criteria Green --scope src/ --token-budget 5"
        ));
        story.run(format!(
            "{start} --success-criteria Green --skills a b c d e f g"
        ));
        story.pipe("dispatch new --from -", r#"{"task": "Fix", "budget": 1}"#);
        story.run("dispatch show ffffffff");
    });
}

#[test]
fn schema() {
    check("dispatch-schema", |story| {
        story.run("dispatch schema");
    });
}
