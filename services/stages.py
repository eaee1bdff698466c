"""Each stage's name, and the module whose `start` wires it. Importing this loads none of them."""

STAGES = {
    "ingest": "services.ingest.main",
    "policy": "services.policy.main",
    "build": "services.build.main",
    "execute": "services.execute.main",
    "score": "services.score.main",
    "rescore": "services.score.rescore.main",
    "notify": "services.notify.main",
}
