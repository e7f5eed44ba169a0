- v: 1
  id: reg_{{printf "%032x" .ID}}
  ts: "2026-03-02T08:00:00Z"
  action: add
  actor: SpecDojo
  from_status: null
  to_status: open
  reason: item added
  changes:
    - field: status
      from: ""
      to: open
