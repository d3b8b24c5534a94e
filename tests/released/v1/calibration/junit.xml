<?xml version="1.0" encoding="utf-8"?>
<testsuites name="jevjudge" tests="1" failures="0" errors="0" skipped="0"><testsuite name="jevjudge.calibrate" tests="1" failures="0" errors="0" skipped="0"><testcase classname="jevjudge.calibrate" name="the run finished"><system-out>Accept at any confidence: 7.9% of 38 items go to gpt-6-astra.
2 disagreements with no label counted against the cheap judge. More labels are unlikely to save anything.
With 95% confidence, on items like these, at most 20% of the verdicts differ from gpt-6-astra's.
Cost $0.00 ($0.29 with the replies reused).</system-out></testcase></testsuite></testsuites>
