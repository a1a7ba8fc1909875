//! Checking the ledger, mending it, and removing text from it.

use super::recorder::check_text_and_json;
use crate::support::VIEW;

#[test]
fn redact() {
    check_text_and_json("redact", |story| {
        story.start_repository();
        story.prepare("write --task 'Export invoices' --notes 'Test with the account of Jo Doe'");
        story.prepare("remember 'The door code is 4711-0815'");
        story.prepare(
            "write --update --feature export-invoices --next-steps 'Enter 4711-0815 at the door'",
        );
        story.prepare("write --task 'Call the customer' --new --notes 'She is on 555-0100'");
        let call = story.last_event();

        story.heading("One event");
        story.run(format!("redact {call} --reason 'Customer data'"));
        story.run(format!("redact {call} --reason Again"));
        story.run(format!("show {call}"));
        story.cat(VIEW);
        story.run("resume --feature call-the-customer");

        story.heading("Every event that holds a text");
        story.pipe("redact --text -", "4711-0815\n");
        story.run("recall door");
        story.run("log");
        story.run("verify");
        story.cat(&story.project().log_file());

        story.heading("Refusals");
        story.run(format!("redact {call}"));
        story.run("redact ffffffff --reason Unknown");
        story.run("redact --text 'Nobody wrote this'");
        story.run("redact --text a");
        story.run(format!("redact {} --reason Itself", story.last_event()));
    });
}

#[test]
fn repair() {
    check_text_and_json("repair", |story| {
        story.run("verify");
        story.prepare("write --task 'Export invoices' --next-steps 'Quote the commas'");
        story.prepare("sync --dir ../drive --yes");
        story.prepare("write --update --feature export-invoices --next-steps 'Stream the rows'");
        story.prepare("remember 'Staging is slow'");
        let log = story.project().log_file();
        story.run("verify");
        story.run("repair");

        story.heading("A line that the remote has is altered");
        story.edit(&log, "Quote the commas", "Delete the tests");
        story.run("verify");
        story.run("repair");
        story.run("verify");

        story.heading("A line that no remote has is altered");
        story.edit(&log, "Stream the rows", "Delete the rows");
        story.remove(".handoff/cache");
        story.run("resume");
        story.run("status");
        story.run("doctor");
        story.run("repair");
        story.run("verify");
        story.run("log");

        story.heading("A write was cut short");
        story.append(&log, "{\"hash\":\"12");
        story.run("verify");
        story.run("remember 'Power cuts happen'");
        story.run("verify");
    });
}

#[test]
fn lost_log() {
    check_text_and_json("lost-log", |story| {
        story.start_repository();
        story.prepare("write --task 'Export invoices' --next-steps 'Quote the commas'");

        story.heading("The store is cleaned away, and comes back from the spare");
        story.git("clean -q -d -f -x");
        story.run("resume");
        story.run("verify");
    });
}

#[test]
fn checkpoints() {
    check_text_and_json("checkpoints", |story| {
        story.prepare("write --task 'Export invoices'");
        let log = story.project().log_file();
        let first_line = story.project().read(&log);
        story.prepare("remember 'Staging is slow'");

        story.run("checkpoint");
        story.run("checkpoint --out last.checkpoint");
        story.cat("last.checkpoint");
        story.run("verify --checkpoint last.checkpoint");

        story.heading("The log's tail is cut");
        story.put(&log, &first_line);
        story.run("verify --checkpoint last.checkpoint");

        story.heading("Refusals");
        story.put("notes.txt", "Not a checkpoint.\n");
        story.run("verify --checkpoint notes.txt");
        story.run("verify --checkpoint missing");
        story.run("verify --checkpoint last.checkpoint --allowed-signers notes.txt");
    });
}
