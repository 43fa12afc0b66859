- id: verify-evidence-bundle
  name: Verify evidence bundles
  description: Verifies every bundle beneath the folders in `args`.
  language: script
  entry: packaging/hook
  args: [--allow-unsigned, evidence]
  # A changed entry leaves its manifest untouched, so the hook cannot go by the names of changed files.
  pass_filenames: false
  always_run: true
