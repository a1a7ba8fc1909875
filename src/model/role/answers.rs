//! Works out which question each line under User Answers is for.

use super::body::TypedAnswer;
use crate::model::items::Answer;

/// The typed lines, less one for each answer that is recorded already.
pub fn not_yet_recorded(typed: &[String], recorded: &[Answer]) -> Vec<String> {
    let mut left = typed.to_vec();
    let mut take = |is_it: &dyn Fn(&str) -> bool| {
        left.iter()
            .position(|line| is_it(line))
            .map(|at| left.remove(at))
            .is_some()
    };
    // Lines that we rendered go first, so that a new "yes" is not taken for an old one.
    let as_typed: Vec<_> = recorded
        .iter()
        .filter(|known| !take(&|line| line == known.in_a_line()))
        .collect();
    for known in as_typed {
        take(&|line| {
            line == known.answer
                || (line.ends_with(&known.answer)
                    && (line.contains(&known.question)
                        || opening_id(line).is_some()
                        || numbered(line).is_some()))
        });
    }
    left
}

fn opening_id(line: &str) -> Option<&str> {
    let word = line.split([' ', ':', ']']).next()?.trim_matches(['[', '`']);
    word.split_once("-q")
        .filter(|(hash, number)| hash.len() == 8 && number.parse::<u32>().is_ok())
        .map(|_| word)
}

/// The number that a line opens with, as in `2.` or `Q2:`, and the rest of it.
fn numbered(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = line
        .trim_start_matches(['*', 'Q', 'A', '#'])
        .split_once(['.', ')', ':'])?;
    Some((
        number.parse().ok()?,
        rest.trim_start_matches('*').strip_prefix(' ')?,
    ))
}

fn without_lead_in(text: &str) -> &str {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || "]`*:→—–".contains(c));
    ["-> ", "=> ", "- ", "A: ", "A:** "]
        .iter()
        .find_map(|mark| text.strip_prefix(mark))
        .unwrap_or(text)
}

/// The lines, with a question that was pasted on a line of its own joined to the line after it.
fn joined(open: &[(Option<String>, String)], typed: Vec<String>) -> Vec<String> {
    let is_question = |line: &str| {
        open.iter()
            .any(|(_, question)| line.trim_end_matches('*').ends_with(question.as_str()))
    };
    let mut lines: Vec<String> = Vec::new();
    for line in typed {
        match lines
            .last_mut()
            .filter(|last| is_question(last) && !is_question(&line))
        {
            Some(last) => last.extend([" ", &line]),
            None => lines.push(line),
        }
    }
    lines
}

/// Pairs by id, by the quoted question or by number, and the rest in order if there is one line for each.
/// `open` holds each question's id, if it has one yet, and its text.
pub fn paired(open: Vec<(Option<String>, String)>, typed: Vec<String>) -> Vec<TypedAnswer> {
    let (mut answers, mut pasted) = (Vec::new(), false);
    let lines = joined(&open, typed);
    let mut open: Vec<_> = (1..).zip(open).collect();
    for line in lines {
        let named = open
            .iter()
            .enumerate()
            .filter_map(|(at, (_, (id, question)))| {
                let mention = id
                    .as_deref()
                    .filter(|id| opening_id(&line) == Some(id))
                    .unwrap_or(question);
                let (before, after) = line.split_once(mention).filter(|(before, _)| {
                    before.chars().filter(|c| c.is_alphabetic()).count() <= 1
                })?;
                Some((before.len() + mention.len(), at, without_lead_in(after)))
            });
        let by_number = || {
            let (number, answer) = numbered(&line)?;
            Some((
                0,
                open.iter().position(|(place, _)| *place == number)?,
                answer,
            ))
        };
        match named.max().or_else(by_number) {
            Some((_, _, "")) => pasted = true,
            Some((_, at, answer)) => answers.push(TypedAnswer {
                question: Some(open.remove(at).1.1),
                answer: answer.to_owned(),
            }),
            None => answers.push(TypedAnswer {
                question: None,
                answer: line,
            }),
        }
    }
    let unpaired: Vec<_> = answers
        .iter_mut()
        .filter(|answer| answer.question.is_none())
        .collect();
    if !pasted && (unpaired.len() == open.len() || open.len() == 1) {
        unpaired
            .into_iter()
            .zip(open)
            .for_each(|(answer, (_, (_, question)))| answer.question = Some(question));
    }
    answers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn questions_of(typed: &[&str]) -> Vec<(Option<String>, String)> {
        let open = ["Which port?", "Which host?", "TLS?"]
            .iter()
            .zip(1..)
            .map(|(text, number)| (Some(format!("5f0c2a91-q{number}")), (*text).to_owned()));
        paired(
            open.collect(),
            typed.iter().map(|line| (*line).to_owned()).collect(),
        )
        .into_iter()
        .map(|typed| (typed.question, typed.answer))
        .collect()
    }

    #[test]
    fn an_answer_finds_its_question() {
        let pair = |question: &str, answer: &str| (Some(question.to_owned()), answer.to_owned());
        assert_eq!(
            questions_of(&["[5f0c2a91-q3] yes", "Q: Which host? A: db1", "-1"]),
            [
                pair("TLS?", "yes"),
                pair("Which host?", "db1"),
                pair("Which port?", "-1")
            ]
        );
        assert_eq!(
            questions_of(&["3. yes", "Q1: 80"]),
            [pair("TLS?", "yes"), pair("Which port?", "80")]
        );
        assert_eq!(
            questions_of(&["**Q:** Which host?", "**A:** db1"]),
            [pair("Which host?", "db1")]
        );
        assert_eq!(questions_of(&["Which port?", "Which host?", "TLS?"]), []);
        assert_eq!(
            questions_of(&["80"]),
            [(None, "80".to_owned())],
            "one line for three questions closes none"
        );
    }

    #[test]
    fn a_new_answer_may_read_like_an_old_one() {
        let old = Answer {
            id: String::new(),
            question: "TLS?".into(),
            answer: "yes".into(),
        };
        assert_eq!(
            not_yet_recorded(&["yes".into(), "TLS? → yes".into()], &[old]),
            ["yes"]
        );
    }
}
