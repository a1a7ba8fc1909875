#!/bin/sh
# Plays a night of work by several agents in a new folder, and ends with the report.
# Usage: examples/night-shift.sh DIR     It needs git, and `handoff` on the PATH.
set -eu
self=$(cd "$(dirname "$0")" && pwd)/$(basename "$0")

# `handoff workflow run` starts this script again as each stage's agent.
if [ -n "${HANDOFF_STAGE:-}" ]; then
    prompt=$(cat)
    out=work/artifacts/$HANDOFF_FEATURE
    case $HANDOFF_STAGE:$prompt in
    design:*)
        echo "Stream the rows through one writer in src/export.py." >"$out/architect.md"
        handoff write --task "Export invoices as CSV" --decisions "Stream the rows: some customers have 2M invoices" \
            --next-steps "Write src/export.py" --constraints "Amounts stay in cents" --key-files "src/invoices.py — the query"
        ;;
    build:*reviewer.json*)
        printf 'import csv\n\ndef export(rows, out):\n    csv.writer(out).writerows(rows)\n' >src/export.py
        echo "Uses the csv module now. 14 tests pass." >"$out/implementer.md"
        handoff write --update --accomplished "Quoted commas in names" --failed-approaches "Joining with commas: it breaks on 'Acme, Inc.'" --next-steps "Pass the gates"
        ;;
    build:*)
        printf 'def export(rows, out):\n    for row in rows:\n        print(",".join(row), file=out)\n' >src/export.py
        echo "Added src/export.py. 12 tests pass." >"$out/implementer.md"
        ;;
    review_gate:*)
        if grep -q csv src/export.py; then verdict='"approved"'; else verdict='"rejected", "reason": "A comma in a name shifts every column"'; fi
        echo "{\"verdict\": $verdict}" >"$out/reviewer.json"
        ;;
    *_gate:*) echo '{"verdict": "approved"}' >"$out/$HANDOFF_ROLE.json" ;;
    close:*) echo "Delivered the export." >"$out/close.md" ;;
    esac
    exit
fi

mkdir "$1" && cd "$1"
git init -q -b main
git config user.name example && git config user.email example@example.invalid
mkdir src migrations
for name in invoices webhooks queue; do
    seq 700 | sed "s/.*/def ${name}_step_&(item):\n    return check(item, limit=&)/" >src/$name.py
done
echo "CREATE TABLE deliveries (id INTEGER);" >migrations/001.sql
printf '.claude/\n.tmp/\ntasks/\nreport.html\n' >.gitignore
handoff workflow init >/dev/null
git add -A && git commit -qm "Start the billing service"

export HANDOFF_ACTOR=leader
handoff feature new F-1 --title "Export invoices as CSV"
handoff feature new F-2 --title "Dunning emails"
handoff feature start F-1
unset HANDOFF_ACTOR
# The reviewer sends the first try back.
handoff workflow run -- sh "$self" || handoff workflow run -- sh "$self"

export HANDOFF_FEATURE=webhook-retries
handoff write --actor leader --task "Retry failed webhooks" --next-steps "Add the backoff" "Test it under load" --key-files "src/queue.py — the queue"
dispatch() {
    handoff dispatch new --actor leader --success-criteria "The tests pass" --must-not-touch migrations/ "$@" | sed -n '1s/.* //p'
}
id=$(dispatch --agent bug-hunter --task "Add the backoff" --must-read src/webhooks.py src/queue.py)
handoff dispatch claim "$id" --actor bug-hunter
echo "BACKOFF_SECONDS = [1, 4, 16]" >>src/queue.py
handoff dispatch return "$id" --actor bug-hunter --files src/queue.py --verification "31 tests pass"
handoff dispatch verify "$id" --actor qa --verdict approved
id=$(dispatch --agent test-engineer --task "Test the retries under load" --must-read src/queue.py)
handoff dispatch claim "$id" --actor test-engineer
handoff role write test-engineer --actor test-engineer --status clarification_needed --questions "Should a 410 response end the retries?"
handoff remember --actor test-engineer --kind gotcha "The staging gateway drops requests after 30 s"
unset HANDOFF_FEATURE

handoff status
handoff why src/export.py
handoff report -o report.html
