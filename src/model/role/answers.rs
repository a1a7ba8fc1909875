//! Works out which question each line under User Answers is for.

use super::body::TypedAnswer;
use crate::model::items::Answer;

/// How many digits of a hash start a question's id.
const ID_DIGITS: usize = 8;

/// A question that a typed line may answer.
pub struct OpenQuestion {
    /// Its place in the file, from 1.
    pub number: usize,
    /// Its id, unless it is new in this file.
    pub id: Option<String>,
    pub text: String,
}

/// The typed lines, less one for each answer that is recorded already.
pub fn not_yet_recorded(typed: &[String], recorded: &[Answer]) -> Vec<String> {
    let mut lines = typed.to_vec();

    // Lines that we rendered go first, so that a new "yes" is not taken for an old one.
    let mut not_rendered = Vec::new();
    for answer in recorded {
        let rendered = answer.in_a_line();
        if let Some(at) = lines.iter().position(|line| *line == rendered) {
            lines.remove(at);
        } else {
            not_rendered.push(answer);
        }
    }

    for answer in not_rendered {
        if let Some(at) = lines.iter().position(|line| was_typed_as(answer, line)) {
            lines.remove(at);
        }
    }
    lines
}

/// Whether the answer could have been recorded from this line.
fn was_typed_as(answer: &Answer, line: &str) -> bool {
    if line == answer.answer {
        return true;
    }
    if !line.ends_with(&answer.answer) {
        return false;
    }
    line.contains(&answer.question) || opening_id(line).is_some() || opening_number(line).is_some()
}

/// The id of a question, such as `5f0c2a91-q1`, if the line opens with one.
fn opening_id(line: &str) -> Option<&str> {
    let word = line.split([' ', ':', ']']).next()?.trim_matches(['[', '`']);
    let (digits, position) = word.split_once("-q")?;
    let is_id = digits.len() == ID_DIGITS && position.parse::<u32>().is_ok();
    is_id.then_some(word)
}

/// The number that a line opens with, as in `2.` or `Q2:`, and the rest of the line.
fn opening_number(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_start_matches(['*', 'Q', 'A', '#']);
    let (number, rest) = line.split_once(['.', ')', ':'])?;
    let rest = rest.trim_start_matches('*').strip_prefix(' ')?;
    Some((number.parse().ok()?, rest))
}

/// The answer without the marks that part it from its question, such as `:`, `→` or `A:`.
fn without_lead_in(text: &str) -> &str {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || "]`*:→—–".contains(c));
    ["-> ", "=> ", "- ", "A: ", "A:** "]
        .iter()
        .find_map(|mark| text.strip_prefix(mark))
        .unwrap_or(text)
}

/// The lines, with a question that was pasted on a line of its own joined to the line after it.
fn join_pasted_questions(open: &[OpenQuestion], typed: Vec<String>) -> Vec<String> {
    let is_question = |line: &str| {
        let line = line.trim_end_matches('*');
        open.iter().any(|question| line.ends_with(&question.text))
    };

    let mut lines: Vec<String> = Vec::new();
    for line in typed {
        if let Some(last) = lines.last_mut()
            && is_question(last)
            && !is_question(&line)
        {
            last.push(' ');
            last.push_str(&line);
        } else {
            lines.push(line);
        }
    }
    lines
}

/// A line that says which question it is for.
struct Reference<'a> {
    /// The question's index among the open ones.
    index: usize,
    /// The rest of the line.
    answer: &'a str,
}

