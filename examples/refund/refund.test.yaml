cases:
  - name: a small sum is paid at once
    input: &complaint { order: "0042", complaint: It came in pieces. }
    nodes:
      order: { output: { item: Teapot, total: 24.50 } }
      judge: { output: refund }
      pay: { output: { paid: true } }
    expect:
      status: succeeded
      skipped: { approve: guard_false }
      prompts: { pay: { contains: ['{"number":"0042","amount":24.50}'] } }

  - name: a large sum is paid once a person approves
    input: *complaint
    nodes: &large
      order: { output: { item: Mirror, total: 380 } }
      judge: { output: refund }
      approve: { output: { approved: true } }
      pay: { output: { paid: true } }
    expect:
      succeeded: [order, judge, approve, pay]

  - name: nothing is paid when the person says no
    input: *complaint
    nodes: { <<: *large, approve: { output: { approved: false } } }
    expect:
      status: succeeded
      skipped: { pay: guard_false }

  - name: nothing is paid when nobody answers
    input: *complaint
    nodes: { <<: *large, approve: { error: external_timeout } }
    expect:
      status: partial
      failed: { approve: external_timeout }
      skipped: { pay: upstream_failed }

  - name: an unknown order stops everything
    input: *complaint
    nodes:
      order: { error: tool_refused }
    expect:
      status: failed
      failed: { order: tool_refused }
      skipped: { judge: upstream_failed, approve: upstream_failed, pay: upstream_failed }
