<?xml version="1.0" encoding="utf-8"?>
<testsuites name="jevjudge" tests="4" failures="0" errors="0" skipped="0"><testsuite name="jevjudge.compare" tests="1" failures="0" errors="0" skipped="0"><testcase classname="jevjudge.compare" name="the run finished"><system-out>Inconclusive: the pass rate changes by +14.3 points over 40 prompts (95% interval -8.5 to +37.2; as graded, old 52.5%, new 67.5%).
This run could have seen a change of 32.6 points; if the change is as estimated, about 208 pairs would settle it.
Accepted 0 · audited 17 · escalated 22 · identical 1 · failed 0
Blank answers: new 1.
With 95% confidence, at most 2% of the answers' verdicts differ from gpt-6-astra's.
Cost $0.41; gpt-6-astra alone would cost about $0.48.
A small batch saves little: 2% of 78 lets 1 of the verdicts differ, so many must be checked. A policy from `jevjudge calibrate` saves at any size.</system-out></testcase></testsuite><testsuite name="jevjudge.compare.tone" tests="3" failures="0" errors="0" skipped="0"><testcase classname="jevjudge.compare.tone" name="overall"><system-out>Change in pass rate, points: +14.3 (−8.5 to +37.2), inconclusive</system-out></testcase><testcase classname="jevjudge.compare.tone" name="group refunds"><system-out>Change in pass rate, points: +5.0 (−37.2 to +47.2), inconclusive</system-out></testcase><testcase classname="jevjudge.compare.tone" name="group billing"><system-out>Change in pass rate, points: +23.7 (−23.5 to +70.8), inconclusive</system-out></testcase></testsuite></testsuites>
