//! Random stories of several sessions and branches, in which no step or question goes unsaid.

use std::collections::{BTreeMap, BTreeSet};

use crate::merges::repository;
use crate::support::dice::{Dice, soak};
use crate::support::{Project, Run};
use crate::terminals::told;

const STORIES: usize = 6;
const ACTIONS: usize = 45;
const SESSIONS: [&str; 3] = ["a", "b", "c"];
const BRANCHES: [&str; 3] = ["main", "x", "y"];
const TASKS: [&str; 3] = ["Alpha", "Beta", "Gamma"];

struct Story {
    project: Project,
    dice: Dice,
    /// The steps and questions that no command has said that it ended, by feature.
    standing: BTreeMap<String, BTreeSet<String>>,
    /// Each step and question that was ever recorded, with its feature.
    recorded: BTreeMap<String, String>,
    items_made: usize,
    transcript: String,
}

impl Story {
    fn new(seed: usize) -> Self {
        let project = repository();
        project.ok("remember 'The ledger is in use'");
        for branch in &BRANCHES[1..] {
            project.git(&format!("branch {branch}"));
        }

        Self {
            project,
            dice: Dice::new(seed),
            standing: BTreeMap::new(),
            recorded: BTreeMap::new(),
            items_made: 0,
            transcript: format!("seed {seed}\n"),
        }
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.dice.below(choices.len())]
    }

    fn new_item(&mut self, kind: &str) -> String {
        self.items_made += 1;
        format!("{kind}{:03}", self.items_made)
    }

    /// A standing item of this kind, and its feature.
    fn pick_standing(&mut self, kind: &str) -> Option<(String, String)> {
        let mut items: Vec<_> = self.standing.values().flatten().collect();
        items.retain(|item| item.starts_with(kind));
        if items.is_empty() {
            return None;
        }

        let item = items[self.dice.below(items.len())].clone();
        Some((self.recorded[&item].clone(), item))
    }

    fn run(&mut self, session: &str, arguments: &str) -> Run {
        let run = self
            .project
            .run(&format!("{arguments} --session-id {session}"));
        self.transcript += &format!("$ {session}: {arguments}\n{}{}", run.out, run.err);
        assert!(run.code <= 2, "{}", self.transcript);
        run
    }

    /// Gives all that the action's command said.
    fn act(&mut self) -> String {
        let session = self.pick(&SESSIONS);

        let run = match self.dice.below(12) {
            0 | 1 => {
                let source = self.pick(&["startup", "compact", "resume"]);
                told(&self.project, session, source);
                self.transcript += &format!("$ {session}: {source}\n");
                None
            }
            2 => {
                let branch = self.pick(&BRANCHES);
                self.project.git(&format!("switch -q {branch}"));
                self.transcript += &format!("$ git switch {branch}\n");
                None
            }
            3 => self.end_an_item(session),
            4 => self.answer(session),
            5 => Some(self.run(session, "undo")),
            _ => Some(self.write(session)),
        };
        run.map(|run| run.out + &run.err).unwrap_or_default()
    }

    fn write(&mut self, session: &str) -> Run {
        let task = self.pick(&TASKS);
        let target = match self.dice.below(3) {
            0 => format!("--task {task}"),
            1 => format!("--task {task} --feature {}", task.to_lowercase()),
            _ => String::new(),
        };
        let kind = self.pick(&[
            "--add",
            "--add",
            "--update",
            "--update",
            "",
            "--status done",
        ]);

        let mut items = vec![self.new_item("step")];
        let mut command = format!("--json write {target} {kind} --next-steps {}", items[0]);
        if self.dice.below(2) == 0 {
            items.push(self.new_item("ask"));
            command += &format!(" --open-questions {}", items[1]);
        }

        let run = self.run(session, &command);
        if run.code == 0 {
            let feature = run.json()["feature"].as_str().unwrap().to_owned();
            for item in items {
                self.recorded.insert(item.clone(), feature.clone());
                self.standing
                    .entry(feature.clone())
                    .or_default()
                    .insert(item);
            }
        }
        run
    }

    fn end_an_item(&mut self, session: &str) -> Option<Run> {
        let (flag, kind) =
            [("--done", "step"), ("--drop", "step"), ("--drop", "ask")][self.dice.below(3)];
        let (feature, item) = self.pick_standing(kind)?;
        Some(self.run(session, &format!("write --feature {feature} {flag} {item}")))
    }

    fn answer(&mut self, session: &str) -> Option<Run> {
        let (feature, question) = self.pick_standing("ask")?;
        let resumed = self
            .project
            .json(&format!("resume --feature {feature} --no-check"));
        let items = resumed["items"].as_array().unwrap();
        let item = items
            .iter()
            .find(|item| item["text"] == question.as_str())?;
        Some(self.run(session, &format!("answer {} Yes", item["id"])))
    }

    /// The feature's brief, and the steps that it counts in place of showing them.
    fn brief(&self, feature: &str) -> String {
        let resume = format!("resume --feature {feature} --no-check");
        let mut brief = self.project.run(&resume).out;

        if brief.contains("Its handoff still lists") {
            let steps = self.project.json(&resume)["next_steps"].clone();
            let count = steps.as_array().unwrap().len();
            assert!(brief.contains(&format!("still lists {count} next step")));
            brief += &steps.to_string();
        }
        brief
    }

    /// Whatever has left its brief must have been named by the command that `said` this.
    fn check(&mut self, said: &str) {
        for feature in Vec::from_iter(self.standing.keys().cloned()) {
            let brief = self.brief(&feature);

            for item in &self.standing[&feature] {
                assert!(
                    brief.contains(item) || said.contains(item),
                    "{item} is gone without a word\n{}\n{brief}",
                    self.transcript
                );
            }
            let shown = self
                .recorded
                .iter()
                .filter(|(item, its_feature)| **its_feature == feature && is_open_in(&brief, item));
            let shown = shown.map(|(item, _)| item.clone()).collect();
            self.standing.insert(feature, shown);
        }
    }

    /// A brief with little room must own up to each kind of item that it lacks.
    fn check_short_briefs(&self) {
        for (feature, items) in &self.standing {
            let short = self.project.run(&format!(
                "resume --feature {feature} --no-check --max-bytes 640"
            ));
            let is_counted = ["Left out to fit", "still lists"]
                .iter()
                .any(|remark| short.out.contains(remark));
            let is_whole = items.iter().all(|item| short.out.contains(item));
            assert!(is_whole || is_counted, "{}\n{}", self.transcript, short.out);
        }
    }
}

/// Whether the brief has the item, other than as finished work.
fn is_open_in(brief: &str, item: &str) -> bool {
    let finished = brief
        .split("\n## ")
        .filter(|section| section.starts_with("Accomplished") || section.starts_with("Answers"));
    let finished: Vec<_> = finished
        .flat_map(|section| section.split("\n\n").next())
        .collect();

    brief.contains(item)
        && !brief.contains(&format!("Accomplished: {item}"))
        && !finished.iter().any(|section| section.contains(item))
}

#[test]
fn each_step_and_question_is_shown_counted_or_ended_by_a_command_that_says_so() {
    for seed in 0..STORIES * soak() {
        let mut story = Story::new(seed);

        for _ in 0..ACTIONS {
            let said = story.act();
            story.check(&said);
        }
        story.check_short_briefs();
        assert!(story.recorded.len() > 10, "{}", story.transcript);
    }
}
