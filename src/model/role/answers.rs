//! Works out which question each line under User Answers is for.

use super::body::TypedAnswer;
use crate::model::items::Answer;

/// The typed lines, less one for each answer that is recorded already.
pub fn not_yet_recorded(typed: &[String], recorded: &[Answer]) -> Vec<String> {
    let mut left = typed.to_vec();
    let mut take =
        |is_it: &dyn Fn(&str) -> bool| left.iter().position(|line| is_it(line)).map(|at| left.remove(at)).is_some();
    // Lines that we rendered go first, so that a new "yes" is not taken for an old one.
    let as_typed: Vec<_> = recorded.iter().filter(|known| !take(&|line| line == known.in_a_line())).collect();
    for known in as_typed {
        take(&|line| {
            line == known.answer
                || (line.ends_with(&known.answer) && (line.contains(&known.question) || opening_id(line).is_some()))
        });
    }
    left
}

fn opening_id(line: &str) -> Option<&str> {
    let word = line.split([' ', ':', ']']).next()?.trim_matches(['[', '`']);
    word.split_once("-q").filter(|(hash, number)| hash.len() == 8 && number.parse::<u32>().is_ok()).map(|_| word)
}

/// Pairs by id or by the quoted question, and the rest in order if there is one line for each.
/// `open` holds each question's id, if it has one yet, and its text.
pub fn paired(mut open: Vec<(Option<String>, String)>, typed: Vec<String>) -> Vec<TypedAnswer> {
    let mut answers = Vec::new();
    for line in typed {
        let named = open.iter().enumerate().filter_map(|(at, (id, question))| {
            let mention = id.as_deref().filter(|id| opening_id(&line) == Some(id)).unwrap_or(question);
            let (before, after) = line
                .split_once(mention)
                .filter(|(before, _)| before.chars().filter(|c| c.is_alphabetic()).count() <= 1)?;
            let answer = after.trim_start_matches(|c: char| c.is_whitespace() || "]`*:→—–".contains(c));
            let answer =
                ["-> ", "=> ", "- ", "A: "].iter().find_map(|mark| answer.strip_prefix(mark)).unwrap_or(answer);
            (!answer.is_empty()).then(|| (before.len() + mention.len(), at, answer.to_owned()))
        });
        answers.push(match named.max() {
            Some((_, at, answer)) => TypedAnswer { question: Some(open.remove(at).1), answer },
            None => TypedAnswer { question: None, answer: line },
        });
    }
    let unpaired: Vec<_> = answers.iter_mut().filter(|answer| answer.question.is_none()).collect();
    if unpaired.len() == open.len() || open.len() == 1 {
        unpaired.into_iter().zip(open).for_each(|(answer, (_, question))| answer.question = Some(question));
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
        paired(open.collect(), typed.iter().map(|line| (*line).to_owned()).collect())
            .into_iter()
            .map(|typed| (typed.question, typed.answer))
            .collect()
    }

    #[test]
    fn an_answer_finds_its_question() {
        let pair = |question: &str, answer: &str| (Some(question.to_owned()), answer.to_owned());
        assert_eq!(
            questions_of(&["[5f0c2a91-q3] yes", "Q: Which host? A: db1", "-1"]),
            [pair("TLS?", "yes"), pair("Which host?", "db1"), pair("Which port?", "-1")]
        );
        assert_eq!(questions_of(&["80"]), [(None, "80".to_owned())], "one line for three questions closes none");
    }

    #[test]
    fn a_new_answer_may_read_like_an_old_one() {
        let old = Answer { id: String::new(), question: "TLS?".into(), answer: "yes".into() };
        assert_eq!(not_yet_recorded(&["yes".into(), "TLS? → yes".into()], &[old]), ["yes"]);
    }
}
