"""sweeptop: inspect, launch, watch, understand and re-run LLM inference sweeps."""
