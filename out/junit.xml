<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="rocsmith nothing" tests="1" failures="0" errors="1" skipped="0">
  <testsuite tests="1" failures="0" errors="1" skipped="0" name="subject">
    <testcase classname="subject" name="build">
      <error message="There is no shard to merge.">There is no shard to merge.</error>
    </testcase>
  </testsuite>
</testsuites>
