//! Keeping the trails' files: feeding, listing, expiring and redacting them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::Timestamp;
use crate::model::trail::{EndedBy, Seen, Sighting, Trail};
use crate::project::{Project, host_process};
use crate::store::{Layout, REDACTED, Store, TrailFile};
use crate::text::json;
use crate::text::secrets::Secrets;
use crate::transcript::{self, News};

pub(super) const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);
/// How many trails a worktree keeps, so that listing them stays cheap.
const MOST_TRAILS: usize = 100;
/// How many of the latest are read for a brief, unless a chain of sessions goes further back.
const LATEST_TRAILS: usize = 12;

pub struct Trails<'a> {
    pub(super) project: &'a Project,
    pub(super) secrets: &'a Secrets,
    /// The store itself, never an annex: hooks run outside a sandbox, and write there.
    pub(super) layout: Layout,
    worktree: String,
    /// When looks at transcripts and at the working tree must be over.
    pub(super) deadline: Instant,
    /// What git has said differs from each commit; `None` if it could not.
    pub(super) differing: RefCell<HashMap<String, Option<BTreeSet<String>>>>,
}

impl<'a> Trails<'a> {
    pub fn new(project: &'a Project, store: &Store, secrets: &'a Secrets) -> Self {
        Self {
            project,
            secrets,
            layout: Layout::new(store.home().to_owned()),
            worktree: project.worktree_id(),
            deadline: project.check_deadline(),
            differing: RefCell::default(),
        }
    }

    pub(super) fn file(&self, session: &str) -> TrailFile {
        self.layout.trail(&self.worktree, session)
    }

    pub fn of_session(&self, session: &str) -> Option<Trail> {
        self.file(session).load()
    }

    pub fn update(&self, session: &str, change: impl FnOnce(&mut Trail)) -> io::Result<Trail> {
        self.file(session).update(|trail| {
            session.clone_into(&mut trail.session);
            change(trail);
        })
    }

    /// Changes a trail that has been loaded. Where its file cannot be written, as in a sandbox, the
    /// change holds for this reading alone.
    pub(super) fn amend(&self, trail: &mut Trail, change: impl Fn(&mut Trail)) {
        match self.update(&trail.session, &change) {
            Ok(stored) => *trail = stored,
            Err(_) => change(trail),
        }
    }

    /// Takes in a sighting whose path, if it has one, is as the host gave it: absolute, or from `base`.
    pub fn take_in(&self, trail: &mut Trail, sighting: Sighting, base: &Path) {
        let Sighting { time, mut seen } = sighting;
        if let Seen::CommandBegan { dir, .. } = &mut seen {
            let inside = dir
                .as_ref()
                .and_then(|dir| self.project.relative(base, dir));
            *dir = inside.filter(|dir| dir != ".");
        }
        if let Seen::Write(path) = &seen {
            let target = self.project.target(base, path, self.layout.dir());
            let is_a_view = || {
                self.project
                    .is_ours(&target.real, &self.project.view_places())
            };
            let is_work = target.is_inside && !target.is_reserved && !is_a_view();
            seen = if is_work {
                Seen::Write(target.real)
            } else {
                Seen::Work
            };
        }

        // A row's time comes from a file, and one from the future would outrank all that follows.
        trail.take_in(seen.at(time.min(Timestamp::now())), self.secrets);
    }

    /// Takes in what is new in the trail's transcript.
    pub fn catch_up(&self, trail: &mut Trail) {
        let Some(news) = transcript::read_on(trail) else {
            return;
        };

        let read_from = trail.bookmark.offset;
        self.amend(trail, |trail| {
            // Another process may have read the same rows meanwhile, and a redaction followed.
            if trail.bookmark.offset == read_from {
                self.take_in_news(trail, &news);
            }
        });
    }

    /// As [`catch_up`](Self::catch_up), leaving the trail's file alone.
    pub(super) fn read_into(&self, trail: &mut Trail) {
        if let Some(news) = transcript::read_on(trail) {
            self.take_in_news(trail, &news);
        }
    }

    fn take_in_news(&self, trail: &mut Trail, news: &News) {
        for sighting in &news.sightings {
            self.take_in(trail, sighting.clone(), &self.project.root);
        }
        trail.keep_bookmark(news.bookmark.clone(), self.secrets);
    }

    /// The files of this worktree's trails that have not expired, the latest first.
    fn files(&self) -> impl Iterator<Item = TrailFile> {
        let expiry = Timestamp::now().before(KEPT_FOR);
        let files = self.layout.trails(Some(&self.worktree)).into_iter();
        files
            .filter(move |(time, _)| *time > expiry)
            .map(|(_, file)| file)
    }

    /// The latest trails, up to date with their transcripts, and the one that worked last first.
    pub fn latest(&self) -> Vec<Trail> {
        self.load_latest(LATEST_TRAILS)
    }

