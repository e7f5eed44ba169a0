language: en

# A change lands only after these have passed, on all repositories together.
checks:
  menu: {argv: [sh, test/run.sh], repos: [api]}
  page: {argv: [sh, test/run.sh], repos: [web]}
