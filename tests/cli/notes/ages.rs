//! How old a note is said to be.

use super::{commit_on, imported, read};
use crate::support::Project;

const UNDATED: &str = "# Export\n## Next steps\n- Add the header\n";

#[test]
fn the_date_that_it_states_counts_in_any_usual_spelling() {
    for text in [
        "# Export\n\n> Last updated: 2025-02-03\n",
        "# 导出发票\n最后更新：2025年2月3日\n",
        "# 請求書の出力\n\n> 最終更新: 2025/02/03\n",
        "# Выгрузка\n## Последнее обновление\n3 февраля 2025\n",
        "# Export (Feb 3, 2025)\n",
        "# Export\n## Design\nChosen on 2025-06-01.\n\n---\n*Last updated: February 3, 2025*\n",
        "# Export\n## 2025-01-09\nBegan.\n## 2025-02-03\nWent on.\n",
    ] {
        assert_eq!(read(text)["timestamp"], "2025-02-03T00:00:00Z", "{text}");
    }

    imported("2025-02-03_export.md", UNDATED)
        .ok("resume")
        .prints("days ago, on 2025-02-03");
}

#[test]
fn else_its_last_commit_does_and_the_brief_says_what_has_happened_since() {
    let origin = Project::with_git();
    commit_on(origin.put("HANDOFF.md", UNDATED), "2024-03-01", "Notes");
    origin.commit("Add the header");
    origin.git("clone -q . ../clone");
    let clone = origin.at("../clone");

    clone.ok("import");

    assert_eq!(clone.json("resume")["timestamp"], "2024-03-01T10:00:00Z");
    clone
        .ok("resume")
        .prints("going by its last commit")
        .prints("1 commit since: Add the header")
        .omits("just now");
}

#[test]
fn where_git_cannot_tell_the_brief_does_not_claim_an_age() {
    let origin = Project::with_git();
    commit_on(origin.put("HANDOFF.md", UNDATED), "2024-03-01", "Notes");
    commit_on(&origin, "2025-01-01", "Later");
    origin.git(&format!(
        "clone -q --depth 1 file://{} ../shallow",
        origin.root.display()
    ));
    origin.append("HANDOFF.md", "- And the footer\n");

    for project in [origin.at("../shallow"), origin] {
        project.ok("import");
        project.ok("resume").prints("at a time that is not known");
    }
}
