<?xml version="1.0" encoding="utf-8"?>
<testsuites name="jevjudge" tests="4" failures="0" errors="0" skipped="0"><testsuite name="jevjudge.compare" tests="1" failures="0" errors="0" skipped="0"><testcase classname="jevjudge.compare" name="the run finished"><system-out>Inconclusive: new wins 56.5% of 40 pairs (95% interval 38.6 to 74.4).
This run could have seen a change of 25.6 points; if the change is as estimated, about 620 pairs would settle it.
Accepted 17 · audited 18 · escalated 3 · identical 1 · forfeit 1 · failed 0
Blank answers: new 1.
With 95% confidence, on items like those calibrated, at most 20% of the verdicts differ from gpt-6-astra's.
Cost $0.00 ($0.16 with the replies reused); gpt-6-astra alone would cost about $0.28.</system-out></testcase></testsuite><testsuite name="jevjudge.compare.pairwise" tests="3" failures="0" errors="0" skipped="0"><testcase classname="jevjudge.compare.pairwise" name="overall"><system-out>New’s win rate: 56.5% (38.6% to 74.4%), inconclusive</system-out></testcase><testcase classname="jevjudge.compare.pairwise" name="group refunds"><system-out>New’s win rate: 34.4% (3.5% to 65.3%), inconclusive</system-out></testcase><testcase classname="jevjudge.compare.pairwise" name="group billing"><system-out>New’s win rate: 78.6% (44.4% to 100.0%), inconclusive</system-out></testcase></testsuite></testsuites>
