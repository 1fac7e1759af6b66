cases:
  - name: a bug that lost data gets the offer of a backup
    input: { name: Ada, text: My notes vanished after the update. }
    nodes:
      sort: { output: bug }
      bug: { output: { title: Update deletes notes, lost_data: true } }
      reply: { output: We are sorry. }
    expect:
      status: succeeded
      skipped: { idea: guard_false }
      prompts:
        reply: { contains: [The sender is Ada., Update deletes notes, backup], not_contains: [idea] }

  - name: an idea takes the other branch
    input: { text: A dark theme would be nice. }
    nodes:
      sort: { attempts: [{ output: That is an idea. }, { output: idea }] }
      idea: { output: Add a dark theme. }
      reply: { output: Thank you. }
    expect:
      status: succeeded
      attempts: { sort: 2 }
      skipped: { bug: guard_false }
      prompts:
        reply: { contains: [Add a dark theme.], not_contains: [sender, bug] }

  - name: spam gets no reply
    input: { text: Cheap watches! }
    nodes:
      sort: { output: spam }
    expect:
      status: succeeded
      skipped: { bug: guard_false, idea: guard_false, reply: guard_false }

  - name: neither branch runs when sorting fails
    input: { text: Hello? }
    nodes:
      sort: { output: I cannot tell. }
    expect:
      status: failed
      attempts: { sort: 3 }
      failed: { sort: invalid_output }
      skipped: { bug: upstream_failed, idea: upstream_failed }
