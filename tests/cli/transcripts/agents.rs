//! What agents keep for each other: context indexes, role contexts, journals and memory.

use super::recorder::{DAY, check_text_and_json};

#[test]
fn index() {
    check_text_and_json("index", |story| {
        story.start_repository();
        story.put("docs/architecture.md", "One service, one database.\n");
        story.put("docs/user-stories.md", "As a clerk, I export a month.\n");
        story.put("docs/standards.md", "Every function has a test.\n");
        story.run("index list");

        story.heading("An index grows");
        story.run(
            "index create billing --context-files docs/architecture.md docs/user-stories.md \
             --reference-files src/export.py",
        );
        story.run("index add-files billing --context-files docs/standards.md docs/missing.md");
        story.put("out/arch.json", "{\"layers\": 2}\n");
        story.run(
            r#"index add-output billing ArchitectureAnalyzer out/arch.json '{"module": "tax"}'"#,
        );
        story.run("index add-output billing TaskManager out/tasks.json");
        story.run("index remove billing docs/missing.md");
        story.cat(".tmp/context-index");
        story.run("index show billing");
        story.run("index list");

        story.heading("Each agent gets its part");
        story.run("index get-context billing StoryMapper");
        story.run("index get-context billing StoryMapper --prompt --task 'Map the stories'");
        story.run("index get-context billing ArchitectureAnalyzer --explain");
        story.put("out/arch.json", "{\"layers\": 3}\n");
        story.run("index get-context billing TaskManager");
        story.run("why out/arch.json");
        story.run("log");

        story.heading("Refusals");
        story.run("index create billing");
        story.run("index show biling");
        story.run("index add-files billing");
        story.run("index add-output billing Coder out/a.json '[1]'");
        story.run("index remove billing docs/unknown.md");
    });
}

#[test]
fn roles() {
    const CONTEXT: &str = "tasks/billing/.context/analyst-context.md";

    check_text_and_json("roles", |story| {
        story.start_repository();
        story.run("role list");
        story.run("role show analyst --feature billing");

        story.heading("A role stops with questions");
        story.run(
            "role write analyst --feature billing --status clarification_needed \
             --completed-steps 'Read src/export.py' --findings 'Totals are in cents' \
             --assumptions 'One currency' --questions 'Round per line?' 'Which encoding?'",
        );
        let asked = story.last_event();
        story.cat(CONTEXT);
        story.run("status");

        story.heading("One is answered by command, and one in the file");
        story.run(format!("answer {asked}-q1 'Per invoice' --actor maria"));
        story.cat(CONTEXT);
        story.append(CONTEXT, "- Which encoding? UTF-8\n");
        story.run("role show analyst --feature billing");
        story.run(
            "role write analyst --feature billing --status completed --completed-steps Planning",
        );
        story.cat(CONTEXT);

        story.heading("A scoped context from Markdown, in a folder of its own");
        story.pipe(
            "role write reviewer --scope api --task-dir work/T-7 --from -",
            "# Reviewer Context\n## Status\nimplementation_error\n## Findings\n- No paging\n\
             ## Risks\nLarge months time out.\n",
        );
        story.cat("work");
        story.run("role show reviewer --scope api --feature T-7");
        story.run("role list");
        story.run("role list --task-dir work/T-7");
        story.prepare(
            "role write qa --feature billing --status clarification_needed --questions Who?",
        );
        story.run("resume");
        story.prepare("write --feature billing --task 'Export invoices'");
        story.run("resume");
        story.run("log");

        story.heading("Refusals");
        story.run("role write analyst --feature billing");
        story.run("role write analyst --feature billing --status clarification_needed");
        story.run("role write analyst --feature billing --status completed --questions Why?");
        story.run("role write analyst --status completed");
    });
}

#[test]
fn journal() {
    check_text_and_json("journal", |story| {
        story.run("journal list");

        story.heading("A journal is begun and filled");
        story.run(
            "journal create billing 'Export invoices as CSV' --context-files docs/standards.md \
             --reference-files src/export.py --exit-criteria 'Opens in a spreadsheet'",
        );
        story.cat(".tmp/sessions");
        story.run(
            "journal update billing --current-stage Design --stories 'A clerk exports a month' \
             --bounded-context Billing --module invoicer --vertical-slice export \
             --rice-score 12.5 --wsjf-score 8 --release-slice v2 \
             --contract api Export api/export.yml draft --adr ADR-1 'Use cents' adr/1.md",
        );
        story.run("journal stage-complete billing Design out/arch.json");
        story.run("journal decide billing 'No BOM' --rationale 'The importer rejects it'");
        story.run("journal add-file billing src/csv.py tests/test_csv.py");
        story.run("journal summary billing");

        story.heading("It is completed");
        story.run(r#"journal update billing '{"status": "completed"}'"#);
        story.cat(".tmp/sessions");
        story.run("journal load billing");
        story.run("journal list");
        story.prepare("write --feature billing --task 'Export invoices'");
        story.run("resume");
        story.run("log");

        story.heading("Refusals");
        story.run("journal load unknown");
        story.run("journal update billing");
        story.run("journal update billing --status finished");
        story.run(r#"journal update billing '{"stage": "Design"}'"#);
    });
}

#[test]
fn memory() {
    check_text_and_json("memory", |story| {
        story.run("recall staging");

        story.heading("Facts are saved and found");
        story.run("remember 'Staging rejects TLS 1.3' --kind environment --tag staging network");
        let first = story.last_event();
        story.run("remember 'The staging database is reset on Mondays' --feature billing");
        story.run("remember 'Staging rejects TLS 1.3' --kind environment --tag staging network");
        let repeated = story.last_event();
        story.wait(3 * DAY);
        story.run("recall staging");
        story.run("recall staging -n 1");
        story.run("recall rejected --kind environment --tag network");
        story.run("recall kubernetes");

        story.heading("A repeated fact stands under its later id alone, by which it is forgotten");
        story.run(format!("forget {first}-m1"));
        story.run(format!("forget {repeated}-m1"));
        story.run("recall staging");
        story.run("log");

        story.heading("Refusals");
        story.run("remember ''");
        story.run("remember Something --kind rumour");
    });
}
