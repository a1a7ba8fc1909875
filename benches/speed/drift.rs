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

fn large_tree() -> Project {
    let project = Project::with_git();
    for number in 0..20_000 {
        let mut code = String::new();
        for line in 0..60 {
            code += &format!("    let value_{line} = compute({number}, \"some text\", {line});\n");
        }
        if number % 4000 == 7 {
            code += "struct RetryQueue; // TODO: payment\nfn deliver_1() { MAX_ATTEMPTS }\n";
        }
        project.put(&format!("src/m{}/f{number}.rs", number / 100), code);
    }
    project
}

pub fn run() {
    const RESUME: &str = "`resume` with eight patterns over 20,000 files";
    const RIPGREP: &str = "one `rg` run";

    let project = large_tree();
    let patterns = shlex::try_join(PATTERNS).unwrap();
    project.ok(&format!("write --task Search --grep {patterns}"));

    // A search that gave up early would be fast too.
    let drift = &project.json("resume")["drift"];
    assert_eq!(drift["cut_short"], false, "{drift}");
    assert!(drift["patterns"][1]["matches"][2].is_object(), "{drift}");

    let mut timings = Timings::default();
    for _ in 0..5 {
        let mut ripgrep = project.program("rg");
        ripgrep.arg("-n");
        for pattern in PATTERNS {
            ripgrep.args(["-e", pattern]);
        }
        ripgrep.arg(".");

        timings.round([(RESUME, project.command("resume")), (RIPGREP, ripgrep)]);
    }
    timings.compare(RESUME, RIPGREP, 1.5);
}
