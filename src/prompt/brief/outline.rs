//! A whole brief in its parts, for a reader who lays them out in another way than the template does.

use super::budget::{Cut, Part};

pub struct Outline {
    pub task: String,
    pub remarks: Vec<String>,
    pub parts: Vec<Part>,
}

impl Outline {
    pub(super) fn new(task: &str, remarks: Vec<String>, parts: &[Part]) -> Self {
        let whole = Cut::whole(task, parts);
        Self {
            task: whole.task,
            remarks,
            parts: whole.parts,
        }
    }
}
