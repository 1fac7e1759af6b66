cases:
  - name: thinking and a code fence are removed
    input: &invoice { text: "Invoice A-17. Net 100.00, total 119.00 EUR, due 3 March 2027." }
    nodes:
      read:
        output: |
          <think>The total includes tax.</think>
          ```json
          {"number": "A-17", "due": "2027-03-03", "currency": "EUR", "net": 100, "total": 119}
          ```
    expect:
      attempts: { read: 1 }
      outputs:
        read: &right { number: A-17, due: "2027-03-03", currency: EUR, net: 100, total: 119 }

  - name: the model is told where its answer was wrong
    input: *invoice
    nodes:
      read: { attempts: [{ output: { <<: *right, due: 3 March } }, { output: *right }] }
    expect:
      status: succeeded
      attempts: { read: 2 }
      prompts: { read: { contains: [3 March", /due] } }

  - name: the fallback takes over from an invented number
    input: *invoice
    nodes:
      read:
        attempts:
          - output: { <<: *right, net: 119, total: 100 }
          - output: { <<: *right, number: B-99 }
          - output: *right
    expect:
      status: succeeded
      attempts: { read: 3 }
      prompts: { read: { contains: [a number that is printed on the invoice] } }

  - name: a refusal, an empty answer and a cut-off one are all rejected
    input: *invoice
    nodes:
      read: { attempts: [{ refusal: I cannot help. }, { output: null }, { output: *right, truncated: true }] }
    expect:
      status: failed
      attempts: { read: 3 }
      failed: { read: invalid_output }
