//! Two machines exchange events.

use super::recorder::{Transcript, check_text_and_json};
use crate::support::VIEW;

/// Leaves the story in `project`, with a bare `origin.git` and its clone `laptop` beside it.
fn clone_to_laptop(story: &mut Transcript) {
    story.start_repository();
    story.git("init -q --bare -b main ../origin.git");
    story.git("remote add origin ../origin.git");
    story.git("push -q -u origin main");
    story.git("clone -q ../origin.git ../laptop");
}

#[test]
fn through_a_folder() {
    check_text_and_json("sync-folder", |story| {
        story.prepare("write --task 'Export invoices' --next-steps 'Quote the commas'");
        story.run("sync");
        story.run("sync --dir ../drive");
        story.run("sync --dir ../drive");

        story.heading("Both machines carry on apart");
        story.cd("../laptop");
        story.run("sync --dir ../drive --pull");
        story.run("render");
        story.prepare(
            "write --update --feature export-invoices --actor tom --next-steps 'Use semicolons'",
        );
        story.run("sync --dir ../drive --push --yes");
        story.cd("../project");
        story.prepare(
            "write --update --feature export-invoices --actor maria \
             --notes 'The door code is 4711-0815'",
        );
        let leak = story.last_event();
        story.run("status");
        story.run("sync --dir ../drive");
        story.run("resume");
        story.run("status");

        story.heading("A redaction travels");
        story.cd("../laptop");
        story.prepare("sync --dir ../drive");
        story.cd("../project");
        story.run(format!("redact {leak} --reason 'A door code'"));
        story.run("sync --dir ../drive");
        story.cd("../laptop");
        story.run("sync --dir ../drive");
        story.run("log");
        story.run("verify");

        story.heading("Two machines each keep a rule that they break together");
        story.prepare("feature new F-1 --title 'Dark mode'");
        story.prepare("sync --dir ../drive");
        story.cd("../project");
        story.prepare("feature new F-1 --title Search");
        story.prepare("sync --dir ../drive");
        story.run("status");

        story.heading("A damaged chunk is refused by name");
        let drive = story.project().at("../drive");
        let (chunk, _) = drive.files("").pop_first().unwrap();
        story.append(&format!("../drive/{chunk}"), "damage\n");
        story.cd("../server");
        story.run("sync --dir ../drive");
        story.run("verify");
        story.run("sync --dir ../nowhere --pull");
    });
}

#[test]
fn through_git() {
    check_text_and_json("sync-git", |story| {
        clone_to_laptop(story);
        story.prepare("write --task 'Export invoices' --next-steps 'Quote the commas'");
        story.run("sync");
        story.git("ls-remote --refs origin");
        story.run("sync upstream");

        story.cd("../laptop");
        story.run("sync --pull");
        story.run("resume");

        story.heading("With `auto`, a write pushes and a resume pulls");
        story.put(".handoff/config.toml", "[sync]\nauto = true\n");
        story.prepare("sync --yes");
        story.run("write --update --feature export-invoices --next-steps 'Stream the rows'");
        story.cd("../project");
        story.put(".handoff/config.toml", "[sync]\nauto = true\n");
        story.run("resume");
        story.run("status");
        story.run("verify");
    });
}

#[test]
fn through_commits() {
    check_text_and_json("sync-shared", |story| {
        clone_to_laptop(story);
        story.prepare("write --task 'Export invoices' --next-steps 'Quote the commas'");
        story.commit("Share the view");
        story.git("push -q");

        story.heading("A teammate's view stands in for its event");
        story.cd("../laptop");
        story.git("pull -q");
        story.run("resume");
        story.run("log");

        story.heading("Chunks travel in the working tree");
        story.cd("../project");
        story.run("sync --dir .handoff/shared");
        story.run("write --update --feature export-invoices --next-steps 'Stream the rows'");
        story.git("status --short --untracked-files");
        story.commit("Share the ledger");
        story.git("push -q");
        story.git("clone -q ../origin.git ../cloud");
        story.cd("../cloud");
        story.run("resume");
        story.cat(VIEW);
    });
}
