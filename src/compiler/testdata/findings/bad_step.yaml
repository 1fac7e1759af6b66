name: kinds
nodes:
  idle: { when: input.vip }
  both: { tool: { name: find, endpoint: crm }, external: {} }
