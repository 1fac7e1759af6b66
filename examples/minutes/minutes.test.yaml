cases:
  - name: each task is checked on its own
    input: { notes: We will patch the roof. A pond costs too much. }
    nodes:
      extract: { output: { tasks: [Patch the roof, Dig a pond] } }
      check:
        elements:
          - output: &roof { task: Patch the roof, agreed: true }
          - attempts: [{ output: "No." }, { output: &pond { task: Dig a pond, agreed: false } }]
    expect:
      status: succeeded
      attempts: { check: 3 }
      outputs: { check: [*roof, *pond] }

  - name: a meeting without tasks needs no check
    input: { notes: We had cake. }
    nodes:
      extract: { output: { tasks: [] } }
    expect:
      status: succeeded
      outputs: { check: [] }

  - name: the report covers the meetings that could be read
    items:
      - { custom_id: garden, input: { notes: We will patch the roof. } }
      - custom_id: endless
        input: { notes: It went on for days. }
        nodes: { extract: { error: context_overflow } }
        expect: { skipped: { check: upstream_failed } }
    nodes:
      extract: { output: { tasks: [Patch the roof] } }
      check: { output: *roof }
      digest: { output: The roof gets patched. }
      report: { output: One task was agreed. }
    expect:
      status: succeeded
      prompts:
        digest: { contains: ['"custom_id":"garden"', Patch the roof], not_contains: [endless] }
        report: { contains: [1 of 2 meetings, The roof gets patched.] }