    /// All the worktree's trails, in the same way.
    pub fn all(&self) -> Vec<Trail> {
        self.load_latest(usize::MAX)
    }

    /// Loads the latest `count` trails, and then older ones until one of them names its work.
    fn load_latest(&self, count: usize) -> Vec<Trail> {
        let mut trails: Vec<Trail> = Vec::new();

        for mut trail in self.files().filter_map(|file| file.load()) {
            let knows_the_work = || trails.iter().any(Trail::names_its_work);
            if trails.len() >= count && knows_the_work() {
                break;
            }
            if trails.is_empty() || Instant::now() < self.deadline {
                self.catch_up(&mut trail);
            }
            trails.push(trail);
        }
        trails.sort_by_key(|trail| std::cmp::Reverse(trail.last_work));
        trails
    }

    /// The latest trails as their files have them.
    pub fn as_stored(&self) -> Vec<Trail> {
        self.files()
            .take(LATEST_TRAILS)
            .filter_map(|file| file.load())
            .collect()
    }

    /// The trail of the session whose id starts so, if there is just one.
    pub fn starting_with(&self, prefix: &str) -> Option<Trail> {
        let mut trail = self.of_session(prefix).or_else(|| {
            let trails = self.files().filter_map(|file| file.load());
            let found: Vec<_> = trails.filter(|it| it.session.starts_with(prefix)).collect();
            let [only] = found.try_into().ok()?;
            Some(only)
        })?;

        self.catch_up(&mut trail);
        Some(trail)
    }

    pub fn ended_by(trail: &Trail) -> EndedBy {
        let ended_by = trail.ended_by(host_process::is_alive, Timestamp::now());

        // A daemon tells of a session's end only a minute after its terminal has gone.
        let is_idle = ended_by == EndedBy::Running && !trail.is_in_a_turn();
        if is_idle
            && let Some(process) = &trail.process
            && host_process::has_lost_its_terminals(process)
        {
            return EndedBy::Exit;
        }
        ended_by
    }

    /// How a session in any of the repository's worktrees has ended, if it has a trail.
    pub fn ending_of(&self, worktree: &str, session: &str) -> Option<EndedBy> {
        let mut trail: Trail = self.layout.trail(worktree, session).load()?;
        // Only its transcript may know that it has hit a limit.
        if Self::ended_by(&trail) == EndedBy::Running {
            self.read_into(&mut trail);
        }
        Some(Self::ended_by(&trail))
    }

    /// The running sessions, other than `own`, that have changed this file.
    pub fn running_on(&self, path: &str, own: &str) -> Vec<Trail> {
        // This runs before every write, so a trail is parsed only if it names the path.
        let quoted = json::to_line(&path);
        let names_it = |bytes: &[u8]| memchr::memmem::find(bytes, quoted.as_bytes()).is_some();
        let own_file = self.file(own);

        let mut running = Vec::new();
        for file in self.files().take(LATEST_TRAILS) {
            if file.path() != own_file.path()
                && let Some(mut trail) = file.load_if(names_it)
                && Self::ended_by(&trail) == EndedBy::Running
            {
                // Only its transcript may know that it has hit a limit.
                self.catch_up(&mut trail);
                if trail.final_failure().is_none() && self.has_changed(&trail, path) {
                    running.push(trail);
                }
            }
        }
        running
    }

    /// Removes the trails that have expired in any worktree, and those that are too many in this one.
    pub fn remove_old(&self) {
        let expiry = Timestamp::now().before(KEPT_FOR);
        for (time, file) in self.layout.trails(None) {
            if time <= expiry {
                let _ = file.remove();
            }
        }

        let mut files: Vec<_> = self.files().collect();
        if files.len() <= MOST_TRAILS {
            return;
        }
        // A loop that retries against a limit makes many empty trails, which go first.
        let older = files.split_off(LATEST_TRAILS);
        for file in older {
            let is_empty = file.load().is_none_or(|trail| trail.is_empty());
            if is_empty || files.len() >= MOST_TRAILS * 3 / 4 {
                let _ = file.remove();
            } else {
                files.push(file);
            }
        }
    }

    /// Takes the texts out of the trails of every worktree, and says how many held one.
    pub fn redact(&self, texts: &[String]) -> Result<usize> {
        let mut count = 0;

        for (_, file) in self.layout.trails(None) {
            if file.load().is_none() {
                // What a torn file holds cannot be told, and is of no use.
                file.remove().doing("remove", file.path())?;
                continue;
            }

            let mut has_held = false;
            let redact = |trail: &mut Trail| {
                // What is unread in the transcript now would bring the text back later.
                self.read_into(trail);
                has_held = trail.redact(texts, REDACTED);
            };
            file.update(redact).doing("rewrite", file.path())?;

            if has_held {
                disk::sync_if_present(file.path()).doing("sync", file.path())?;
                count += 1;
            }
        }
        Ok(count)
    }
}
