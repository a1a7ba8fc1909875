//! Journals.

use serde_json::json;

use crate::support::{Project, VIEW, assert_contains, assert_lacks};

pub struct FullJournal {
    pub project: Project,
    pub id: String,
    /// The path of its view.
    pub view: String,
}

/// A journal with every section filled.
pub fn full() -> FullJournal {
    let project = Project::new();
    let created = project.json(
        "journal create shop 'Sell things' --context-files g.md --reference-files old.rs \
         --exit-criteria 'It sells'",
    );

    let update = json!({
        "priorities": {"releaseSlice": "v1"},
        "contracts": [{"type": "api", "name": "Pay", "status": "draft"}],
    });
    for command in [
        "update shop --bounded-context sales --module cart --vertical-slice pay --stories 'I pay' \
         --rice-score 80 --wsjf-score 4.5",
        &format!("update shop '{update}'"),
        "stage-complete shop Design a.md --outputs b.md",
        "decide shop 'Use cents' --rationale 'Floats drift'",
        "add-file shop cart.rs",
        "update shop --status completed --contract api Pay pay.yml final \
         --adr ADR-1 Cents adr/1.md",
    ] {
        project.ok(&format!("journal {command}")).quietly();
    }

    let id = created["sessionId"].as_str().unwrap().to_owned();
    let view = format!(".tmp/sessions/{id}/context.md");
    FullJournal { project, id, view }
}

#[test]
fn the_view_has_every_section_and_forgets_nothing() {
    let FullJournal { project, id, view } = full();
    let journal = project.json(&format!("journal load {id}"));
    let created = journal["created"].as_str().unwrap();
    let decided = journal["decisions"][0]["timestamp"].as_str().unwrap();

    let expected = format!(
        "# Task Context: shop\n\n\
         Session ID: {id}\nCreated: {created}\nStatus: completed\n\n\
         ## Current Request\nSell things\n\n\
         ## Context Files to Load\n- g.md\n\n\
         ## Reference Files\n- old.rs\n\n\
         ## Architecture\n- Bounded Context: sales\n- Module: cart\n- Vertical Slice: pay\n\n\
         ## User Stories\n- I pay\n\n\
         ## Priorities\n- RICE Score: 80\n- WSJF Score: 4.5\n- Release Slice: v1\n\n\
         ## Contracts\n- api: Pay (final)\n  Path: pay.yml\n\n\
         ## Architectural Decision Records\n- ADR-1: Cents\n  Path: adr/1.md\n\n\
         ## Progress\nCurrent Stage: Stage 0: Context Loading\n\n\
         Completed Stages:\n- Design\n\n\
         Stage Outputs:\n- Design:\n  - a.md\n  - b.md\n\n\
         ## Key Decisions\n- [{decided}] Use cents\n  Rationale: Floats drift\n\n\
         ## Files Created\n- cart.rs\n\n\
         ## Exit Criteria\n- [x] It sells\n"
    );
    assert_eq!(project.read(&view), expected);

    project.ok("journal summary shop").prints(
        "  Completed Stages: 1\n  Decisions Made: 1\n  Files Created: 1\n  Exit Criteria: 1/1\n",
    );
    project.assert_views_come_back(&[&view]);

    let first = &project.events()[0]["hash"];
    assert_eq!(
        project.json(&format!("journal load shop --at {first}"))["files"],
        json!([])
    );
}

#[test]
fn a_journal_and_a_handoff_share_their_decisions() {
    let FullJournal { project, view, .. } = full();

    project
        .ok("write --feature shop --task Shop --decisions 'No coupons'")
        .quietly();
    project.ok("journal decide shop 'Ship Monday'").quietly();
    assert_eq!(
        project.json("resume")["decisions"],
        json!(["Use cents — Floats drift", "No coupons", "Ship Monday"])
    );

    let decision = &project.json("journal load shop")["decisions"][0]["id"];
    project.ok(&format!("forget {decision}"));
    for file in [&view, VIEW] {
        assert_contains(&project.read(file), "No coupons");
        assert_lacks(&project.read(file), "Use cents");
    }
    project.ok("render --check");
}

#[test]
fn bad_input_is_named() {
    let project = full().project;

    project
        .run("journal load absent")
        .exits(1)
        .says("journal list");
    project
        .run(r#"journal update shop '{"storys": []}'"#)
        .exits(1)
        .says("storys");
    project.run("journal update shop").exits(2);
    project
        .run("journal create shop ''")
        .exits(1)
        .says("request is empty");
}
