//! The manual's examples, run as they are written, and its links.
//!
//! A page's `console` blocks are one session, in the repository that "Getting started" makes. A line
//! that starts with `$ ` is a command, and what follows it is all that it prints. A command must
//! succeed, unless it ends with `# exits 1`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::promises::assert_snapshot;
use crate::support::{Project, Run};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const OPENING: &str = "```console\n";
const CLOSING: &str = "```\n";
/// 2026-03-02 at 09:00 UTC. Each command runs a minute after the one before.
const START_SECONDS: u64 = 1_772_442_000;

struct Terminal {
    project: Project,
    seconds: u64,
}

impl Terminal {
    fn in_a_new_repository() -> Self {
        let binary = Path::new(env!("CARGO_BIN_EXE_handoff"));
        let folder = binary.parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        let mut terminal = Self {
            project: Project::new().with_env("PATH", path),
            seconds: START_SECONDS,
        };

        terminal.run("git init -q -b main");
        terminal.run("mkdir src && echo 'pub struct RetryQueue;' > src/queue.rs");
        terminal.run("git add src && git commit -qm 'Add the queue'");
        terminal
    }

    /// What the command prints, on both streams.
    fn run(&mut self, command: &str) -> String {
        self.seconds += 60;
        let git_date = format!("{} +0000", self.seconds);
        let mut shell = self.project.program("sh");
        shell
            .args(["-c", &format!("exec 2>&1\n{command}")])
            .env("TZ", "UTC")
            .env("HANDOFF_TEST_NOW", (self.seconds * 1_000_000).to_string())
            .env("HANDOFF_TEST_SEED", self.seconds.to_string())
            .env("GIT_AUTHOR_DATE", &git_date)
            .env("GIT_COMMITTER_DATE", &git_date);

        let code = i32::from(command.trim_end().ends_with("# exits 1"));
        let run = Run::of(&mut shell, b"");
        assert_eq!(run.code, code, "{command}{}", run.out);

        let home = self.project.root.parent().unwrap();
        run.out.replace(home.to_str().unwrap(), "~")
    }

    /// The block's commands, each with what it prints today.
    fn replay(&mut self, block: &str) -> String {
        let mut replayed = String::new();
        let mut command = String::new();

        for line in block.split_inclusive('\n') {
            if command.is_empty() && !line.starts_with("$ ") {
                continue;
            }

            command += line;
            if !line.ends_with("\\\n") {
                replayed += &command;
                replayed += &self.run(&command["$ ".len()..]);
                command.clear();
            }
        }
        replayed
    }
}

fn with_todays_output(page: &str) -> String {
    let mut terminal = Terminal::in_a_new_repository();
    let mut pieces = page.split(OPENING);
    let mut replayed = pieces.next().unwrap().to_owned();

    for piece in pieces {
        let (block, prose) = piece.split_once(CLOSING).unwrap();
        replayed += &[OPENING, &terminal.replay(block), CLOSING, prose].concat();
    }
    replayed
}

/// One test for each guide, so that a failure names its page.
macro_rules! guides {
    ($($name:ident),* $(,)?) => {
        const GUIDES: &[&str] = &[$(stringify!($name)),*];

        mod examples_print_what_is_shown {
            $(
                #[test]
                fn $name() {
                    super::check_examples(stringify!($name));
                }
            )*
        }
    };
}

guides!(
    audit,
    backlog,
    briefs,
    getting_started,
    handoffs,
    history,
    hosts,
    import,
    recovery,
    sdks,
    secrets,
    subagents,
    teams,
    views,
    workflow,
);

fn path_of(guide: &str) -> String {
    format!("docs/{}.md", guide.replace('_', "-"))
}

fn check_examples(guide: &str) {
    let path = path_of(guide);
    let page = fs::read_to_string(Path::new(ROOT).join(&path)).unwrap();

    assert!(page.contains(OPENING), "{path} has no example");
    assert_snapshot(&path, &with_todays_output(&page));
}

/// The Markdown files that are directly in a folder of the repository, by their paths from its root.
fn pages_in(folder: &str) -> BTreeSet<String> {
    let mut pages = BTreeSet::new();

    for file in fs::read_dir(Path::new(ROOT).join(folder)).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".md") {
            pages.insert(format!("{folder}/{name}"));
        }
    }
    pages
}

#[test]
fn every_guide_has_its_examples_run() {
    let tested: BTreeSet<_> = GUIDES.iter().map(|guide| path_of(guide)).collect();

    assert_eq!(tested, pages_in("docs"));
}

/// The names by which GitHub lets a link reach each heading of a page.
fn anchors_of(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut heading = None;

    for event in Parser::new(page) {
        match (event, &mut heading) {
            (Event::Start(Tag::Heading { .. }), _) => heading = Some(String::new()),
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.push_str(&text),
            (Event::End(TagEnd::Heading(_)), _) => anchors.extend(heading.take()),
            _ => {}
        }
    }

    for anchor in &mut anchors {
        anchor.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
        *anchor = anchor.to_lowercase().replace(' ', "-");
    }
    anchors
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() {
        page.to_owned()
    } else {
        page.with_file_name(file)
    };

    if anchor.is_empty() {
        return target.exists();
    }

    let text = fs::read_to_string(target).unwrap_or_default();
    anchors_of(&text).iter().any(|known| known == anchor)
}

#[test]
fn every_link_leads_to_a_page_and_its_heading() {
    let folders = [
        ".",
        "docs",
        "docs/development",
        "docs/reference",
        "ledger-format",
    ];
    let mut broken = Vec::new();

    for path in folders.into_iter().flat_map(pages_in) {
        let page = Path::new(ROOT).join(&path);
        let text = fs::read_to_string(&page).unwrap();

        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
                && !leads_somewhere(&page, &dest_url)
            {
                broken.push(format!("{path}: {dest_url}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
