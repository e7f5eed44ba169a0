version: 1
members:
  - nickname: scripted
    display_name: Scripted agent
    roles: []
    type: agent
    provider: custom
    capabilities: []
    proficiency: normal
    priority: 1
    stage_role: executor
    command: sh "$BED/launch.sh"