/// Finds the question that a line opens with, by its id or its text. Where one question is the
/// start of another, the longer one wins.
fn reference_by_name<'a>(open: &[OpenQuestion], line: &'a str) -> Option<Reference<'a>> {
    let id = opening_id(line);

    let mut references = Vec::new();
    for (index, question) in open.iter().enumerate() {
        let name = match id {
            Some(id) if question.id.as_deref() == Some(id) => id,
            _ => &question.text,
        };
        let Some((before, after)) = line.split_once(name) else {
            continue;
        };
        // Marks may come before it, and one letter, as in `**Q:**`.
        if before.chars().filter(|c| c.is_alphabetic()).count() <= 1 {
            let end = before.len() + name.len();
            let answer = without_lead_in(after);
            references.push((end, Reference { index, answer }));
        }
    }

    let (_, longest) = references.into_iter().max_by_key(|(end, _)| *end)?;
    Some(longest)
}

fn reference_by_number<'a>(open: &[OpenQuestion], line: &'a str) -> Option<Reference<'a>> {
    let (number, answer) = opening_number(line)?;
    let index = open.iter().position(|question| question.number == number)?;
    Some(Reference { index, answer })
}

/// Pairs lines with questions by id, by the quoted question or by number. The other lines are
/// paired in order, where that leaves no doubt.
pub fn pair(mut open: Vec<OpenQuestion>, typed: Vec<String>) -> Vec<TypedAnswer> {
    let mut answers = Vec::new();
    let mut has_bare_question = false;
    for line in join_pasted_questions(&open, typed) {
        let reference =
            reference_by_name(&open, &line).or_else(|| reference_by_number(&open, &line));
        match reference {
            Some(Reference { answer: "", .. }) => has_bare_question = true,
            Some(Reference { index, answer }) => answers.push(TypedAnswer {
                question: Some(open.remove(index).text),
                answer: answer.to_owned(),
            }),
            None => answers.push(TypedAnswer {
                question: None,
                answer: line,
            }),
        }
    }

    // A question that was pasted and left unanswered puts the order of the other lines in doubt.
    if !has_bare_question {
        pair_in_order(&mut answers, open);
    }
    answers
}

/// Gives the remaining questions to the remaining answers, if there is an answer for each question,
/// or only one question.
fn pair_in_order(answers: &mut [TypedAnswer], open: Vec<OpenQuestion>) {
    let unpaired: Vec<_> = answers
        .iter_mut()
        .filter(|answer| answer.question.is_none())
        .collect();
    if unpaired.len() != open.len() && open.len() != 1 {
        return;
    }

    for (answer, question) in unpaired.into_iter().zip(open) {
        answer.question = Some(question.text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paired(typed: &[&str]) -> Vec<TypedAnswer> {
        let texts = ["Which port?", "Which host?", "TLS?"];
        let open = (1..).zip(texts).map(|(number, text)| OpenQuestion {
            number,
            id: Some(format!("5f0c2a91-q{number}")),
            text: text.to_owned(),
        });
        let lines = typed.iter().map(|line| (*line).to_owned());
        pair(open.collect(), lines.collect())
    }

    fn answer(question: &str, answer: &str) -> TypedAnswer {
        TypedAnswer {
            question: Some(question.to_owned()),
            answer: answer.to_owned(),
        }
    }

    #[test]
    fn an_answer_finds_its_question() {
        assert_eq!(
            paired(&["[5f0c2a91-q3] yes", "Q: Which host? A: db1", "-1"]),
            [
                answer("TLS?", "yes"),
                answer("Which host?", "db1"),
                answer("Which port?", "-1")
            ]
        );
        assert_eq!(
            paired(&["3. yes", "Q1: 80"]),
            [answer("TLS?", "yes"), answer("Which port?", "80")]
        );
        assert_eq!(
            paired(&["**Q:** Which host?", "**A:** db1"]),
            [answer("Which host?", "db1")]
        );
    }

    #[test]
    fn pasted_questions_are_no_answers() {
        assert_eq!(paired(&["Which port?", "Which host?", "TLS?"]), []);
    }

    #[test]
    fn one_line_for_three_questions_closes_none() {
        let unpaired = TypedAnswer {
            question: None,
            answer: "80".to_owned(),
        };
        assert_eq!(paired(&["80"]), [unpaired]);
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
