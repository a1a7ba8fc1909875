//! The released commands, flags, arguments and values, read from their help.

use regex::Regex;

use super::surface::Surface;
use super::{RELEASES, frozen};
use crate::support::Project;
use crate::support::help::{HelpPage, help_pages};

/// The lines of the part of a help page that starts with this heading.
fn section<'a>(help: &'a str, heading: &str) -> Vec<&'a str> {
    help.lines()
        .skip_while(|line| *line != heading)
        .skip(1)
        .take_while(|line| !line.is_empty())
        .map(str::trim)
        .collect()
}

/// The pages of a command reference, which prints the global options only once.
fn pages_of(reference: &str) -> Vec<HelpPage> {
    let globals = section(reference, "Global options:").join("\n");
    let page = Regex::new(r"(?s)## handoff ?([^\n]*)\n\n```text\n(.*?)\n```").unwrap();

    page.captures_iter(reference)
        .map(|found| HelpPage {
            command: found[1].to_owned(),
            text: format!("{}\n\nGlobal options:\n{globals}", &found[2]),
        })
        .collect()
}

/// Reads help pages. The names of values are only labels, so it keeps their shape alone.
struct HelpReader {
    value_name: Regex,
    /// Such as `[default: 5]`, after a description.
    remark: Regex,
    /// A part of the usage line that may be left out.
    optional: Regex,
    surface: Surface,
}

impl HelpReader {
    fn read_page(&mut self, page: &HelpPage) {
        let subject = format!("`handoff {}`", page.command);

        for heading in ["Options:", "Global options:"] {
            for line in section(&page.text, heading) {
                self.read_option(&subject, line);
            }
        }
        for (index, line) in section(&page.text, "Arguments:").into_iter().enumerate() {
            self.read_argument(&subject, index + 1, line);
        }
        self.read_usage(&subject, &page.text);
    }

    /// Reads a line such as `-n, --limit <N>  How many hits to print [default: 5]`.
    fn read_option(&mut self, subject: &str, line: &str) {
        let (syntax, description) = line.split_once("  ").unwrap_or((line, ""));
        let (short, syntax) = match syntax.split_once(", ") {
            Some((short, rest)) => (Some(short), rest),
            None => (None, syntax),
        };
        let flag = syntax.split(' ').next().unwrap();

        self.surface
            .offer(subject, self.value_name.replace_all(syntax, "X"));
        if let Some(short) = short {
            self.surface.offer(subject, format!("{short} for {flag}"));
        }
        self.read_remarks(subject, flag, description);
    }

    /// Reads a line such as `[HOST]...  The hosts [possible values: claude, codex]`.
    fn read_argument(&mut self, subject: &str, position: usize, line: &str) {
        let (syntax, description) = line.split_once("  ").unwrap_or((line, ""));
        let argument = format!("argument {position}");
        let name = syntax.trim_matches(['<', '>', '[', ']', '.']);

        // Here the name counts, as nothing else would show that two arguments were swapped.
        self.surface.offer(subject, format!("{argument}, {name}"));
        if syntax.ends_with("...") {
            self.surface.offer(subject, format!("{argument}, repeated"));
        }
        self.read_remarks(subject, &argument, description);
    }

    fn read_remarks(&mut self, subject: &str, owner: &str, description: &str) {
        for remark in self.remark.captures_iter(description) {
            let kind = match &remark[1] {
                "alias" | "aliases" => "alias",
                "possible values" => "value",
                _ => "default",
            };
            for word in remark[2].split(", ") {
                self.surface
                    .offer(subject, format!("{kind} {word} of {owner}"));
            }
        }
    }

    fn read_usage(&mut self, subject: &str, help: &str) {
        let usage = help
            .lines()
            .find(|line| line.starts_with("Usage:"))
            .unwrap();

        for word in self.optional.replace_all(usage, "").split_whitespace() {
            if word.contains(['<', '-']) {
                self.surface.demand(subject, word);
            }
        }
    }
}

fn surface_of(pages: &[HelpPage]) -> Surface {
    let mut reader = HelpReader {
        value_name: Regex::new("[A-Z_]{2,}|\\bN\\b").unwrap(),
        remark: Regex::new(r"\[(alias|aliases|possible values|default): ([^\]]*)\]").unwrap(),
        optional: Regex::new(r"\[[^\]]*\]").unwrap(),
        surface: Surface::default(),
    };
    for page in pages {
        reader.read_page(page);
    }
    reader.surface
}

#[test]
fn every_released_command_flag_and_value_is_in_the_help() {
    let today = surface_of(&help_pages());

    for release in RELEASES {
        let reference = frozen(&format!("{release}/commands.md"));
        let released = pages_of(&reference);
        let page_count = reference.matches("## handoff").count();
        assert_eq!(released.len(), page_count, "some pages were not read");

        today.assert_keeps(&surface_of(&released));
    }
}

#[test]
fn spellings_that_the_help_does_not_list_still_parse() {
    let project = Project::new();

    // Arguments are checked in order, so a final `-h` is reached only if all before it is good.
    project.run("write --status finished -h").exits(2);
    project.run("write --no-such-flag -h").exits(2);

    for line in frozen("release-1/unlisted.txt").lines() {
        if !line.starts_with('#') {
            project.ok(&format!("{line} -h"));
        }
    }
}

#[test]
fn each_kind_of_removal_is_noticed_and_an_addition_is_not() {
    let reference = frozen("release-1/commands.md");
    let released = surface_of(&pages_of(&reference));
    let breaks_after = |old: &str, new: &str| {
        assert!(reference.contains(old), "{old}");
        surface_of(&pages_of(&reference.replacen(old, new, 1))).breaks(&released)
    };

    for (old, new, expected) in [
        (
            "### handoff journal load",
            "### handoff journal show",
            "journal load` is gone",
        ),
        ("--hints  ", "--clues  ", "resume` has lost: --hints"),
        (
            "--grep [<PATTERN>...]",
            "--grep <PATTERN>",
            "write` has lost: --grep [<X>...]",
        ),
        ("-f, --follow", "--follow", "log` has lost: -f for --follow"),
        (" [alias: --role]", "", "has lost: alias --role of --agent"),
        (
            "text, json, csv]",
            "text, json]",
            "has lost: value csv of --format",
        ),
        (
            "[default: 9000]",
            "[default: 900]",
            "has lost: default 9000 of --max-bytes",
        ),
        (
            "  [RATIONALE]  Why\n",
            "",
            "has lost: argument 3, RATIONALE",
        ),
        (
            "  [PATH]...  Files",
            "  [PATH]  Files",
            "has lost: argument 1, repeated",
        ),
        (
            "bash, elvish,",
            "bash,",
            "has lost: value elvish of argument 1",
        ),
        (
            "redact [OPTIONS] [HASH]",
            "redact [OPTIONS] <HASH>",
            "now demands: <HASH>",
        ),
        (
            "handoff man [OPTIONS]",
            "handoff man --out-dir",
            "now demands: --out-dir",
        ),
    ] {
        let breaks = breaks_after(old, new);
        assert_eq!(breaks.len(), 1, "{old}: {breaks:?}");
        assert!(breaks[0].ends_with(expected), "{old}: {breaks:?}");
    }

    assert!(breaks_after("      --hints  ", "      --brief  Less\n  -i, --hints  ").is_empty());
}
