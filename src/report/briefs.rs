//! Briefs as the page holds them. Most differ little from the one before, so they share their parts.

use std::collections::HashMap;

use serde::Serialize;

use super::texts::{TextId, Texts};
use crate::error::Result;
use crate::model::handoff::{Choice, Handoff, NOTES, paragraphs};
use crate::operation::Context;
use crate::prompt::brief::{self, Outline, Part, Style};
use crate::query::resume::{self, Resume};

/// What `resume` gave at one point.
pub struct Brief {
    pub handoff: Handoff,
    pub is_of_a_ticket: bool,
    pub outline: Outline,
}

impl Brief {
    /// The feature's brief, or with no feature, the one that `resume` would choose.
    pub fn load(cx: &Context, feature: Option<&str>) -> Result<Option<Self>> {
        let mut request = Resume::new().check(false);
        if let Some(feature) = feature {
            request = request.feature(feature);
        }
        let Some(resumed) = resume::as_recorded(cx, &request)? else {
            return Ok(None);
        };

        // Notes grow by paragraphs, so those are what an event adds.
        let mut outline = brief::outline(&resumed);
        for part in outline.parts.iter_mut().filter(|part| part.key == NOTES) {
            let pieces = part.items.iter().flat_map(|piece| paragraphs(piece));
            part.items = pieces.map(str::to_owned).collect();
        }

        Ok(Some(Self {
            is_of_a_ticket: resumed.chosen_by == Choice::Ticket,
            handoff: resumed.handoff,
            outline,
        }))
    }
}

#[derive(Default, Serialize)]
pub struct Briefs {
    briefs: Vec<StoredBrief>,
    parts: Vec<StoredPart>,
    /// By feature and title, the part that was stored last.
    #[serde(skip)]
    latest: HashMap<(String, String), LatestPart>,
}

struct LatestPart {
    /// Its place in [`Briefs::parts`].
    place: usize,
    /// All of its items, with those that it shares with an earlier part.
    items: Vec<TextId>,
}

#[derive(Serialize)]
struct StoredBrief {
    feature: String,
    task: TextId,
    /// None for a ticket that has no handoff yet.
    written: Option<Written>,
    remarks: Vec<TextId>,
    /// Places in [`Briefs::parts`].
    parts: Vec<usize>,
}

#[derive(Serialize)]
struct Written {
    status: TextId,
    time: String,
    who: Option<String>,
    branch: Option<String>,
    hash: String,
}

#[derive(Serialize)]
struct StoredPart {
    title: TextId,
    style: Style,
    /// The place of an earlier part, and how many of its items this one starts with.
    #[serde(skip_serializing_if = "Option::is_none")]
    starts_as: Option<(usize, usize)>,
    /// The items after those.
    items: Vec<TextId>,
}

impl Briefs {
    /// Stores the brief, and gives its place.
    pub fn add(&mut self, brief: &Brief, texts: &mut Texts) -> usize {
        let Brief {
            handoff, outline, ..
        } = brief;

        let mut parts = Vec::new();
        for part in &outline.parts {
            parts.push(self.add_part(&handoff.feature, part, texts));
        }
        let written = (!brief.is_of_a_ticket).then(|| Written {
            status: texts.add(&handoff.status),
            time: handoff.time.to_rfc3339_seconds(),
            who: handoff.who.clone(),
            branch: handoff.branch.clone(),
            hash: handoff.hash.short(),
        });

        self.briefs.push(StoredBrief {
            feature: handoff.feature.clone(),
            task: texts.add(&outline.task),
            remarks: texts.add_all(&outline.remarks),
            written,
            parts,
        });
        self.briefs.len() - 1
    }

    fn add_part(&mut self, feature: &str, part: &Part, texts: &mut Texts) -> usize {
        let items = texts.add_all(&part.items);
        let key = (feature.to_owned(), format!("{} {}", part.key, part.title));

        let mut shared = 0;
        let mut starts_as = None;
        if let Some(earlier) = self.latest.get(&key) {
            if earlier.items == items {
                return earlier.place;
            }

            let pairs = earlier.items.iter().zip(&items);
            shared = pairs.take_while(|(old, new)| old == new).count();
            if shared > 0 {
                starts_as = Some((earlier.place, shared));
            }
        }

        self.parts.push(StoredPart {
            title: texts.add(&part.title),
            style: part.style,
            starts_as,
            items: items[shared..].to_vec(),
        });

        let place = self.parts.len() - 1;
        self.latest.insert(key, LatestPart { place, items });
        place
    }
}
