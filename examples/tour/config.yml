# Visit every town once and come back, by the shortest way that you can find.
# Input: the number of towns, then "x y" for each. Output: one line with their order, from 0.
type: marathon@1
name: Round trip
tester: {source: tester/tester.py, language: python3}
scoreDirection: MINIMIZE
relativeScoringEnabled: true
testTimeout: 3000
compileTimeout: 30000
example: {phaseId: submission, startSeed: 1, numberOfTests: 3}
provisional: {phaseId: submission, startSeed: "4815162342108", numberOfTests: 5}
system: {phaseId: review, startSeed: "7310582946013377421", numberOfTests: 10}
