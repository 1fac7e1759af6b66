assets: { tone: Be warm. }
cases: []
