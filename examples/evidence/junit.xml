<?xml version="1.0" encoding="utf-8"?>
<testsuite name="ledger" tests="4" failures="0" errors="0">
  <testcase classname="tests.test_ledger" name="test_adds_an_entry"/>
  <testcase classname="tests.test_ledger" name="test_rejects_a_negative_amount"/>
  <testcase classname="tests.test_ledger" name="test_balances_the_books"/>
  <testcase classname="tests.test_ledger" name="test_exports_csv"/>
</testsuite>
