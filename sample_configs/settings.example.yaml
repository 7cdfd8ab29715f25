# Copy to ~/.config/sweeptop/settings.yaml and keep what you need, or run `sweeptop init`.
repo: ~/InferenceX
srt-slurm: {path: ~/srt-slurm, ref: sa-submission-q2-2026}
theme: dark

clusters:
  # Your own batch script, over SSH.
  gb200:
    host: gb200-login
    runners: [gb200, "cluster:gb200-nv"]
    workdir: /lustre/me/sweeptop
    launch:
      method: script
      script: play_benchmark.py # needs no GPU, so it tries a new cluster out
      options: [--partition=batch, "--nodes={nodes}", --time=10]

  # srtctl, through a ControlMaster that you have logged in to.
  gb300:
    host: gb300-login
    transport: openssh
    runners: [gb300]
    workdir: /lustre/me/sweeptop
    launch: {method: srtctl, cwd: /lustre/me/srt-slurm}

  # InferenceX's own launcher.
  b200:
    host: b200-login
    runners: [b200]
    workdir: /shared/me/sweeptop
    poll-seconds: 60
    launch: {method: runner, fleet: b200-dgxc}
