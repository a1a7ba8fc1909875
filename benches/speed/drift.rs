//! A resume whose patterns send it through the whole of a large tree.

use crate::support::Project;
use crate::timing::Timings;

const PATTERNS: [&str; 8] = [
    "struct RetryQueue",
    r"fn deliver_\d+\(",
    "TODO.*payment",
    "MAX_ATTEMPTS",
    "class [A-Z]\\w+Exporter",
    "impl Drop for Lease",
    "absent_everywhere",
    "(?i)deprecated api",
];

pub fn run() {
    let project = Project::with_git();
    for number in 0..20_000 {
        let code: String = (0..60)
            .map(|line| {
                format!("    let value_{line} = compute({number}, \"some text\", {line});\n")
            })
            .collect();
        let rare = if number % 4000 == 7 {
            "struct RetryQueue; // TODO: payment\nfn deliver_1() { MAX_ATTEMPTS }\n"
        } else {
            ""
        };
        project.put(&format!("src/m{}/f{number}.rs", number / 100), code + rare);
    }
    project.ok(&format!(
        "write --task Search --grep {}",
        shlex::try_join(PATTERNS).unwrap()
    ));
    let drift = &project.json("resume")["drift"];
    assert!(
        drift["cut_short"] == false && drift["patterns"][1]["matches"][2].is_object(),
        "{drift}"
    );
    let mut timings = Timings::default();
    for _ in 0..5 {
        let mut ripgrep = project.program("rg");
        ripgrep
            .arg("-n")
            .args(PATTERNS.iter().flat_map(|pattern| ["-e", pattern]))
            .arg(".");
        timings.round([
            (
                "`resume` with eight patterns over 20,000 files",
                project.command("resume"),
            ),
            ("one `rg` run", ripgrep),
        ]);
    }
    timings.compare(
        "`resume` with eight patterns over 20,000 files",
        "one `rg` run",
        1.5,
    );
}
