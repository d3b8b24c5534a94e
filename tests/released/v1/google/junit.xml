<?xml version="1.0" encoding="utf-8"?>
<testsuites name="jevjudge" tests="4" failures="2" errors="0" skipped="0"><testsuite name="jevjudge.grade" tests="1" failures="0" errors="0" skipped="0"><testcase classname="jevjudge.grade" name="the run finished"><system-out>Graded 3 items: 1 polite, 2 rude.
Accepted 0 · audited 0 · escalated 3 · failed 0
Every verdict that needed a judge is gemini-3.5-flash's.
Cost $0.0031; gemini-3.5-flash alone would cost about $0.0031.</system-out></testcase></testsuite><testsuite name="jevjudge.grade.tone" tests="3" failures="2" errors="0" skipped="0"><testcase classname="jevjudge.grade.tone" name="q0"><system-out>polite (escalated)</system-out></testcase><testcase classname="jevjudge.grade.tone" name="q1"><failure message="rude (escalated)">rude (escalated)</failure></testcase><testcase classname="jevjudge.grade.tone" name="q2"><failure message="rude (escalated)">rude (escalated)</failure></testcase></testsuite></testsuites>
