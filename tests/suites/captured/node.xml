<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="net" time="0.007867" disabled="0" errors="0" tests="3" failures="1" skipped="1" hostname="host">
		<testcase name="works" time="0.002215" classname="test"/>
		<testcase name="rounds" time="0.001236" classname="test" failure="[31mred[0m">
			<failure type="testCodeFailure" message="[31mred[0m">
Error [ERR_TEST_FAILURE]: [31mred[0m
    at async Promise.all (index 0) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: [31mred[0m
      at TestContext.&lt;anonymous> (/project/test/a.test.js:2:65)
      at async Promise.all (index 0)
}
			</failure>
		</testcase>
		<testcase name="later" time="0.000619" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testsuite name="gross" time="0.000617" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="host">
		<testcase name="works" time="0.000377" classname="test" failure="no">
			<failure type="testCodeFailure" message="no">
Error [ERR_TEST_FAILURE]: no
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: no
      at TestContext.&lt;anonymous> (/project/test/a.test.js:3:46)
      at new Promise (&lt;anonymous>)
      at Array.map (&lt;anonymous>)
}
			</failure>
		</testcase>
	</testsuite>
	<testcase name="alone" time="0.000221" classname="test"/>
	<testcase name="planned" time="0.000191" classname="test" failure="x">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="x">
[Error [ERR_TEST_FAILURE]: x] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: x
      at TestContext.&lt;anonymous> (/project/test/a.test.js:5:37)
}
		</failure>
	</testcase>
	<testsuite name="outer" time="0.001169" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="inner" time="0.000437" classname="test"/>
	</testsuite>
	<testcase name="empty" time="0.000394" classname="test"/>
	<testcase name="alone" time="0.002824" classname="test" failure="no">
		<failure type="testCodeFailure" message="no">
Error [ERR_TEST_FAILURE]: no
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: no
      at TestContext.&lt;anonymous> (/project/test/b.test.js:2:23)
}
		</failure>
	</testcase>
	<testsuite name="hooked" time="0.001024" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="host">
		<testcase name="waits" time="0.000000" classname="test" failure="test did not finish before its parent and was cancelled">
			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
[Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
			</failure>
		</testcase>
	</testsuite>
	<testcase name="/project/test/c.test.js" time="0.273808" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<!-- tests 11 -->
	<!-- suites 4 -->
	<!-- pass 3 -->
	<!-- fail 5 -->
	<!-- cancelled 1 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 944.047854 -->
</testsuites>
