//! Takes redacted texts out of a trail.

use super::record::Trail;

impl Trail {
    /// Puts `mark` in place of each of the texts, and says whether the trail held any.
    pub fn redact(&mut self, texts: &[String], mark: &str) -> bool {
        let mut held_any = false;

        for kept in self.texts_mut() {
            held_any |= replace_each(kept, texts, mark);
        }

        for paths in [&mut self.written, &mut self.changed] {
            for (mut path, time) in std::mem::take(paths) {
                held_any |= replace_each(&mut path, texts, mark);
                paths.insert(path, time);
            }
        }

        // A fingerprint or a folder with an edited path would be false, so it is dropped whole.
        let holds_a_text = |path: &String| texts.iter().any(|text| path.contains(text));
        for record in &mut self.commands {
            if let Some((tree, _)) = &record.tree
                && tree.files.keys().any(holds_a_text)
            {
                record.tree = None;
                held_any = true;
            }
            if record.dir.as_ref().is_some_and(holds_a_text) {
                record.dir = None;
                held_any = true;
            }
        }

        held_any
    }

    /// All that the user, the model and their commands said.
    fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::new();

        for request in &mut self.requests.kept {
            texts.push(&mut request.text);
        }
        if let Some(answer) = &mut self.answer {
            texts.push(&mut answer.text);
        }
        if let Some(summary) = &mut self.summary {
            texts.push(&mut summary.text);
        }
        texts.extend(self.todos.texts_mut());
        for record in &mut self.commands {
            texts.push(&mut record.command);
            texts.push(&mut record.output);
        }
        if let Some(failure) = &mut self.failure {
            texts.push(&mut failure.message);
        }
        for (_, command) in &mut self.bookmark.open_calls {
            texts.push(command);
        }

        texts
    }
}

/// Puts `mark` in place of each of the texts, and says whether `kept` held any.
fn replace_each(kept: &mut String, texts: &[String], mark: &str) -> bool {
    let mut held_any = false;
    for text in texts {
        if kept.contains(text) {
            *kept = kept.replace(text, mark);
            held_any = true;
        }
    }
    held_any
}
