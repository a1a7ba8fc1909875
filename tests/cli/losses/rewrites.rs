//! A redaction or a repair moves the log's lines under a process that is reading them.

use std::time::{Duration, Instant};

use super::hashes_in;
use super::stepped::Stepped;
use crate::support::Project;

#[derive(Clone, Copy, Debug)]
enum Rewrite {
    Redaction,
    Repair,
}

impl Rewrite {
    const ALL: [Self; 2] = [Self::Redaction, Self::Repair];

    /// Puts something long into the log, which the command that is returned takes out again.
    fn prepare(self, project: &Project) -> String {
        let long = "private words ".repeat(300);
        let hash = project.record(&format!("write --task Leak --notes '{long}'"));

        match self {
            Self::Redaction => format!("redact {hash} --reason r"),
            Self::Repair => {
                let log = project.log_file();
                project.append(&log, &format!("{long}\n"));
                "repair".to_owned()
            }
        }
    }
}

fn remember_facts(project: &Project) {
    for number in 0..12 {
        project.ok(&format!("remember 'fact {number}'"));
    }
}

#[test]
fn a_rewrite_at_any_point_of_a_sync_strands_no_event() {
    let points = [
        "before reaching the remote",
        "before reading from an offset",
        "before publishing",
    ];

    for rewrite in Rewrite::ALL {
        for point in points {
            let project = Project::with_git();
            let remote = project.at("../remote").root;
            let sync = format!("sync --dir {} --yes", remote.display());
            let command = rewrite.prepare(&project);
            project.ok("remember 'sent early'");
            project.ok(&sync);
            remember_facts(&project);

            let mut racing = Stepped::start(&project, &sync);
            racing.run_to("before reaching the remote");
            racing.run_to(point);
            project.ok(&command);
            racing.finish().exits(0);
            project.ok(&sync);

            let clone = project.at("../clone");
            clone.ok(&format!("{sync} --pull"));
            assert_eq!(
                hashes_in(&clone),
                hashes_in(&project),
                "{rewrite:?} {point}"
            );
        }
    }
}

#[test]
fn a_redaction_during_verify_raises_no_alarm() {
    let project = Project::with_git();
    let command = Rewrite::Redaction.prepare(&project);
    remember_facts(&project);

    let mut verify = Stepped::start(&project, "verify");
    verify.run_to("before verifying");
    project.ok(&command);

    verify.finish().exits(0).prints("14 intact events");
}

#[test]
fn verify_raises_no_alarm_halfway_through_a_redaction() {
    for point in ["before a rewrite", "after a rewrite"] {
        let project = super::impatient(&Project::with_git());
        let command = Rewrite::Redaction.prepare(&project);
        remember_facts(&project);

        let mut redact = Stepped::start(&project, &command);
        redact.run_to(point);
        project.ok("verify").prints("14 intact events");
        redact.finish().exits(0);
    }
}

#[test]
fn a_rewrite_during_a_search_hides_no_match() {
    for rewrite in Rewrite::ALL {
        for search in ["log --grep fact", "recall fact --limit 50"] {
            let project = Project::with_git();
            let command = rewrite.prepare(&project);
            project.ok("remember 'an early one'");
            project.run(search);
            remember_facts(&project);

            let mut racing = Stepped::start(&project, search);
            racing.run_to("before reading from an offset");
            project.ok(&command);

            for run in [racing.finish().exits(0), project.ok(search)] {
                assert_eq!(run.out.matches("fact ").count(), 12, "{rewrite:?} {run:?}");
            }
        }
    }
}

#[test]
fn a_rewrite_during_a_read_changes_no_answer() {
    for rewrite in Rewrite::ALL {
        let project = Project::with_git();
        let command = rewrite.prepare(&project);
        project.ok("write --new --task Later --next-steps 'The last step'");

        let mut resume = Stepped::start(&project, "resume");
        resume.run_to("before folding the log");
        project.ok(&command);

        resume.finish().exits(0).quietly().prints("The last step");
    }
}

#[test]
fn a_follower_sees_each_event_once_across_a_rewrite() {
    for rewrite in Rewrite::ALL {
        let project = Project::with_git();
        let command = rewrite.prepare(&project);
        project.ok("remember early");

        let mut follower = Stepped::start(&project, "log --follow");
        follower.run_to("before reading from an offset");
        project.ok("remember just-before");
        project.ok(&command);
        project.ok("remember just-after");
        follower.release();

        let deadline = Instant::now() + Duration::from_secs(60);
        while !follower.printed().contains("just-after") && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        let followed = follower.printed();
        for text in ["early", "just-before", "just-after"] {
            assert_eq!(followed.matches(text).count(), 1, "{rewrite:?}\n{followed}");
        }
    }
}
