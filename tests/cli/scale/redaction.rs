//! Nobody has to build the cache again after a redaction.

use super::{EVENTS, assert_same_without_the_cache, bytes_read, handoffs, long_ledger};
use crate::support::Project;
use crate::support::forge::Chain;

const CODE: &str = "zebra-4471";

#[test]
fn a_redaction_reads_the_log_but_does_not_fold_it_again() {
    let (project, chain) = long_ledger();
    let leaked = project.record(&format!("write --feature keys --task T --notes {CODE}"));
    let earlier = project.ok("log -n 2 --json --feature queue").json_lines();
    let earlier = earlier[0]["hash"].as_str().unwrap();

    project.ok(&format!("redact {leaked} --reason r"));

    // A cache that was built anew would have restore points from before the redaction.
    let log_size = project.read(&chain.file()).len();
    assert!(bytes_read(&project, "status") < log_size / 4);
    assert!(bytes_read(&project, &format!("--at {earlier} status")) > log_size / 2);
    assert_eq!(project.json("status")["events"], EVENTS + 2);
}

#[test]
fn the_kept_cache_has_lost_the_text_and_finds_every_line_that_has_moved() {
    let project = Project::with_git();
    let mut other = Chain::new(1);
    project.put(
        &other.file(),
        handoffs(&mut other, 40, &["queue", "mailer"]),
    );
    for number in 0..40 {
        let notes = if number % 9 == 2 { CODE } else { "nothing" };
        project.ok(&format!(
            "write --feature f{number} --task 'Use {notes}' --decisions '{notes} it is'"
        ));
    }

    project.ok(&format!("redact --text {CODE} --reason r"));
    project.ok("redact --text 'Rework the mailer' --reason r");

    for (path, bytes) in project.files(".handoff/cache") {
        assert!(
            memchr::memmem::find(&bytes, CODE.as_bytes()).is_none(),
            "{path}"
        );
    }
    let queries = [
        "log -n 200",
        "status",
        "resume --feature f39",
        "resume --feature queue",
    ];
    assert_same_without_the_cache(&project, &queries.map(|query| format!("{query} --json")));
}
