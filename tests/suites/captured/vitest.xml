<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="10" failures="5" errors="0" time="0.083334523">
    <testsuite name="test/a.test.mjs" timestamp="2026-12-29T23:15:31.419Z" hostname="host" tests="6" failures="2" errors="0" skipped="2" time="0.072428964">
        <testcase classname="test/a.test.mjs" name="net &gt; works" time="0.001590763">
        </testcase>
        <testcase classname="test/a.test.mjs" name="net &gt; rounds" time="0.051965142">
            <failure message="[31mred[0m" type="Error">
Error: red
 ❯ test/a.test.mjs:2:65
            </failure>
        </testcase>
        <testcase classname="test/a.test.mjs" name="net &gt; later" time="0">
            <skipped/>
        </testcase>
        <testcase classname="test/a.test.mjs" name="gross &gt; works" time="0.004838081">
            <failure message="no" type="Error">
Error: no
 ❯ test/a.test.mjs:3:46
            </failure>
        </testcase>
        <testcase classname="test/a.test.mjs" name="alone" time="0.001123577">
        </testcase>
        <testcase classname="test/a.test.mjs" name="planned" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="test/b.test.mjs" timestamp="2026-12-29T23:15:31.500Z" hostname="host" tests="3" failures="2" errors="0" skipped="1" time="0.010905559">
        <testcase classname="test/b.test.mjs" name="alone" time="0.008903505">
            <failure message="no" type="Error">
Error: no
 ❯ test/b.test.mjs:2:23
            </failure>
        </testcase>
        <testcase classname="test/b.test.mjs" name="hooked &gt; waits" time="0">
            <skipped/>
        </testcase>
        <testcase classname="test/b.test.mjs" name="hooked" time="0.000756598">
            <failure message="hook" type="Error">
Error: hook
 ❯ test/b.test.mjs:3:46
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="test/c.test.mjs" timestamp="2026-12-29T23:15:31.548Z" hostname="host" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="test/c.test.mjs" name="test/c.test.mjs" time="0">
            <failure message="Cannot find module &apos;./missing&apos;
Require stack:
- /project/test/c.test.mjs" type="Error">
Error: Cannot find module &apos;./missing&apos;
Require stack:
- /project/test/c.test.mjs
 ❯ test/c.test.mjs:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;MODULE_NOT_FOUND&apos;, requireStack: [ &apos;/project/test/c.test.mjs&apos; ] }
            </failure>
        </testcase>
    </testsuite>
</testsuites>
