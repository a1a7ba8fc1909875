#!/bin/sh
# Plays a night of work by several agents in a new folder, and ends with the report.
# Usage: examples/night-shift.sh DIR     It needs git, and `handoff` on the PATH.
set -eu
self=$(cd "$(dirname "$0")" && pwd)/$(basename "$0")

# `handoff workflow run` starts this script again as each stage's agent.
if [ -n "${HANDOFF_STAGE:-}" ]; then
    prompt=$(cat)
    out=work/artifacts/$HANDOFF_FEATURE
    case $HANDOFF_FEATURE:$HANDOFF_STAGE:$prompt in
    F-1:design:*)
        echo "Stream the rows through one writer in src/export.py." >"$out/architect.md"
        handoff write --task "Export invoices as CSV" --decisions "Stream the rows: some customers have 2M invoices" \
            --next-steps "Write src/export.py" --constraints "Amounts stay in cents" --key-files "src/invoices.py — the query"
        ;;
    F-1:build:*reviewer.json*)
        printf 'import csv\n\ndef export(rows, out):\n    csv.writer(out).writerows(rows)\n' >src/export.py
        echo "Uses the csv module now." >"$out/implementer.md"
        handoff write --update --accomplished "Quoted commas in names" --failed-approaches "Joining with commas: it breaks on 'Acme, Inc.'" --next-steps "Pass the gates"
        ;;
    F-1:build:*)
        printf 'def export(rows, out):\n    for row in rows:\n        print(",".join(row), file=out)\n' >src/export.py
        echo "Added src/export.py." >"$out/implementer.md"
        ;;
    F-1:review_gate:*)
        verdict='"rejected", "reason": "A comma in a name shifts every column"'
        if grep -q csv src/export.py; then verdict='"approved"'; fi
        echo "{\"verdict\": $verdict}" >"$out/reviewer.json"
        ;;
    F-2:build:*)
        # This agent says that the tests pass, and every gate believes it. The check does not.
        printf 'def remind(invoice):\n    raise NotImplementedError\n' >src/dunning.py
        echo "All tests pass, as of run $$." >"$out/implementer.md"
        ;;
    *:design:*) echo "One function in a module of its own." >"$out/architect.md" ;;
    *:*_gate:*) echo '{"verdict": "approved"}' >"$out/$HANDOFF_ROLE.json" ;;
    *:close:*) echo "Delivered." >"$out/close.md" ;;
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
echo '! grep -n NotImplementedError src/*.py' >test.sh
printf '.claude/\n.tmp/\ntasks/\n' >.gitignore

# In a project with a usual test command, `workflow init` fills these in by itself.
handoff workflow init >/dev/null
workflow=$(sed -E 's/# (checks|allow): .*/\1: [[sh, test.sh]]/' harness/workflow.stages.yml)
printf '%s\n' "$workflow" >harness/workflow.stages.yml
git add -A && git commit -qm "Start the billing service"
git init -q --bare -b main .git/origin.git
git remote add origin .git/origin.git && git push -qu origin main
start=$(git rev-parse HEAD)

export HANDOFF_ACTOR=leader
handoff feature new F-1 --title "Export invoices as CSV" --priority 1
handoff feature new F-2 --title "Dunning emails"
handoff feature new F-3 --title "Late fees" --after F-2
unset HANDOFF_ACTOR
handoff ready

# F-1 ships after one rework. F-2 is parked with its changes set aside, so F-3 is skipped and this exits 1.
handoff workflow run --all --retries 1 -- sh "$self" || [ $? = 1 ]
handoff workflow check --since "$start"

export HANDOFF_FEATURE=webhook-retries
handoff write --actor leader --task "Retry failed webhooks" --next-steps "Add the backoff" "Test it under load" --key-files "src/queue.py — the queue"
dispatch() {
    handoff dispatch new --actor leader --success-criteria "The tests pass" --check "sh test.sh" --must-not-touch migrations/ "$@" | sed -n '1s/.* //p'
}
id=$(dispatch --agent bug-hunter --task "Add the backoff" --must-read src/webhooks.py src/queue.py)
handoff dispatch claim "$id" --actor bug-hunter
echo "BACKOFF_SECONDS = [1, 4, 16]" >>src/queue.py
handoff check --actor bug-hunter -- sh test.sh
handoff dispatch return "$id" --actor bug-hunter --files src/queue.py
handoff dispatch verify "$id" --actor qa --verdict approved
id=$(dispatch --agent test-engineer --task "Test the retries under load" --must-read src/queue.py)
handoff dispatch claim "$id" --actor test-engineer
handoff role write test-engineer --actor test-engineer --status clarification_needed --questions "Should a 410 response end the retries?"
handoff remember --actor test-engineer --kind gotcha "The staging gateway drops requests after 30 s"
unset HANDOFF_FEATURE

handoff status
handoff why src/export.py
handoff report -o report.html
