cases:
  - name: a passage that cannot be answered does not cost the contract
    input:
      file:
        name: long.txt
        text: >-
          The customer pays a fee of two percent for each week that an invoice is late, and the supplier may stop all work
          until the invoice and the fee are paid in full. Nothing that has been paid is ever refunded, for any reason.


          The agreement renews by itself for another year unless the customer objects in writing at least ninety days before
          it ends. An objection that is sent by email, or to any office but the head office, does not count as one at all,
          and neither does one that is not signed by a director of the customer.
    nodes:
      findings:
        elements:
          - output: { risks: [{ risk: Late fees, category: money }, { risk: No refund, category: money }] }
          - output: I cannot tell.
    expect:
      status: succeeded
      attempts: { findings: 3 }
      rows:
        - { category: money, risk: Late fees }
        - { category: money, risk: No refund }

  - name: each category is summed up apart
    items:
      - custom_id: a.txt
        input: { file: { name: a.txt, text: Fees rise each year. } }
        nodes: { findings: { output: { risks: [{ risk: Rising fees, category: money }] } } }
      - custom_id: b.txt
        input: { file: { name: b.txt, text: "Files are kept abroad, at a price." } }
        nodes:
          findings: { output: { risks: [{ risk: Files abroad, category: data }, { risk: A price, category: money }] } }
    nodes:
      themes: { elements: [{ output: Files leave the country. }, { output: It gets dear. }] }
    expect:
      status: succeeded
      prompts:
        themes: { contains: ["Here are risks in our contracts, about money", Rising fees], not_contains: [summaries] }
      outputs:
        themes:
          - { key: data, count: 1, output: Files leave the country. }
          - { key: money, count: 2, output: It gets dear. }
