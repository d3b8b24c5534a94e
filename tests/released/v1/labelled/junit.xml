<?xml version="1.0" encoding="utf-8"?>
<testsuites name="jevjudge" tests="4" failures="0" errors="0" skipped="0"><testsuite name="jevjudge.compare" tests="1" failures="0" errors="0" skipped="0"><testcase classname="jevjudge.compare" name="the run finished"><system-out>Inconclusive: new wins 51.2% of 40 pairs (95% interval 34.9 to 67.6).
This run could have seen a change of 23.3 points; if the change is as estimated, about 13,948 pairs would settle it.
Accepted 30 · audited 0 · escalated 8 · identical 1 · forfeit 1 · failed 0
Blank answers: new 1. 8 verdicts came from --labels.
With no audit, this is the cascade's own win rate, which may differ from the reviewer's.
Cost $0.00 ($0.0017 with the replies reused).</system-out></testcase></testsuite><testsuite name="jevjudge.compare.pairwise" tests="3" failures="0" errors="0" skipped="0"><testcase classname="jevjudge.compare.pairwise" name="overall"><system-out>New’s win rate: 51.2% (34.9% to 67.6%), inconclusive</system-out></testcase><testcase classname="jevjudge.compare.pairwise" name="group refunds"><system-out>New’s win rate: 42.5% (12.0% to 73.0%), inconclusive</system-out></testcase><testcase classname="jevjudge.compare.pairwise" name="group billing"><system-out>New’s win rate: 60.0% (30.0% to 90.0%), inconclusive</system-out></testcase></testsuite></testsuites>
