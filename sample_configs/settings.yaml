# The demo's settings. settings.example.yaml shows real clusters.
repo: checkout
clusters:
  demo:
    scheduler: none
    poll-seconds: 0.5
    note: "Demo: no GPU is used, and every number is simulated"
    launch: {method: script, script: play_benchmark.py}
